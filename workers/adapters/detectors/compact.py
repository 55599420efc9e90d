"""An open-vocabulary detector for a CPU: DETR for COCO's classes, and SigLIP's patches for everything else."""

from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import PIL.Image
from scipy.special import softmax

from annotation.graphs.triplets import as_box, box_area, box_iou
from annotation.proposing.detections import worth_storing
from annotation.proposing.phrases import names_a_thing, noun_phrase, singular
from annotation.proposing.protocols import Detection
from workers.adapters.detectors.coco import CLASSES, classes_named
from workers.adapters.detectors.heat import SHARPNESS, Scored, covered, heat_map, regions
from workers.adapters.detectors.lexicon import BROAD, COLOURS, EXPANSES, GROUNDS, PARTS, PEOPLE, RIVALS, SPELLINGS, Part

if TYPE_CHECKING:
    from workers.adapters.detectors.detr import Detr
    from workers.adapters.image_text import Siglip

SURE = 0.8
"""DETR's probability for a box that is worth a closer look."""
DOUBTFUL = 0.7
MAX_CLOSE_UPS = 3
MAX_COMPARED = 10
MIN_CLOSE_UP_PIXELS = 16
SYNONYM_COSINE = 0.915
"""A rival whose text is this close to the label ("road", "street") does not compete with it."""
HORIZON = 0.6
SNAP_IOU = 0.55
MIN_FIT = 0.2
"""If no instance fits its qualifier this well, the qualifier tells nothing."""
FAIR_FIT = 0.4
"""An instance that fits its qualifier this well, beside the one that fits best, loses nothing."""
UNSEEN_FIT = 0.5
"""For the instances that were too small or too many to compare."""


class CompactDetector:
    def __init__(self, detr: "Detr", siglip: "Siglip") -> None:
        self.name, self.revision = f"{detr.name} with {siglip.name}", f"{detr.revision} {siglip.revision}"
        self._detr, self._siglip = detr, siglip

    def detect(self, pixels: PIL.Image.Image, labels: Sequence[str]) -> list[Detection]:
        things = [label for label in dict.fromkeys(labels) if names_a_thing(label)]
        if not things:
            return []
        search = _Search(pixels, self._detr, self._siglip)
        found = []
        for label in things:
            scored = [(as_box((box * (pixels.size * 2)).tolist()), score) for box, score in search.find(label)]
            found += worth_storing(label, scored, pixels.size)
        return found


