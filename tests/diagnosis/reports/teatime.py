"""Ten planted samples whose every finding can be worked out by hand.

Under the stand-in embedder, the cosine of two statements is the share of their three words that they have in common.
"""

from typing import NamedTuple

from diagnosis.inference.protocols import Refusal
from tests.factories import make_dataset
from tests.planted import PlantedModel, diagnose, launch, planted_sample, worker_for


class Case(NamedTuple):
    category: str
    should_know: str
    says: str
    rests_on: str
    """The model says yes while this is visible, or always."""
    reference: str


CASES = {
    "sound": Case("kitchen", "cup on table", "cup on table", "cup", "yes"),
    "astray": Case("kitchen", "cup on table", "lamp near book", "lamp", "yes"),
    "blind": Case("kitchen", "cup on table", "cup on table", "always", "yes"),
    "unlucky": Case("kitchen", "cup on table", "cup on table", "cup", "no"),
    "wordy": Case("kitchen", "cup on table", "cup on table, vase near clock", "vase", "yes"),
    "loose": Case("study", "lamp on book", "lamp near book", "lamp", "yes"),
    "reversed": Case("study", "lamp on book", "book on lamp", "book", "no"),
    "describing": Case("study", "lamp on book", "lamp is white", "lamp", "no"),
    "uncurated": Case("study", "", "cup on table", "cup", "yes"),
    "refused": Case("study", "lamp on book", "", "", "yes"),
}
# The second model mends two samples and spoils one.
SECOND = CASES | {
    "astray": CASES["astray"]._replace(says="cup on table", rests_on="cup"),
    "describing": CASES["describing"]._replace(says="lamp on book"),
    "sound": CASES["sound"]._replace(says="cup near table", rests_on="table"),
}


class TeatimeModel(PlantedModel):
    def __init__(self, cases=CASES):
        super().__init__()
        self.cases = cases

    def reply_to(self, request):
        case = next(case for name, case in self.cases.items() if f"({name})" in request.turns[0])
        if not case.says:
            return Refusal("The content filter said no.")
        self.says = case.says.split(", ")
        self.answers = lambda seen: 0.9 if case.rests_on in {*seen, "always"} else 0.1
        return super().reply_to(request)


def teatime(**options):
    """The first model's run."""
    dataset = make_dataset("teatime")
    for name, case in CASES.items():
        fields = {"key": name, "question": f"Is it teatime ({name})?", "category": case.category}
        planted_sample(dataset, should_know=filter(None, [case.should_know]), answers=[case.reference], **fields)
    return diagnose(dataset, TeatimeModel(), **options)


def second_run(first, **options):
    run = launch(first.dataset, model="second", **options)
    worker_for(TeatimeModel(SECOND)).drain()
    return run


def result_of(run, name):
    return run.results.get(sample__key=name)
