"""Likely slips, for a reviewer to look at. Only a plain duplicate changes what is proposed."""

import re
from collections.abc import Sequence
from functools import cache, partial

from annotation.datasets.models import Label
from annotation.graphs.triplets import Triplet, box_iou
from annotation.review.merging import Entry, Flag
from annotation.studies.matching import ATTRIBUTE_RELATIONS, labels_of, same_places, same_statement
from annotation.studies.suggesting import reviewed_index, vocabulary_index

IDENTICAL_IOU = 0.95
VAGUE_RELATIONS = {"and", "with", "of", "near", "by", "at", "to", "for", "or", "related to", "associated with"}
_COMMON_RELATION = re.compile(
    r"\S (is|are|has|on|in|under|above|below|behind|near|beside|next to|with|holding|wearing|riding|eating) \S"
)


class SlipFinder:
    def __init__(self, dataset_id: int) -> None:
        # Each takes a query, and most work has no label that needs it.
        self._vocabulary = cache(vocabulary_index)
        self._reviewed = cache(partial(reviewed_index, dataset_id=dataset_id))

    def flag(self, entries: Sequence[Entry], *, fixed: Sequence[Triplet]) -> None:
        """Flag the kept entries. `fixed` are the sample's SHOULD-KNOWs from elsewhere."""
        earlier = list(fixed)
        # A reviewer's choice comes first, so that the undecided twin is the duplicate.
        for entry in sorted((each for each in entries if each.keep), key=lambda each: each.decision is None):
            entry.flags = [*self._in_labels(entry), *_in_shape(entry.triplet)]
            if any(same_statement(entry.triplet, other) for other in earlier):
                entry.flags.append(Flag("duplicate", "The sample already has this triplet."))
                entry.keep = entry.decision is not None
            elif twin := next((other for other in earlier if _reworded(entry.triplet, other)), None):
                entry.flags.append(Flag("duplicate", f"It may repeat “{twin}”."))
            if entry.keep:
                earlier.append(entry.triplet)

    def is_new(self, kind: str, label: str) -> bool:
        return label not in self._vocabulary(kind).counts

    def _in_labels(self, entry: Entry) -> list[Flag]:
        flags = []
        machine_made = labels_of(entry.candidate) if entry.candidate else ()
        for kind, label in kinds_and_labels(entry.triplet):
            if label in machine_made or not self.is_new(kind, label) or label in self._reviewed(kind).counts:
                continue
            if _is_whole_triplet(kind, label, entry.triplet):
                flags.append(Flag("whole triplet", f"“{label}” looks like a whole triplet in one field."))
            elif meant := self._respelt(kind, label):
                flags.append(Flag("typo", f"“{label}” may be a typo for “{meant}”.", (label, meant)))
        return flags

    def _respelt(self, kind: str, label: str) -> str | None:
        vocabulary = self._vocabulary(kind)
        if all(map(self._is_word, label.split())):
            return None
        words = [word if self._is_word(word) else vocabulary.nearest(word) or word for word in label.split()]
        meant = vocabulary.nearest(label) or " ".join(words)
        return meant if meant != label else None

    def _is_word(self, word: str) -> bool:
        forms = {word, word.removesuffix("s"), word.removesuffix("es"), f"{word}s"}
        return not word.isalpha() or any(forms & self._vocabulary(kind).words for kind in Label.Kind.values)


def kinds_and_labels(triplet: Triplet) -> list[tuple[str, str]]:
    concept = Label.Kind.CONCEPT
    return [(concept, triplet.subject), (Label.Kind.RELATION, triplet.relation), (concept, triplet.object)]


def _is_whole_triplet(kind: str, label: str, triplet: Triplet) -> bool:
    if label.count(",") >= 2:
        return True
    if kind == Label.Kind.RELATION:
        return label.startswith(f"{triplet.subject} ") or label.endswith(f" {triplet.object}")
    return f" {triplet.relation} " in label or bool(_COMMON_RELATION.search(label))


def _in_shape(triplet: Triplet) -> list[Flag]:
    flags = []
    identical = box_iou(triplet.subject_box, triplet.object_box) >= IDENTICAL_IOU
    if identical and triplet.relation not in ATTRIBUTE_RELATIONS:
        flags.append(Flag("identical boxes", "Both boxes are the same, yet this is no attribute."))
    if triplet.relation in VAGUE_RELATIONS:
        flags.append(Flag("vague relation", f"“{triplet.relation}” says little about how the two relate."))
    return flags


def _reworded(a: Triplet, b: Triplet) -> bool:
    """The same relation between the same boxes under another name. Two attributes of one thing are not that."""
    same_attribute = a.relation not in ATTRIBUTE_RELATIONS or a.object == b.object
    return a.relation == b.relation and same_attribute and same_places(a, b)
