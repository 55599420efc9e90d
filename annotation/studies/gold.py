"""Gold tasks: samples whose SHOULD-KNOWs are hidden from a participant and used to score them."""

import random
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from annotation.graphs.triplets import Triplet, box_iou
from annotation.studies.changes import as_triplet
from annotation.studies.matching import reversed_triplet, same_places, same_statement
from annotation.studies.models import Judgement, Task

Gold = list[dict[str, Any]]


def gold_items(*, kind: str, should_knows: Sequence[Triplet], candidates: Sequence[Triplet], seed: int) -> Gold:
    """The SHOULD-KNOWs, mixed for verification with candidates that are none, or else with decoys."""
    bad: list[Triplet] = []
    if kind == Task.Kind.VERIFY:
        bad = [each for each in candidates if not any(same_places(each, known) for known in should_knows)]
        bad = bad or _decoys(should_knows)
    items = [{**each._asdict(), "keep": True} for each in should_knows]
    items += [{**each._asdict(), "keep": False} for each in bad[: len(should_knows)]]
    random.Random(seed).shuffle(items)
    return items


def _decoys(should_knows: Sequence[Triplet]) -> list[Triplet]:
    """Triplets whose two labels each sit on the other's box."""
    return [
        each._replace(subject_box=each.object_box, object_box=each.subject_box)
        for each in should_knows
        if each.subject != each.object and box_iou(each.subject_box, each.object_box) < 0.5
    ]


def gold_score(*, kind: str, gold: Gold, judgements: Sequence[Judgement]) -> float:
    """In verification, the share judged rightly; in expansion, the share of gold pairs of boxes that were drawn."""
    if kind == Task.Kind.VERIFY:
        return fmean(_is_right(judgement, item) for judgement, item in zip(judgements, gold, strict=True))
    drawn = [triplet for each in judgements for triplet in (each.triplet, reversed_triplet(each.triplet))]
    return fmean(any(same_places(as_triplet(item), each) for each in drawn) for item in gold)


def _is_right(judgement: Judgement, item: dict[str, Any]) -> bool:
    kept = judgement.verdict == Judgement.Verdict.KEEP
    # Mending a bad triplet is as good as turning it down.
    return kept if item["keep"] else not (kept and same_statement(judgement.triplet, as_triplet(item)))
