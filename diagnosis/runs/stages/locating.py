"""Finding each concept's boxes."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from annotation.datasets.images import load_pixels
from annotation.graphs.triplets import Triplet
from annotation.graphs.versions import should_knows_of
from diagnosis.inference.locating import locate_concepts, should_know_boxes
from diagnosis.method.designs import MAX_CONCEPTS
from diagnosis.method.regions import own_shares
from diagnosis.runs.models import UNREADABLE, Result
from diagnosis.runs.scenes import Scene
from diagnosis.runs.stages.tools import Bench, Overtaken
from diagnosis.runs.staleness import discard_experiments

NOTHING_LOCATED = "No concept was located."
TOO_MANY = f"More than {MAX_CONCEPTS} concepts were located."


def locate(bench: Bench) -> None:
    for result in list(bench.results()):
        while result.pk in bench.claim.unfinished:
            bench.claim.check()
            bench.run.refresh_from_db()
            rows = should_knows_of([result.sample_id], version=bench.run.should_know_version)[result.sample_id]
            concepts, reason = _concepts(bench, result, [row.triplet for row in rows])
            found = {"concepts": concepts, "effects_reason": reason, "located_against": [row.pk for row in rows]}
            with suppress(Overtaken), bench.claim.finishing(result.pk):
                bench.hold_round()
                discard_experiments(Result.objects.filter(pk=result.pk), **found, effects_stale=False, finished=False)


def _concepts(bench: Bench, result: Result, should_know: Sequence[Triplet]) -> tuple[list[dict[str, Any]], str]:
    stated = [name for statement in result.statements for name in (statement.subject, statement.object)]
    names = list(dict.fromkeys([*stated, *(should_know_boxes(should_know) if bench.run.options.audit else ())]))
    locations = locate_concepts(
        pixels=load_pixels(result.sample.image_id),
        concepts=names,
        should_know=should_know,
        profile=bench.run.profile,
        detector=bench.detector,
        embedder=bench.nearest_concept,
    )
    concepts = [
        {**each._asdict(), "route": each.route or None, "nearest": each.nearest or None, "own_share": None}
        for each in locations
    ]
    scene = Scene(result.sample.image, concepts)
    if len(scene.factors) > MAX_CONCEPTS:
        return concepts, TOO_MANY
    for factor, share in zip(scene.factors, own_shares(scene.factors, scene.owners), strict=True):
        for name in factor.names:
            concepts[names.index(name)]["own_share"] = round(share, 4)
    return concepts, UNREADABLE if result.parsed_answer is None else "" if scene.factors else NOTHING_LOCATED
