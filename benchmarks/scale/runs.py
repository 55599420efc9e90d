"""Finished runs of the size and shape of real ones."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

from annotation.datasets.models import Dataset
from annotation.graphs.models import ShouldKnow
from annotation.graphs.versions import should_knows_of
from annotation.jobs.batching import batched
from annotation.jobs.models import Job, Step
from benchmarks.scale.words import Dice
from diagnosis.method.audit import verdict
from diagnosis.method.behaviour import Comparison, Thresholds, label_behaviour
from diagnosis.reports.frames import Frame
from diagnosis.runs.models import Effect, Result, Run
from diagnosis.runs.options import RunOptions
from diagnosis.runs.staging import publish_run, stage_job, stage_run

TESTED = 6
PROSE = "The scene shows several things that bear on the question, each of which is listed here. " * 5


def make_run(dataset: Dataset, model: str, skill: float, dice: Dice) -> Run:
    """Each sample has about seven RKs, six tested concepts and 63 occluded answers."""
    run = stage_run(dataset, RunOptions(dice.text(model), audit=True), None)
    for batch in batched(dataset.samples.values_list("pk", flat=True)):
        should_know = should_knows_of(batch)
        results = Result.objects.bulk_create(_result(run, should_know[pk], skill, dice) for pk in batch)
        Effect.objects.bulk_create(effect for result in results for effect in _effects(result, dice))
    finish(publish_run(run, stage_job(run, short=False)))
    size = run.results.count()
    run.statistics = {
        "of": [run.should_know_version, size],
        "chance": [[dice.random() / 2, dice.randint(1, 12), 10] for _ in range(min(size, 2000))],
    }
    run.save(update_fields=["statistics"])
    Frame(run).facts  # noqa: B018  Digest it, as its workers would have.
    return run


def finish(job: Job) -> Job:
    job.steps.update(status=Step.Status.DONE)
    Job.objects.filter(pk=job.pk).update(status=Job.Status.DONE)
    return job


def _result(run: Run, should_know: Sequence[ShouldKnow], skill: float, dice: Dice) -> Result:
    expected = list(dict.fromkeys(row.subject for row in should_know))[:4]
    names = list(dict.fromkeys([*expected, *dice.words(10)]))[:TESTED]
    said = [{**dice.statement(names), "route": "free-form", "sentence": None} for _ in range(dice.randint(2, 12))]
    centre = dice.gauss(skill, 0.18)
    cosines = [round(min(1, max(0, dice.gauss(centre, 0.12))), 6) for _ in said[: len(should_know)]]
    comparison = Comparison(sum(cosines) / len(cosines), len(said), len(should_know))
    subsets = [list(subset) for size in range(1, TESTED + 1) for subset in combinations(names, size)]
    prose, no = dice.text(PROSE), dice.text("No.")
    return Result(
        run=run,
        sample_id=should_know[0].sample_id,
        finished=True,
        labelled=True,
        answer=dice.text("Yes."),
        parsed_answer="yes",
        probability=0.8,
        score=float(dice.random() < 0.3 + 0.7 * centre),
        rationale=prose,
        structured=prose,
        conversation=[prose] * 6,
        really_know=said,
        should_know_ids=[row.pk for row in should_know],
        matches=[
            {"really_know": n, "should_know": n, "cosine": each, "contradiction": [0.01, 0.02], "contradicts": False}
            for n, each in enumerate(cosines)
        ],
        contradicted=False,
        **comparison._asdict(),
        behaviour=label_behaviour(comparison, thresholds=Thresholds(), protocol=run.options.protocol).behaviour,
        located_against=[row.pk for row in should_know],
        experiment_round=1,
        concepts=[_concept(name, name in expected, dice) for name in names],
        counterfactuals=[{"hidden": subset, "answer": no, "probability": dice.random()} for subset in subsets],
        blind=dice.random() < 0.2,
        fragile=dice.random() < 0.05,
        estimator="exact",
    )


def _concept(name: str, expected: bool, dice: Dice) -> dict[str, Any]:
    detections = [] if expected else [{"box": dice.box(), "score": dice.random()} for _ in range(8)]
    route = "should-know" if expected else "detector"
    return {"concept": name, "route": route, "boxes": [dice.box()], "nearest": None, "detections": detections}


def _effects(result: Result, dice: Dice) -> list[Effect]:
    sizes = [dice.triangular(-0.5, 1, 0.1) * (dice.random() < 0.3) for _ in result.concepts]
    return [
        Effect(
            result=result,
            concept=concept["concept"],
            factor=number,
            **dict.fromkeys(("effect", "low", "high", "probability_effect"), size),
            stated=dice.random() < 0.8,
            expected=(expected := concept["route"] == "should-know"),
            use="supports" if size >= 0.1 else "opposes" if size <= -0.1 else "unused",
            used=abs(size) >= 0.1,
            verdict=verdict(in_should_know=expected, used=abs(size) >= 0.1) or "",
        )
        for number, (concept, size) in enumerate(zip(result.concepts, sizes, strict=True))
    ]
