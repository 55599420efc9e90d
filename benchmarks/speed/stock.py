"""A and B: transformers as it comes."""

import random
import time
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np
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
    return model, Prompter(model, processor)


def time_stock(
    cell: Cell, choice: ModelChoice, ours: Timing, images: int, batches: Sequence[int]
) -> tuple[Timing, Timing]:
    model, prompter = _loaded(choice)
    scene = Scene(store_image(cell.pixels()), cell.concepts)
    drawn = [(), *random.Random(0).sample([each for each in ours.answers if each], min(images, len(ours.answers)) - 1)]
    question, choices = QUESTIONS[cell.kind]
    turns = (Prompts().question(question, kind=cell.kind, choices=choices),)
    requests = [Request(turns, picture_of(partial(scene.without, names), size=cell.image_size)) for names in drawn]

    def generate(size: int) -> tuple[float, list[Any]]:
        began, outputs = time.perf_counter(), []
        for start in range(0, len(requests), size):
            batch = requests[start : start + size]
            inputs = prompter.inputs(
                [prompter.text(each) for each in batch], [each.picture for each in batch if each.picture]
            )
            greedy = {"do_sample": False, "repetition_penalty": 1.0, "max_new_tokens": MAX_NEW_TOKENS}
            inputs = inputs.to(model.device, dtype=model.dtype)
            outputs.append(model.generate(**inputs, **greedy, output_logits=True, return_dict_in_generate=True).logits)
        return (time.perf_counter() - began) / len(requests), outputs

    peak_bytes()
    singly, logits = generate(1)
    rows = published_design(len(cell.concepts), seed=0)
    paper = Timing({"generate": singly * len(rows), "estimate": _time_published_estimator(rows)}, peak_bytes())
    paper.answers = dict(zip(drawn, _answers(cell, Vocabulary(model, prompter.tokenizer), logits), strict=True))
    best = min(singly, *(generate(size)[0] for size in batches if size <= len(requests)))
    seconds = {"generate": best * (len(ours.answers) + CHECKS), "estimate": ours.seconds["estimate"]}
    return paper, Timing(seconds, peak_bytes())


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
