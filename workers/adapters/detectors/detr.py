from typing import NamedTuple

import numpy as np
import PIL.Image
import torch
from transformers import AutoImageProcessor, DetrForObjectDetection
from transformers.image_transforms import center_to_corners_format

from workers.adapters.checkpoints import loading, revision_of
from workers.adapters.hardware import best_device

SHORT_SIDE, LONG_SIDE = 600, 1000
MAX_ASPECT = 8


class Objects(NamedTuple):
    boxes: np.ndarray
    """One row for each of the model's queries, in fractions of the image's width and height."""
    chances: dict[str, np.ndarray]
    """By class: each box's probability."""


class Detr:
    """COCO's 80 classes, in float32: half precision would move its boxes by pixels."""

    def __init__(self, name: str) -> None:
        self.name, self.revision = name, revision_of(name)
        with loading(name):
            self._processor = AutoImageProcessor.from_pretrained(name)
            model = DetrForObjectDetection.from_pretrained(name, dtype=torch.float32)
            self._model = model.to(best_device(), memory_format=torch.channels_last).eval()

    @torch.inference_mode()
    def objects(self, pixels: PIL.Image.Image) -> Objects:
        scale = min(SHORT_SIDE / min(pixels.size), LONG_SIDE / max(pixels.size))
        width, height = (max(round(side * scale), LONG_SIDE // MAX_ASPECT) for side in pixels.size)
        resized = pixels.resize((width, height), PIL.Image.Resampling.BILINEAR)
        output = self._model(**self._processor(resized, do_resize=False, return_tensors="pt").to(self._model.device))
        chances = output.logits[0].softmax(-1).cpu().numpy()
        return Objects(
            center_to_corners_format(output.pred_boxes[0]).clamp(0, 1).cpu().numpy(),
            {name: chances[:, index] for index, name in self._model.config.id2label.items()},
        )
