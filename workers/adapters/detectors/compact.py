"""An open-vocabulary detector for a CPU: DETR for COCO's classes, and SigLIP's patches for everything else."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import PIL.Image
from scipy import ndimage

from annotation.proposing.detections import worth_storing
from annotation.proposing.phrases import label_key, names_a_thing
from annotation.proposing.protocols import Detection
from workers.adapters.detectors.coco import classes_named

if TYPE_CHECKING:
    from workers.adapters.detectors.detr import Detr
    from workers.adapters.image_text import Siglip

RIVALS = ["person", "sky", "grass", "street", "building", "tree", "wall", "floor", "table", "water", "snow", "sand", "mountain", "shirt", "pants", "car", "sofa", "window", "fence", "plate", "food", "animal"]
SHARPNESS = 100


class CompactDetector:
    def __init__(self, detr: "Detr", siglip: "Siglip") -> None:
        self.name, self.revision = f"{detr.name} with {siglip.name}", f"{detr.revision} {siglip.revision}"
        self._detr, self._siglip = detr, siglip

    def detect(self, pixels: PIL.Image.Image, labels: Sequence[str]) -> list[Detection]:
        objects, patches = self._detr.objects(pixels), self._siglip.patch_vectors(pixels)
        found = []
        for label in filter(names_a_thing, labels):
            if classes := classes_named(label):
                scored = list(zip(objects.boxes, sum(objects.chances[name] for name in classes), strict=True))
            else:
                scored = self._regions(patches, label_key(label))
            found += worth_storing(label, [(box * (pixels.size * 2), score) for box, score in scored], pixels.size)
        return found

    def _regions(self, patches: np.ndarray, label: str) -> list[tuple[np.ndarray, float]]:
        texts = [f"a photo of {each}." for each in dict.fromkeys([label, *RIVALS])]
        odds = np.exp(SHARPNESS * ndimage.gaussian_filter(patches @ self._siglip.text_vectors(texts).T, (0.7, 0.7, 0)))
        heat = odds[..., 0] / odds.sum(-1)
        return [
            (np.array([x.start, y.start, x.stop, y.stop]) / len(heat), heat[y, x].max())
            for y, x in ndimage.find_objects(ndimage.label(heat > heat.max() / 2)[0])
        ]
