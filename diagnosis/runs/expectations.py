"""Setting a sample's tested concepts beside its SKs."""

from collections.abc import Mapping, Sequence
from itertools import chain, product
from typing import Any

from annotation.graphs.triplets import Triplet, box_iou
from annotation.proposing.phrases import label_key
from diagnosis.inference.locating import SAME_OBJECT_IOU, should_know_boxes
from diagnosis.method.audit import verdict
from diagnosis.runs.models import Effect


def set_expectations(
    effects: Sequence[Effect], concepts: Sequence[Mapping[str, Any]], should_know: Sequence[Triplet], *, audited: bool
) -> None:
    """Fill in `expected` and `verdict`. The SKs may hold a concept under its own label, or under another on its box."""
    known = should_know_boxes(should_know)
    keys = set(map(label_key, known))
    overlapping = {
        each["concept"]
        for each in concepts
        if any(box_iou(*pair) >= SAME_OBJECT_IOU for pair in product(each["boxes"], chain(*known.values())))
    }
    factors = {each.factor for each in effects if label_key(each.concept) in keys or each.concept in overlapping}
    # Without SKs, nothing tells a shortcut from what was expected.
    with_verdicts = audited and bool(should_know)
    for effect in effects:
        effect.expected = effect.factor in factors
        effect.verdict = (with_verdicts and verdict(in_should_know=effect.expected, used=effect.used)) or ""