class _Search:
    """One image. Each view of it is encoded once, and only if some label needs it."""

    def __init__(self, pixels: PIL.Image.Image, detr: "Detr", siglip: "Siglip") -> None:
        self.pixels, self.siglip = pixels, siglip
        self.boxes, self.chances = detr.objects(pixels)
        self.close_ups: dict[int, np.ndarray] = {}
        self.instances: dict[int, np.ndarray] = {}

    def find(self, label: str) -> list[Scored]:
        phrase = noun_phrase(label)
        if not (classes := classes_named(label)):
            return self._regions(phrase)
        chances = self._chances(classes)
        found = list(zip(self.boxes, chances * self._fit(phrase, classes), strict=True))
        return found + self._regions(phrase) if phrase[-1] in BROAD and chances.max() < DOUBTFUL else found

    def _regions(self, phrase: list[str]) -> list[Scored]:
        heat = self._heat(phrase, self.patches, self.places)
        if phrase[-1] in GROUNDS:
            # All of a street scene looks like "street", but the street itself is low in the frame.
            heat *= np.linspace(0, 1 / HORIZON, len(heat)).clip(max=1)[:, None] ** 2
        part = PARTS.get(phrase[-1])
        if part is None:
            if phrase[-1] in EXPANSES:
                return regions(heat, joined=True)
            return [(self._snapped(box), score) for box, score in regions(heat, joined=False)]
        hosts = self._largest(part.hosts, MAX_CLOSE_UPS)
        elsewhere = regions(heat * ~covered(self.boxes[hosts], len(heat)), joined=False)
        return elsewhere + [found for host in hosts for found in self._part_of(host, phrase, part)]

    @cached_property
    def patches(self) -> np.ndarray:
        return self.siglip.patch_vectors(self.pixels)

    @cached_property
    def places(self) -> dict[str, np.ndarray]:
        """The patches of each class that DETR sees. It is a rival there alone, or skis would claim all the snow."""
        seen = {name: self.boxes[self.chances[name] >= SURE] for name in CLASSES}
        return {name: covered(boxes, len(self.patches)) for name, boxes in seen.items() if len(boxes)}

    def _heat(self, phrase: list[str], patches: np.ndarray, places: dict[str, np.ndarray]) -> np.ndarray:
        rivals = dict.fromkeys(RIVALS, np.ones(patches.shape[:2], bool)) | places
        texts = self.siglip.text_vectors([_caption(each) for each in (" ".join(phrase), phrase[-1], *rivals)])
        distinct = (texts[2:] @ texts[1] < SYNONYM_COSINE) & [singular(rival) != phrase[-1] for rival in rivals]
        cosines = patches @ texts.T
        return heat_map(cosines[..., 0], cosines[..., 2:], np.dstack(list(rivals.values())) & distinct)

    def _snapped(self, box: np.ndarray) -> np.ndarray:
        """Take DETR's sharper box where it saw the same thing under another name, as "person" for "astronaut"."""
        seen = self.boxes[self._chances(CLASSES) >= SURE]
        overlaps = [box_iou(as_box(box.tolist()), other) for other in seen]
        return seen[np.argmax(overlaps)] if max(overlaps, default=0) >= SNAP_IOU else box

    def _part_of(self, host: int, phrase: list[str], part: Part) -> list[Scored]:
        if host not in self.close_ups:
            self.close_ups[host] = self.siglip.patch_vectors(self._crop(host))
        heat = self._heat(phrase, self.close_ups[host], {})
        heat *= covered(np.array([[0, part.top, 1, part.bottom]]), len(heat))
        corner, size = self.boxes[host, :2], self.boxes[host, 2:] - self.boxes[host, :2]
        # Clothes show in pieces between arms and bags. A head has one of each thing.
        found = sorted(regions(heat, joined=part.bottom == 1), key=lambda each: -each[1])[:1]
        return [(np.tile(corner, 2) + box * np.tile(size, 2), score) for box, score in found]

    def _fit(self, phrase: list[str], classes: Collection[str]) -> np.ndarray:
        """Mark down the instances that another fits far better: of two cars, "red car" means the redder."""
        fit = np.ones(len(self.boxes))
        words = [SPELLINGS.get(word, word) for word in phrase]
        # In "orange" and "baby elephant", the word is no colour and no person.
        found = [(words[-1], PEOPLE, ""), *((word, COLOURS, f" {words[-1]}") for word in words[:-1])]
        compared = self._largest(classes, MAX_COMPARED)
        for word, alternatives, noun in found:
            if word in alternatives and len(compared) > 1:
                texts = [_caption(each + noun) for each in (word, *sorted(alternatives - {word}))]
                cosines = self._instance_vectors(compared) @ self.siglip.text_vectors(texts).T
                chances = softmax(SHARPNESS * cosines, axis=1)[:, 0]
                if chances.max() >= MIN_FIT:
                    factor = np.full(len(fit), UNSEEN_FIT)
                    factor[compared] = np.minimum(1, chances / chances.max() / FAIR_FIT)
                    fit *= factor
        return fit

    def _instance_vectors(self, rows: list[int]) -> np.ndarray:
        if new := [row for row in rows if row not in self.instances]:
            self.instances.update(zip(new, self.siglip.image_vectors([self._crop(row) for row in new]), strict=True))
        return np.stack([self.instances[row] for row in rows])

    def _chances(self, classes: Collection[str]) -> np.ndarray:
        return np.sum([self.chances[name] for name in sorted(classes)], axis=0)

    def _largest(self, classes: Collection[str], limit: int) -> list[int]:
        sides = (self.boxes[:, 2:] - self.boxes[:, :2]) * self.pixels.size
        rows = np.flatnonzero((self._chances(classes) >= SURE) & (sides.min(axis=1) >= MIN_CLOSE_UP_PIXELS))
        return sorted(rows.tolist(), key=lambda row: -box_area(self.boxes[row]))[:limit]

    def _crop(self, row: int) -> PIL.Image.Image:
        return self.pixels.crop(as_box(np.round(self.boxes[row] * (self.pixels.size * 2)).astype(int).tolist()))


def _caption(label: str) -> str:
    return f"a photo of {label}."
