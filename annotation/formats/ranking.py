"""From thousands of scored pairs to the few triplets worth a person's time."""

from collections.abc import Iterable

from annotation.formats.boxes import Entry
from annotation.graphs.triplets import Box, Triplet, box_iou

DEFAULT_TOP = 15
SAME_LABEL_IOU = 0.5
ANY_LABEL_IOU = 0.8

Concept = tuple[str, Box]


def best_distinct(ranked: Iterable[Entry], top: int) -> list[Entry]:
    """Take entries, best first, until `top` differ.

    A concept that was met before keeps its first box. A triplet repeats another if it has the same words, or the
    same relation between the same two things under other names.
    """
    kept: list[Entry] = []
    concepts: list[Concept] = []
    for entry in ranked:
        subject, object_ = (_as_met_before(concept, concepts) for concept in _concepts(entry.triplet))
        triplet = Triplet(*subject, entry.triplet.relation, *object_)
        if _same_thing(subject, object_, by_label_only=True) or any(_repeats(triplet, e.triplet) for e in kept):
            continue
        kept.append(entry._replace(triplet=triplet))
        concepts += [subject, object_]
        if len(kept) == top:
            break
    return kept


def _concepts(triplet: Triplet) -> tuple[Concept, Concept]:
    return (triplet.subject, triplet.subject_box), (triplet.object, triplet.object_box)


def _as_met_before(concept: Concept, concepts: list[Concept]) -> Concept:
    return next((other for other in concepts if _same_thing(concept, other, by_label_only=True)), concept)


def _same_thing(a: Concept, b: Concept, *, by_label_only: bool = False) -> bool:
    if a[0] == b[0]:
        return box_iou(a[1], b[1]) >= SAME_LABEL_IOU
    return not by_label_only and box_iou(a[1], b[1]) >= ANY_LABEL_IOU


def _repeats(a: Triplet, b: Triplet) -> bool:
    return a.relation == b.relation and (str(a) == str(b) or all(map(_same_thing, _concepts(a), _concepts(b))))
