"""From a detector's scored boxes to the ones that count."""

from collections.abc import Iterable

from annotation.graphs.triplets import Box, box_area, box_iou
from annotation.proposing.protocols import Detection

SCORE_FLOOR = 0.02
MAX_PER_LABEL = 50


def accepted(detections: Iterable[Detection], *, threshold: float, overlap: float) -> list[Detection]:
    """Return those that reach `threshold`, best first, less any whose IoU with a better one of its label passes
    `overlap` (non-maximum suppression)."""
    kept: list[Detection] = []
    for found in sorted(detections, key=lambda found: -found.score):
        repeats = (other.label == found.label and box_iou(other.box, found.box) > overlap for other in kept)
        if found.score >= threshold and not any(repeats):
            kept.append(found)
    return kept


def worth_storing(label: str, scored: Iterable[tuple[Box, float]], size: tuple[int, int]) -> list[Detection]:
    """Return a label's best boxes, clipped to an image of this size, down to far below any useful threshold."""
    found = [Detection(label, clipped(box, size), round(float(score), 4)) for box, score in scored]
    found = [each for each in found if each.score >= SCORE_FLOOR and box_area(each.box) >= 1]
    return sorted(found, key=lambda each: -each.score)[:MAX_PER_LABEL]


def clipped(box: Box, size: tuple[int, int]) -> Box:
    x0, y0, x1, y1 = (round(min(max(float(value), 0), limit), 1) for value, limit in zip(box, size * 2, strict=True))
    return (x0, y0, x1, y1)
