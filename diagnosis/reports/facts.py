"""Boiling results down to arrays of facts, from which a page can count ten thousand samples in milliseconds."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import IntEnum
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from annotation.graphs.models import ShouldKnow
from annotation.graphs.triplets import Triplet, box_iou, stored_triplet
from annotation.proposing.phrases import label_key
from diagnosis.inference.locating import DETECTOR, NEAREST, SAME_OBJECT_IOU, detected_boxes, should_know_boxes
from diagnosis.method.statements import statement_of
from diagnosis.reports.patterns import describes, head, is_thing, patterns_of
from diagnosis.runs.models import Effect, Result, Run

FORMAT = 4
"""Raise it with any change to what the arrays hold, and stored ones are made again."""
OVERLAPS = tuple(number / 10 for number in range(1, 11))
NOT_FOUND, NO_THING = "not found", "no thing"
USED, UNUSED, UNKNOWN = 1, 0, -1

_ROW, _WORD = ("row", "<i4"), ("word", "<i4")
TYPES = {
    "marks": np.dtype([_ROW, ("kind", "u1"), _WORD, ("count", "<i4")]),
    "pairs": np.dtype([_ROW, ("really_know", "<i4"), ("should_know", "<i8"), ("cosine", "<f8")]),
    "effects": np.dtype(
        [
            *(_ROW, _WORD, ("factor", "<i2"), ("effect", "<f8"), ("used", "i1")),
            *((flag, "?") for flag in ("first", "stated", "expected", "covered")),
        ]
    ),
    "detections": np.dtype([_ROW, ("best", "<f8"), ("boxes", "<u2", (len(OVERLAPS),))]),
}


class Kind(IntEnum):
    """What a mark's word is."""

    WANTED = 0
    """An SK concept of a sample that has RKs."""
    MISSED = 1
    PATTERN = 2
    DESCRIBING = 3
    """"really-know" or "should-know", counting the statements that give a property."""
    SOURCE = 4
    ROUTE = 5
    UNLABELLED = 6
    WITHOUT_EFFECTS = 7
    UNREADABLE = 8
    """"answer" or "occluded"."""


class Facts(NamedTuple):
    """Each entry's `row` is its result's position, and its `word` a position in `words`."""

    words: list[str]
    arrays: dict[str, np.ndarray]
    """Some or all of TYPES."""

    @property
    def marks(self) -> np.ndarray:
        return self.arrays["marks"]

    @property
    def pairs(self) -> np.ndarray:
        return self.arrays["pairs"]

    @property
    def effects(self) -> np.ndarray:
        """One for each name. Of the names of one region, one is `first`."""
        return self.arrays["effects"]

    @property
    def detections(self) -> np.ndarray:
        """One for each concept that was put to the detector: its best score, and the boxes kept at each of OVERLAPS."""
        return self.arrays["detections"]


def facts_of(run: Run, result_ids: Sequence[int]) -> Facts:
    rows = {pk: row for row, pk in enumerate(result_ids)}
    unwanted = ("rationale", "structured", "conversation", "counterfactuals", "checks", "interactions")
    results = list(Result.objects.filter(pk__in=result_ids, labelled=True).defer(*unwanted))
    should_know, effects = should_know_triplets(results), _effects(results)
    words: dict[str, int] = {}
    found: dict[str, list[tuple[Any, ...]]] = {name: [] for name in TYPES}
    for result in results:
        row, ids = rows[result.pk], result.should_know_ids
        # A withdrawn SK is missing until the run has been relabelled.
        wanted = [should_know[pk] for pk in ids if pk in should_know]
        for (kind, word), count in Counter(_marks(result, wanted, effects[result.pk])).items():
            found["marks"].append((row, kind, words.setdefault(word, len(words)), count))
        found["pairs"] += [
            (row, match["really_know"], ids[match["should_know"]], match["cosine"])
            for match in result.matches
            if ids[match["should_know"]] in should_know
        ]
        seen = set()
        for each in effects[result.pk]:
            code = words.setdefault(label_key(each.concept) or each.concept, len(words))
            flags = (each.factor not in seen, each.stated, each.expected, each.mostly_covered)
            used = UNKNOWN if each.used is None else each.used
            found["effects"].append((row, code, each.factor, each.effect, used, *flags))
            seen.add(each.factor)
        found["detections"] += [(row, *each) for each in _detections(run, result)]
    return Facts(list(words), {name: np.array(found[name], dtype) for name, dtype in TYPES.items()})


