from collections.abc import Sequence

import PIL.Image
import torch
from transformers import Owlv2ForObjectDetection, Owlv2Processor
from transformers.image_transforms import center_to_corners_format

from annotation.proposing.detections import MAX_PER_LABEL, worth_storing
from annotation.proposing.protocols import Detection
from workers.adapters.checkpoints import loading, revision_of
from workers.adapters.hardware import best_device


class OwlDetector:
    """OWLv2, in float32: half precision would move its boxes by pixels."""

    def __init__(self, name: str) -> None:
        self.name, self.revision = name, revision_of(name)
        with loading(name):
            self._processor = Owlv2Processor.from_pretrained(name)
            self._model = Owlv2ForObjectDetection.from_pretrained(name, dtype=torch.float32).to(best_device()).eval()

    @torch.inference_mode()
    def detect(self, pixels: PIL.Image.Image, labels: Sequence[str]) -> list[Detection]:
        if not labels:
            return []
        limit = self._model.config.text_config.max_position_embeddings
        texts = self._processor.tokenizer(
            list(labels), padding="max_length", truncation=True, max_length=limit, return_tensors="pt"
        ).to(self._model.device)
        image = self._processor.image_processor(pixels, return_tensors="pt").to(self._model.device)
        output = self._model(
            input_ids=texts.input_ids, attention_mask=texts.attention_mask, pixel_values=image.pixel_values
        )
        # The image was padded to a square, below and to the right.
        boxes = center_to_corners_format(output.pred_boxes[0]) * max(pixels.size)
        inside = (boxes[:, 0] < pixels.width) & (boxes[:, 1] < pixels.height)
        # transformers' post-processing gives each box to its best label alone, so "bike" would rob "motorcycle".
        scores = output.logits[0].sigmoid() * inside[:, None]
        best = scores.T.topk(min(MAX_PER_LABEL, len(boxes)))
        return [
            found
            for label, values, rows in zip(labels, best.values, best.indices, strict=True)
            for found in worth_storing(label, zip(boxes[rows].tolist(), values.tolist(), strict=True), pixels.size)
        ]
