"""Loading the model, and holding the conversations."""

import uuid
from dataclasses import replace
from functools import partial
from typing import Any

from annotation.datasets.images import load_pixels
from annotation.datasets.models import Sample
from diagnosis.inference.explaining import Question, explain
from diagnosis.inference.pictures import picture_of
from diagnosis.inference.probabilities import answer_span
from diagnosis.inference.protocols import Picture
from diagnosis.method.answers import parse_answer
from diagnosis.runs.environment import library_versions
from diagnosis.runs.models import Run
from diagnosis.runs.stages.tools import BaseBench, Bench


def prepare(bench: BaseBench[Any]) -> None:
    choice = bench.run.model_choice
    if choice.endpoint:
        # A server can change its weights and keep their name, so its replies serve this run alone.
        choice = replace(choice, revision=f"unknown-{uuid.uuid4().hex}")
    model = bench.open_model(choice)
    environment = {
        "device": model.device,
        "probabilities": model.gives_probabilities,
        "constrained_decoding": model.follows_shapes,
        "libraries": library_versions(),
    }
    with bench.claim.finishing():
        bench.row.update(revision=model.choice.revision, precision=model.choice.precision, environment=environment)


def photo_of(sample: Sample, size: int | None) -> Picture:
    return picture_of(partial(load_pixels, sample.image_id), size=size, digest=sample.image_id)


def question_of(run: Run, sample: Sample) -> Question:
    return Question(
        text=run.options.prompts.question(sample.question, kind=sample.kind, choices=sample.choices),
        picture=photo_of(sample, run.options.image_size),
        closed=sample.kind != Sample.Kind.OPEN,
    )


def collect_explanations(bench: Bench) -> None:
    run, claim, results = bench.run, bench.claim, list(bench.results())
    questions = [question_of(run, result.sample) for result in results]
    explanations = explain(bench.model(), questions, run.options.prompts, claim.check)
    for result, explanation in zip(results, explanations, strict=True):
        if explanation.refusal:
            claim.fail(result.pk, explanation.refusal)
            continue
        answer, rationale, structured = explanation.replies
        form = {"kind": result.sample.kind, "choices": result.sample.choices}
        span = answer_span(answer, **form) if answer.tokens else None
        with claim.finishing(result.pk):
            run.results.filter(pk=result.pk).update(
                answer=answer.text,
                parsed_answer=parse_answer(answer.text, **form),
                probability=span and span.probability([token.logprob for token in answer.tokens]),
                rationale=rationale.text,
                structured=structured.text,
                conversation=explanation.turns,
                really_know=[
                    {**each.statement._asdict(), "route": each.route, "sentence": each.sentence or None}
                    for each in explanation.really_know
                ],
            )
