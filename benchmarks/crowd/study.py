"""The crowd's study, and what it holds afterwards."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from django.urls import reverse

from annotation.datasets.models import Dataset, Label
from annotation.datasets.vocabulary import add_labels
from annotation.studies.changes import as_triplet
from annotation.studies.checks import comprehension_questions
from annotation.studies.designing import create_study, set_open
from annotation.studies.models import Assignment, Study
from annotation.studies.suggesting import OPENINGS
from benchmarks.scale.words import RELATIONS, Dice

VOCABULARY_SIZE = 70_000
"""As large as IETrans's full dictionary."""


def open_study(dataset: Dataset) -> Study:
    dice = Dice()
    labels = (" ".join(dice.sample(dice.labels, 2)) for _ in range(VOCABULARY_SIZE))
    add_labels(Label.Kind.CONCEPT, {label: VOCABULARY_SIZE // rank for rank, label in enumerate(labels, 1)})
    for earlier in dataset.studies.all():
        set_open(study=earlier, is_open=False)
    return create_study(dataset=dataset, prolific_only=True)


def plan_for(study: Study) -> dict[str, Any]:
    """What participants know before they start."""
    return {
        "link": study.participant_path,
        "home": study.home_path,
        "right_answers": {question.name: question.answer for question in comprehension_questions(study)},
        "labels": {"concept": Dice().labels[:1000], "relation": RELATIONS},
        "openings": dict.fromkeys(OPENINGS),
    }


def differences(study: Study, acknowledged: Mapping[str, Any]) -> tuple[int, list[str]]:
    """Return how many judgements are stored, and the tasks whose judgements or drafts are not those acknowledged."""
    stored: dict[str, Any] = {}
    assignments = Assignment.objects.filter(task__study=study).prefetch_related("judgements")
    for each in assignments:
        address = reverse("studies:save", args=[study.pk, each.pk])
        if each.status == Assignment.Status.SUBMITTED:
            stored[address] = Counter((row.triplet, row.verdict) for row in each.judgements.all())
        elif each.draft:
            stored[address] = {item: entry["value"] for item, entry in each.draft.items()}
    expected = {
        address: Counter((as_triplet(value), value["verdict"] or "added") for value in task["values"].values())
        if task["done"]
        else task["values"]
        for address, task in acknowledged.items()
    }
    differing = [address for address in stored.keys() | expected.keys() if stored.get(address) != expected.get(address)]
    return sum(len(each.judgements.all()) for each in assignments), differing
