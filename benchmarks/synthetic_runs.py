"""Finished runs of the size and shape of real ones, made of random words and numbers."""

import random
from collections.abc import Sequence
from itertools import accumulate, combinations
from typing import Any

import PIL.Image
from django.db import transaction

from annotation.datasets.images import store_image
from annotation.datasets.models import Dataset, Sample
from annotation.graphs.batching import batched
from annotation.graphs.models import GraphVersion, ShouldKnow
from annotation.jobs.models import Job, Step
from diagnosis.method.behaviour import Comparison, Thresholds, label_behaviour
from diagnosis.runs.launching import queue_run, stage_run
from diagnosis.runs.models import Effect, Result, Run
from diagnosis.runs.options import RunOptions

_COMMON = "man woman table shirt tree sky dog street car window cup plate bike hat grass chair sign bus cat bed"
WORDS = [*_COMMON.split(), *(f"thing{number}" for number in range(4000))]
_WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
RELATIONS = ("on", "near", "wearing", "holding", "behind", "under", "has", "is")
SHOULD_KNOWS, TESTED = 10, 6
PROSE = "The scene shows several things that bear on the question, each of which is listed here. " * 5


def synthetic_runs(samples: int) -> list[Run]:
    name = f"synthetic-{samples}"
    if not Dataset.objects.filter(name=name).exists():
        with transaction.atomic():
            _make(Dataset.objects.create(name=name), samples, random.Random(0))
    return list(Run.objects.filter(dataset__name=name).order_by("pk"))


def _make(dataset: Dataset, count: int, dice: random.Random) -> None:
    image = store_image(PIL.Image.radial_gradient("L").resize((640, 480)).convert("RGB"))
    GraphVersion.objects.create(dataset=dataset, number=1, note="Synthetic")
    fields = {"dataset": dataset, "image": image, "kind": "short", "answers": ["yes"]}
    samples = Sample.objects.bulk_create(
        Sample(key=str(n), question=f"Is there a {_words(dice, 1)[0]}?", category=f"group {n % 12}", **fields)
        for n in range(count)
    )
    should_know = {sample.pk: _should_knows(sample, dice) for sample in samples}
    ShouldKnow.objects.bulk_create([row for rows in should_know.values() for row in rows], batch_size=2000)
    for model, skill in (("synthetic-small", 0.45), ("synthetic-large", 0.55)):
        run = stage_run(dataset, RunOptions(model, audit=True), None)
        for batch in batched(samples):
            results = Result.objects.bulk_create(_result(run, should_know[each.pk], skill, dice) for each in batch)
            Effect.objects.bulk_create(effect for result in results for effect in _effects(result, dice))
        job = queue_run(run, short=False)
        job.steps.update(status=Step.Status.DONE)
        Job.objects.filter(pk=job.pk).update(status=Job.Status.DONE)
        chance = [[dice.random() / 2, dice.randint(1, 12), SHOULD_KNOWS] for _ in range(2000)]
        Run.objects.filter(pk=run.pk).update(statistics={"chance": chance})


def _words(dice: random.Random, count: int) -> list[str]:
    return list(dict.fromkeys(dice.choices(WORDS, cum_weights=_WEIGHTS, k=5 * count)))[:count]


def _box(dice: random.Random) -> list[int]:
    x, y = dice.randrange(400), dice.randrange(300)
    return [x, y, x + dice.randint(20, 240), y + dice.randint(20, 180)]


def _statement(words: Sequence[str], dice: random.Random) -> dict[str, str]:
    subject, object = dice.sample(words, 2)
    return {"subject": subject, "relation": dice.choice(RELATIONS), "object": object}


def _should_knows(sample: Sample, dice: random.Random) -> list[ShouldKnow]:
    boxes = {word: _box(dice) for word in _words(dice, 8)}
    return [
        ShouldKnow(
            sample=sample, added_in=1, subject_box=boxes[each["subject"]], object_box=boxes[each["object"]], **each
        )
        for each in (_statement(list(boxes), dice) for _ in range(SHOULD_KNOWS))
    ]


def _result(run: Run, should_know: Sequence[ShouldKnow], skill: float, dice: random.Random) -> Result:
    expected = list(dict.fromkeys(row.subject for row in should_know))[:4]
    names = list(dict.fromkeys([*expected, *_words(dice, 10)]))[:TESTED]
    said = [{**_statement(names, dice), "route": "free-form", "sentence": None} for _ in range(dice.randint(2, 12))]
    centre = dice.gauss(skill, 0.18)
    cosines = [round(min(1, max(0, dice.gauss(centre, 0.12))), 6) for _ in said[:SHOULD_KNOWS]]
    comparison = Comparison(sum(cosines) / len(cosines), len(said), SHOULD_KNOWS)
    subsets = [list(subset) for size in range(1, TESTED + 1) for subset in combinations(names, size)]
    return Result(
        run=run,
        sample_id=should_know[0].sample_id,
        finished=True,
        labelled=True,
        answer="Yes.",
        parsed_answer="yes",
        probability=0.8,
        score=float(dice.random() < 0.3 + 0.7 * centre),
        rationale=PROSE,
        structured=PROSE,
        conversation=[PROSE] * 6,
        really_know=said,
        should_know_ids=[row.pk for row in should_know],
        matches=[
            {"really_know": n, "should_know": n, "cosine": each, "contradicts": None} for n, each in enumerate(cosines)
        ],
        **comparison._asdict(),
        behaviour=label_behaviour(comparison, thresholds=Thresholds(), protocol=run.options.protocol).behaviour,
        concepts=[_concept(name, name in expected, dice) for name in names],
        counterfactuals=[{"hidden": subset, "answer": "No.", "probability": dice.random()} for subset in subsets],
        blind=dice.random() < 0.2,
        fragile=dice.random() < 0.05,
        estimator="exact",
    )


def _concept(name: str, expected: bool, dice: random.Random) -> dict[str, Any]:
    detections = [] if expected else [{"box": _box(dice), "score": dice.random()} for _ in range(8)]
    route = "should-know" if expected else "detector"
    return {"concept": name, "route": route, "boxes": [_box(dice)], "nearest": None, "detections": detections}


def _effects(result: Result, dice: random.Random) -> list[Effect]:
    sizes = [dice.triangular(-0.5, 1, 0.1) * (dice.random() < 0.3) for _ in result.concepts]
    return [
        Effect(
            result=result,
            concept=concept["concept"],
            factor=number,
            **dict.fromkeys(("effect", "low", "high", "probability_effect"), size),
            stated=dice.random() < 0.8,
            expected=concept["route"] == "should-know",
            use="supports" if size >= 0.1 else "opposes" if size <= -0.1 else "unused",
            used=abs(size) >= 0.1,
        )
        for number, (concept, size) in enumerate(zip(result.concepts, sizes, strict=True))
    ]
