"""A model whose reasons are known, a scene for it to look at, and stand-ins for the helper models.

Each thing in the scene is a rectangle of its own colour, so the model can tell from pixels what has been hidden.
"""

import math
import zlib
from dataclasses import replace

import numpy as np
import PIL.Image
import PIL.ImageDraw

from annotation.graphs.triplets import Triplet
from annotation.jobs.working import Worker
from annotation.proposing.protocols import Detection
from diagnosis.inference.prompts import Prompts
from diagnosis.inference.protocols import Refusal, Reply, Token
from diagnosis.runs.launching import launch_runs
from diagnosis.runs.options import RunOptions
from diagnosis.runs.stages.tools import Adapters
from tests.factories import make_sample
from workers.handlers import HANDLERS
from workers.handlers.runs import run_handlers

NAMES = ("cup", "table", "lamp", "book", "vase", "clock", "plant", "bowl", "fork", "kettle")
BOXES = {
    name: (10 + 46 * (n % 5), 10 + 50 * (n // 5), 46 + 46 * (n % 5), 46 + 50 * (n // 5)) for n, name in enumerate(NAMES)
}
COLOURS = {name: (250 - 22 * n, 40 + 20 * n, 60 + 90 * (n % 3)) for n, name in enumerate(NAMES)}


def scene(shade=0):
    """Another `shade` gives another image of the same things."""
    pixels = PIL.Image.new("RGB", (240, 180), (235, 235 - shade // 200, 235 - shade % 200))
    for name, (x0, y0, x1, y1) in BOXES.items():
        PIL.ImageDraw.Draw(pixels).rectangle((x0, y0, x1 - 1, y1 - 1), COLOURS[name])
    return pixels


def visible_in(pixels):
    scale = pixels.width / 240
    centres = {name: ((x0 + x1) * scale // 2, (y0 + y1) * scale // 2) for name, (x0, y0, x1, y1) in BOXES.items()}
    return {name for name in NAMES if pixels.getpixel(centres[name]) == COLOURS[name]}


def fact(text):
    subject, *relation, object = text.split()
    return Triplet(subject, BOXES[subject], " ".join(relation), object, BOXES[object])


def planted_sample(dataset=None, *, should_know=("cup on table",), shade=0, **fields):
    fields = {"question": "Is it teatime?", "answers": ["yes"], **fields}
    return make_sample(dataset, pixels=scene(shade), should_know=[fact(each) for each in should_know], **fields)


class PlantedModel:
    """Gives `says` as its reasons, and `answers(visible things)` as its answer: a text, or the chance of "Yes"."""

    preprocessing, device, follows_shapes, gives_probabilities = "", "cpu", False, True

    def __init__(self, answers=lambda seen: 0.9 if "cup" in seen else 0.1, says=("cup on table",)):
        self.answers, self.says, self.requests = answers, says, []

    def open(self, choice):
        self.choice = replace(choice, precision="float32", revision="planted")
        return self

    def reply(self, requests, check):
        for index, request in enumerate(requests):
            check()
            self.requests.append(request)
            yield index, self.reply_to(request)

    def reply_to(self, request):
        says = self.says(request.turns[0]) if callable(self.says) else self.says
        if request.turns[-1] == Prompts.structuring:
            rows = ((words[0], " ".join(words[1:-1]), words[-1]) for words in map(str.split, says))
            return Reply("\n".join(f"(Entity: {a}, Relationship: {r}, Entity: {b})" for a, r, b in rows))
        if len(request.turns) > 1:
            return Reply("\n".join(f"* The {each}." for each in says))
        answer = self.answers(visible_in(request.picture.draw()))
        if isinstance(answer, str | Refusal):
            return Reply(answer) if isinstance(answer, str) else answer
        logprobs = {"Yes": math.log(answer), "No": math.log(1 - answer)}
        word = max(logprobs, key=logprobs.get)
        tokens = [Token(word, word, logprobs[word]), Token(".", ".", 0.0)] if request.probabilities else []
        return Reply(f"{word}.", False, tokens, [logprobs[key] for key in request.target])


class Helpers:
    """Texts are as alike as their shared words, a detector knows the scene, and "under" contradicts "on"."""

    name, revision = "stand-in", "1"

    def embed(self, texts):
        vectors = np.zeros((len(texts), 4096), np.float32)
        for row, text in enumerate(texts):
            for word in text.replace("under", "on").split():
                vectors[row, zlib.crc32(word.encode()) % 4096] += 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def detect(self, pixels, labels):
        return [Detection(label, BOXES[label], 0.99) for label in labels if label in visible_in(pixels)]

    def contradiction(self, pairs):
        return [0.99 if ("under" in first) != ("under" in second) else 0.01 for first, second in pairs]

    def f1(self, candidates, references):
        return [
            float(max(self.embed(each) @ self.embed([text])[0]))
            for text, each in zip(candidates, references, strict=True)
        ]


def adapters_for(open_model):
    return Adapters(open_model, *[lambda *arguments: Helpers()] * 4)


def worker_for(model):
    return Worker({**HANDLERS, **run_handlers(adapters_for(model.open))})


def launch(dataset, **options):
    return launch_runs(datasets=[dataset], options=[RunOptions(**{"model": "planted", **options})])[0].run


def diagnose(dataset, model=None, **options):
    """Launch a run, do all its work in this process, and return it."""
    run = launch(dataset, **options)
    worker_for(model or PlantedModel()).drain()
    run.refresh_from_db()
    return run
