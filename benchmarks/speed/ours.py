"""C: the worker's own stages, with the database and the stored replies."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from importlib import import_module
from typing import Any
from unittest.mock import patch

from annotation.datasets.images import store_image
from annotation.datasets.models import Dataset, Sample
from annotation.jobs.control import start_job
from annotation.jobs.models import Job
from annotation.jobs.working import Worker
from benchmarks.speed.cells import QUESTIONS, Cell, Timing, peak_bytes
from diagnosis.inference.probabilities import answer_span
from diagnosis.inference.protocols import ModelChoice, Reply
from diagnosis.inference.replies import ask
from diagnosis.method.answers import parse_answer
from diagnosis.method.nouns import nouns_of
from diagnosis.runs.models import Result
from diagnosis.runs.options import RunOptions
from diagnosis.runs.plan import ESTIMATE, OCCLUDE
from diagnosis.runs.stages.explaining import question_of
from diagnosis.runs.staging import stage_run
from workers.adapters.vlm import open_model
from workers.adapters.vlm.prompting import Prompter
from workers.adapters.vlm.sharing import SharingDecoder
from workers.adapters.vlm.tiles import Eye
from workers.handlers import HANDLERS


def time_ours(cell: Cell, choice: ModelChoice) -> Timing:
    model: Any = open_model(choice)
    model.decoder.forget()
    # A worker loads these once, however many samples follow.
    import_module("diagnosis.runs.stages.estimating")
    nouns_of("A worker warms up.")
    question, choices = QUESTIONS[cell.kind]
    dataset = Dataset.objects.create(name=str(cell))
    image = store_image(cell.pixels())
    sample = Sample.objects.create(dataset=dataset, image=image, question=question, kind=cell.kind, choices=choices)
    run = stage_run(dataset, RunOptions(choice.name, precision=choice.precision, image_size=cell.image_size), None)
    peak_bytes()
    with _stopwatches() as seconds:
        [reply] = ask(model, [question_of(run, sample).request(model)], lambda: None)
        assert isinstance(reply, Reply), reply
        span = answer_span(reply, kind=cell.kind, choices=choices)
        result = Result.objects.create(
            run=run,
            sample=sample,
            answer=reply.text,
            parsed_answer=parse_answer(reply.text, kind=cell.kind, choices=choices),
            probability=span and span.probability([token.logprob for token in reply.tokens]),
            concepts=cell.concepts,
        )
        steps = dict.fromkeys([replace(OCCLUDE, after=""), ESTIMATE], (result.pk,))
        job = start_job(title=str(cell), steps=steps, parameters={"run": run.pk}, priority=Job.Priority.SHORT)
        Worker(HANDLERS).drain()
    seconds["estimate"] = job.steps.get(stage=ESTIMATE.name).seconds
    seconds["decode and store"] -= seconds["estimate"]
    result.refresh_from_db()
    rows: list[dict[str, Any]] = [
        {"hidden": [], "answer": result.answer, "probability": result.probability},
        *result.counterfactuals,
    ]
    return Timing(
        dict(seconds), peak_bytes(), {tuple(each["hidden"]): (each["answer"], each["probability"]) for each in rows}
    )


@contextmanager
def _stopwatches() -> Iterator[dict[str, float]]:
    seconds: Any = Counter()

    def timed(stage: str, method: Callable[..., Any]) -> Callable[..., Any]:
        def watched(*arguments: Any, **options: Any) -> Any:
            began = time.perf_counter()
            try:
                return method(*arguments, **options)
            finally:
                seconds[stage] += time.perf_counter() - began

        return watched

    parts = [("preprocess", Prompter, "inputs"), ("encode", Eye, "_features"), ("prefill", SharingDecoder, "_read")]
    with ExitStack() as stack:
        for stage, owner, name in parts:
            stack.enter_context(patch.object(owner, name, timed(stage, getattr(owner, name))))
        began = time.perf_counter()
        yield seconds
        seconds["decode and store"] = time.perf_counter() - began - sum(seconds.values())
