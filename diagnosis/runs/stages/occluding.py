"""Putting the question again, with parts of the image hidden."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import PIL.Image

from annotation.jobs.batching import batched
from diagnosis.inference.pictures import picture_of
from diagnosis.inference.probabilities import AnswerSpan, answer_span
from diagnosis.inference.protocols import Refusal, Reply, Request
from diagnosis.inference.replies import ask
from diagnosis.method.designs import choose_design
from diagnosis.method.regions import placebo_region
from diagnosis.runs.models import Result
from diagnosis.runs.scenes import Scene
from diagnosis.runs.stages.explaining import question_of
from diagnosis.runs.stages.tables import NO_NOUN, has_outcome
from diagnosis.runs.stages.tools import Bench
from diagnosis.runs.staleness import save_experiment

FULL_BATCH = 32


class Trial(NamedTuple):
    """One image to ask about, and the record that its answer goes into."""

    draw: Callable[[], PIL.Image.Image]
    record: dict[str, Any]


def occlude(bench: Bench) -> None:
    for result in answered(bench, lambda result: _trials(bench, result)):
        with bench.claim.finishing(result.pk):
            save_experiment(result, ("counterfactuals", "checks", "effects_reason"))


def hiding(scene: Scene, rows: np.ndarray, **marks: Any) -> list[Trial]:
    return [Trial(partial(scene.without, names), {"hidden": names, **marks}) for names in map(scene.names_hidden, rows)]


def answered(bench: Bench, trials_of: Callable[[Result], list[Trial]]) -> Iterator[Result]:
    """Yield each claimed result once its trials have their answers. Small experiments share a batch."""
    waiting: dict[Result, list[Trial]] = {}
    for result in bench.results():
        waiting[result] = [] if result.effects_reason else trials_of(result)
        if sum(map(len, waiting.values())) >= FULL_BATCH:
            yield from _answer(bench, waiting)
            waiting = {}
    yield from _answer(bench, waiting)


def _trials(bench: Bench, result: Result) -> list[Trial]:
    if not has_outcome(result):
        result.effects_reason = NO_NOUN
        return []
    options, scene = bench.run.options, Scene(result.sample.image, result.concepts)
    # The first row is the unoccluded image, whose reply is the answer itself.
    trials = hiding(scene, choose_design(len(scene.factors), protocol=options.protocol, seed=options.seed)[1:])
    result.counterfactuals = [trial.record for trial in trials]
    result.checks = {"blind": {}, "placebo": None}
    trials.append(Trial(scene.blank, result.checks["blind"]))
    if box := placebo_region(scene.owners, seed=options.seed):
        result.checks["placebo"] = {"box": box}
        trials.append(Trial(partial(scene.without_box, box), result.checks["placebo"]))
    return trials


def _answer(bench: Bench, waiting: dict[Result, list[Trial]]) -> Iterator[Result]:
    asked = {result: _requests(bench, result, trials) for result, trials in waiting.items() if trials}
    everything = [request for _, requests in asked.values() for request in requests]
    replies = iter(list(_replies(bench, everything)))
    for result, trials in waiting.items():
        own = [next(replies) for _ in trials]
        if refusal := next((reply for reply in own if isinstance(reply, Refusal)), None):
            bench.claim.fail(result.pk, refusal.reason)
            continue
        for trial, reply in zip(trials, [reply for reply in own if isinstance(reply, Reply)], strict=True):
            trial.record.update(answer=reply.text, probability=_probability(asked[result][0], reply))
        yield result


def _replies(bench: Bench, requests: Sequence[Request]) -> Iterator[Reply | Refusal]:
    for number, batch in enumerate(batched(requests, FULL_BATCH)):
        if number:
            bench.claim.make_way()
        yield from ask(bench.model(), batch, bench.claim.check)


def _requests(bench: Bench, result: Result, trials: Sequence[Trial]) -> tuple[AnswerSpan | None, list[Request]]:
    model, sample = bench.model(), result.sample
    original = question_of(bench.run, sample).request(model)
    span = None
    if result.probability is not None:
        [reply] = ask(model, [original], bench.claim.check)
        if isinstance(reply, Reply) and reply.text == result.answer:
            span = answer_span(reply, kind=sample.kind, choices=sample.choices)
    requests = []
    for trial in trials:
        bench.claim.check()
        picture = picture_of(trial.draw, size=bench.run.options.image_size)
        # Hiding what has no pixels of its own leaves the very image that gave the answer.
        unchanged = picture == original.picture
        requests.append(
            original if unchanged else replace(original, picture=picture, target=span.target if span else ())
        )
    return span, requests


def _probability(span: AnswerSpan | None, reply: Reply) -> float | None:
    if span is None:
        return None
    on_target = tuple(token.key for token in reply.tokens[: len(span.target)]) == span.target
    return span.probability([token.logprob for token in reply.tokens] if on_target else reply.target_logprobs)