def joined(blocks: Sequence[tuple[int, Facts]], names: Collection[str]) -> Facts:
    """Each block comes with the row of its first result."""
    words = {word: code for code, word in enumerate(dict.fromkeys(chain(*(each.words for _, each in blocks))))}
    numbers = [np.fromiter(map(words.__getitem__, each.words), np.int32) for _, each in blocks]
    arrays = {}
    for name in names:
        dtype, parts = TYPES[name], [each.arrays[name] for _, each in blocks]
        whole, start = np.frombuffer(bytearray().join(part.data for part in parts), dtype), 0
        for part, (first_row, _), renumbered in zip(parts, blocks, numbers, strict=True):
            own = whole[start : (start := start + len(part))]
            own["row"] += first_row
            if "word" in (dtype.names or ()):
                own["word"] = renumbered[own["word"]]
        arrays[name] = whole
    return Facts(list(words), arrays)


def _route(concept: Mapping[str, Any]) -> str:
    return concept["route"] or (NOT_FOUND if is_thing(concept["concept"]) else NO_THING)


def should_know_triplets(results: Sequence[Result]) -> dict[int, Triplet]:
    rows = ShouldKnow.objects.filter(sample__in=[result.sample_id for result in results])
    return {pk: stored_triplet(*rest) for pk, *rest in rows.values_list("pk", *Triplet._fields)}


def _effects(results: Sequence[Result]) -> Mapping[int, list[Any]]:
    """Until a result is finished, an audit may still overturn its uses."""
    rows = Effect.objects.filter(result__in=[result.pk for result in results if result.finished])
    fields = ("result_id", "concept", "factor", "effect", "used", "stated", "expected", "mostly_covered")
    effects = defaultdict(list)
    for row in rows.values_list(*fields, named=True):
        effects[row.result_id].append(row)
    return effects


def _marks(result: Result, triplets: Sequence[Triplet], effects: Sequence[Any]) -> Iterator[tuple[Kind, str]]:
    said, wanted = result.statements, list(map(statement_of, triplets))
    if said and wanted:
        named = {name for each in said for name in (each.subject, each.object)}
        # "Bike" names the motorcycle if it was located on it.
        heads = set(map(head, named | {each.concept for each in effects if each.stated}))
        shown = [box for each in result.concepts if each["concept"] in named for box in each["boxes"]]
        for concept, boxes in should_know_boxes(triplets).items():
            yield Kind.WANTED, label_key(concept) or concept
            if head(concept) not in heads and all(box_iou(a, b) < SAME_OBJECT_IOU for a in boxes for b in shown):
                yield Kind.MISSED, label_key(concept) or concept
        yield from ((Kind.PATTERN, pattern) for pattern in patterns_of(said, wanted) if pattern)
        for side, statements in (("really-know", said), ("should-know", wanted)):
            yield from ((Kind.DESCRIBING, side) for each in statements if describes(each))
    yield from ((Kind.SOURCE, each["route"]) for each in result.really_know)
    yield from ((Kind.ROUTE, _route(each)) for each in result.concepts)
    if result.label_reason:
        yield Kind.UNLABELLED, result.label_reason
    if result.effects_reason:
        yield Kind.WITHOUT_EFFECTS, result.effects_reason
    if result.parsed_answer is None:
        yield Kind.UNREADABLE, "answer"
    yield from [(Kind.UNREADABLE, "occluded")] * result.unreadable_counterfactuals


def _detections(run: Run, result: Result) -> Iterator[tuple[float, list[int]]]:
    threshold = run.profile.detector_threshold
    for concept in result.concepts:
        if _route(concept) in (DETECTOR, NEAREST, NOT_FOUND):
            strong = [each for each in concept["detections"] if each["score"] >= threshold]
            boxes = [
                len(detected_boxes(strong, threshold=threshold, overlap=overlap) if len(strong) > 1 else strong)
                for overlap in OVERLAPS
            ]
            yield max((each["score"] for each in concept["detections"]), default=-1), boxes
