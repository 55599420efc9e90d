"""A and B: transformers as it comes."""

import random
import time
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np
import PIL.Image
import torch

from annotation.datasets.images import store_image
from benchmarks.speed.cells import QUESTIONS, Cell, Timing, peak_bytes
from benchmarks.validity.references import econml_boosted_fit
from diagnosis.inference.pictures import picture_of
from diagnosis.inference.probabilities import answer_span
from diagnosis.inference.prompts import Prompts
from diagnosis.inference.protocols import MAX_NEW_TOKENS, ModelChoice, Reply, Request, Token
from diagnosis.method.designs import published_design
from diagnosis.method.estimating import SPLITS, draw_folds
from diagnosis.runs.scenes import Scene
from workers.adapters.checkpoints import revision_of
from workers.adapters.vlm.choosing import Vocabulary
from workers.adapters.vlm.local import load_checkpoint
from workers.adapters.vlm.prompting import Prompter

TIMED_SPLITS = 2
CHECKS = 2


@cache
def _loaded(choice: ModelChoice) -> tuple[Any, Prompter]:
    model, processor = load_checkpoint(
        ModelChoice(choice.name, precision=choice.precision, revision=revision_of(choice.name))
    )
    prompter = Prompter(model, processor)
    _generate(model, prompter, [[Request(("Hello",), picture_of(lambda: PIL.Image.new("RGB", (64, 64)), size=64))]])
    return model, prompter


def time_stock(cell: Cell, choice: ModelChoice, ours: Timing, images: int, batched: bool) -> tuple[Timing, Timing]:
    model, prompter = _loaded(choice)
    scene = Scene(store_image(cell.pixels()), cell.concepts)
    drawn = [(), *random.Random(0).sample([each for each in ours.answers if each], min(images, len(ours.answers)) - 1)]
    question, choices = QUESTIONS[cell.kind]
    turns = (Prompts().question(question, kind=cell.kind, choices=choices),)
    requests = [Request(turns, picture_of(partial(scene.without, names), size=cell.image_size)) for names in drawn]

    peak_bytes()
    singly, logits = _generate(model, prompter, [[request] for request in requests])
    rows = published_design(len(cell.concepts), seed=0)
    seconds = {stage: each * len(rows) for stage, each in singly.items()}
    paper = Timing(seconds | {"estimate": _time_published_estimator(rows)}, peak_bytes())
    paper.answers = dict(zip(drawn, _answers(cell, Vocabulary(model, prompter.tokenizer), logits), strict=True))

    together = _generate(model, prompter, [requests])[0] if batched else singly
    # Taking each stage at its better batch size gives B more than any one size could.
    count = len(ours.answers) + CHECKS
    seconds = {stage: min(singly[stage], together[stage]) * count for stage in singly}
    return paper, Timing(seconds | {"estimate": ours.seconds["estimate"]}, peak_bytes())


def _generate(model: Any, prompter: Prompter, batches: list[list[Request]]) -> tuple[dict[str, float], list[Any]]:
    """Return each stage's seconds for one image, and each batch's logits."""
    ticks: list[float] = []

    def tick(_: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        ticks.append(time.perf_counter())
        return scores

    reading, writing, logits = 0.0, 0.0, []
    for batch in batches:
        ticks[:] = [time.perf_counter()]
        inputs = prompter.inputs(list(map(prompter.text, batch)), [each.picture for each in batch if each.picture])
        output = model.generate(
            **inputs.to(model.device, dtype=model.dtype),
            **{"do_sample": False, "repetition_penalty": 1.0, "max_new_tokens": MAX_NEW_TOKENS},
            logits_processor=[tick],
            output_logits=True,
            return_dict_in_generate=True,
        )
        logits.append(output.logits)
        reading, writing = reading + ticks[1] - ticks[0], writing + ticks[-1] - ticks[1]
    count = sum(map(len, batches))
    return {"encode and prefill": reading / count, "decode": writing / count}, logits


def _time_published_estimator(rows: np.ndarray) -> float:
    outcome = (rows[:, 0] | rows[:, 1] & rows[:, 2]).astype(float)
    began = time.perf_counter()
    econml_boosted_fit(~rows, outcome, draw_folds(len(rows), seed=0, splits=TIMED_SPLITS))
    return (time.perf_counter() - began) * SPLITS / TIMED_SPLITS


def _answers(
    cell: Cell, vocabulary: Vocabulary, logits: Sequence[Sequence[torch.Tensor]]
) -> list[tuple[str, float | None]]:
    """The first reply is the unoccluded one. A probability is known while a reply follows that one's tokens."""
    decode = vocabulary.text
    logprobs = [torch.cat(list(steps)).float().log_softmax(-1) for steps in logits]
    tokens = [[token for token in each.argmax(-1).tolist() if token not in vocabulary.endings] for each in logprobs]
    original = Reply(decode(tokens[0]), False, [Token(token, decode([token]), 0) for token in tokens[0]])
    span = answer_span(original, kind=cell.kind, choices=QUESTIONS[cell.kind][1]) if cell.kind != "open" else None
    answers = []
    for own, steps in zip(tokens, logprobs, strict=True):
        probability = None
        if span and len(steps) >= len(span.target) and own[: len(span.target) - 1] == list(span.target[:-1]):
            probability = span.probability([float(steps[place, int(key)]) for place, key in enumerate(span.target)])
        answers.append((decode(own).strip(), probability))
    return answers
