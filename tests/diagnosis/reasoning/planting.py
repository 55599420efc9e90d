"""Models whose reasons are known, for the planted scene.

Each sample asks about a thing of its own. The right answer, "tea", follows from that thing being on the table.
"""

import math
import re

import numpy as np

from annotation.graphs.causal.storing import save_built_graph
from annotation.graphs.causal.values import CausalGraph, Relation, Thing
from annotation.jobs.working import Worker
from diagnosis.inference.protocols import Refusal, Reply
from diagnosis.reasoning.bench import Adapters
from diagnosis.reasoning.procedures import BUILD, EVALUATION
from tests.factories import make_dataset
from tests.planted import BOXES, Helpers, PlantedModel, adapters_for, planted_sample
from workers.handlers import HANDLERS
from workers.handlers.reasoning import reasoning_handlers

THINGS = ("cup", "vase", "clock", "plant", "bowl", "kettle")
EVIDENCE = {
    "The cup is on the table.": "cup, on, table",
    "The lamp is near the book.": "lamp, near, book",
    "The unicorn is behind the lamp.": "unicorn, behind, lamp",
    "The book is purple.": "book, is, purple",
    "There are clues in the answer.": "clues, in, answer",
}
ASSUMPTION = "The presence of a cup suggests tea."


class Reasoner(PlantedModel):
    """Drafts from `EVIDENCE`. Asked to reason, it repeats the facts in its prompt, and is right only with its own."""

    def __init__(self, refuses="\0"):
        super().__init__()
        self.refuses = refuses

    def reply_to(self, request):
        first, last = request.turns[0], request.turns[-1]
        if self.refuses in first:
            return Refusal("It would rather not.")
        if not request.picture:
            # Like a small model, it falls back on the prompt's example.
            words = EVIDENCE.get(last, "heron, standing in, pond").split(", ")
            return Reply("(Entity: {}, Relationship: {}, Entity: {})".format(*words))
        if "clues to the answer" in first:
            if len(request.turns) == 1:
                return Reply(" ".join([*EVIDENCE, "The fork is beside the bowl."]))
            return Reply(ASSUMPTION if "tells you" in last else "")
        if len(request.turns) == 1:
            facts = re.search("Facts: (.*)", first)
            return Reply(f"I see {facts[1]}" if facts else "Nothing stands out.")
        return Reply("B" if f"{re.search('about the ([a-z]+)', last)[1]} on" in request.turns[1] else "A")


class Reader(Helpers):
    """The language model and the judge."""

    preprocessing = ""

    def reply(self, queries, check):
        for index, query in enumerate(queries):
            word, labels = self.choose(query.prompt), query.labels
            if not labels:
                yield index, Reply({"A": "lunch", "B": "tea"}[word])
            else:
                logprobs = [math.log(0.99 if each == word else 0.01 / (len(labels) - 1)) for each in labels]
                yield index, Reply(word, target_logprobs=logprobs)

    def choose(self, prompt):
        if "a personal opinion" in prompt:
            return "D" if "colour" in prompt else "E"
        if "had been different" in prompt:
            return "C" if '"Would' in prompt else "A"
        if "yes or no" in prompt:
            return "yes" if any(prompt.count(thing) > 1 and f"I see {thing}" in prompt for thing in THINGS) else "no"
        return (
            "B"
            if "obvious" in prompt or "suggests tea" in prompt or ("cup on table" in prompt and "hard" not in prompt)
            else "A"
        )


class Senses(Helpers):
    def score(self, images, texts):
        return np.array([[-20.0 if "purple" in text else 0 for text in texts] for _ in images])

    def in_context(self, texts):
        return [self.embed(words) for words in texts]


def planted_adapters(open_model):
    return Adapters(adapters_for(open_model), lambda name: Reader(), *[lambda *arguments: Senses()] * 2)


def work_off(model=None):
    Worker({**HANDLERS, **reasoning_handlers(planted_adapters((model or Reasoner()).open))}).drain()


def launch(procedure, dataset, **options):
    return procedure.launch(dataset, procedure.options.from_choices({"model": "planted", **options})).work


def _done(procedure, dataset, reasoner, options):
    work = launch(procedure, dataset, **options)
    work_off(reasoner)
    work.refresh_from_db()
    return work


def build(dataset, reasoner=None, **options):
    return _done(BUILD, dataset, reasoner, options)


def evaluate(dataset, reasoner=None, **options):
    return _done(EVALUATION, dataset, reasoner, {"split": "all", "examples": 1, **options})


def asking(question, shade=0, **fields):
    fields = {"kind": "choice", "choices": ["lunch", "tea"], "answers": ["tea"], **fields}
    return planted_sample(question=question, shade=shade, **fields)


def graphed_dataset(drafted_by="another model"):
    """Six samples on six images. The graph of the vase alone spells out its answer."""
    for shade, name in enumerate(THINGS):
        sample = asking(f"What about the {name}?", shade, key=name, rationales=[f"I see {name} on table."])
        fact = Relation(Thing(name, BOXES[name]), "on", Thing("table", BOXES["table"]))
        rule = f"A {name} means {'tea' if name == 'vase' else 'a break'}."
        save_built_graph(sample=sample, graph=CausalGraph.of([fact, rule]), drafted_by=drafted_by)
    return make_dataset()
