"""Every URL that the site has, with the arguments that lead to one dataset's rows."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from django.apps import apps
from django.conf import settings
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse
from django.utils import timezone

from annotation.datasets.models import Dataset
from annotation.studies import enrolling
from annotation.studies.leasing import lease_task
from annotation.studies.models import Participant, Report, Study
from annotation.studies.visitors import COOKIE
from annotation.transfer.exports import EXPORTS
from annotation.transfer.models import Upload
from benchmarks.scale.datasets import admin

QUERIES = {
    "datasets:detail": ["search=man", "triplets=bare", "page=9999"],
    "studies:screening": ["page=9999"],
    "studies:suggest": ["kind=concept&q=tabel", "kind=concept"],
    "review:suggest": ["kind=concept&q=tabel"],
    "review:queue": ["status=approved&page=9999"],
    "review:dashboard": ["page=9999"],
    "reports:run": ["download=effects.svg", "download=effects.csv"],
    "reports:samples": ["finding=wrong-reasons&sort=-effect", "q=man", "page=9999"],
    "reports:sample": ["finding=shortcut&sort=similarity"],
    "api:sample-list": ["search=man", "page=last"],
    "api:should-know-list": ["page=last", "version=1"],
    "api:run-results": ["page=last", "status=done&behaviour=aligned", "status=failed"],
    "causal:list": ["search=man", "page=9999"],
    "reasoning:build": ["kind=object&reason=Reason+3", "page=9999"],
    "reasoning:evaluation": ["page=9999"],
    "api:run-export": ["as=csv"],
}
"""Besides each bare address."""


class Address(NamedTuple):
    name: str
    path: str


def every_url(
    patterns: Sequence[Any] | None = None, namespace: str = "", arguments: Sequence[str] = ()
) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield each URL's full name and its arguments' names."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        own = (*arguments, *pattern.pattern.regex.groupindex)
        if isinstance(pattern, URLResolver):
            yield from every_url(
                pattern.url_patterns, namespace + f"{pattern.namespace}:" * bool(pattern.namespace), own
            )
        else:
            yield f"{namespace}{pattern.name}", own


class Site:
    """A dataset's pages, seen by an admin who is also at work in its study."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.study = dataset, dataset.studies.earliest("pk")
        self.participant = at_work(self.study)
        self.assignment = self.participant.assignments.get()
        self.runs = list(dataset.runs.order_by("pk"))
        evaluation = dataset.evaluations.earliest("pk")
        scored = self.runs[0].results.filter(sample__in=evaluation.items.values("sample"))
        self.result = scored[scored.count() // 4]
        self.client = Client(headers={"Host": "localhost"})
        self.client.force_login(admin(), backend=settings.AUTHENTICATION_BACKENDS[-1])
        self.client.cookies[COOKIE] = self.participant.secret
        rows = {
            "dataset": dataset,
            "study": self.study,
            "run": self.runs[0],
            "job": self.runs[0].queued_job,
            "result": self.result,
            "sample": self.result.sample,
            "assignment": self.assignment,
            "participant": self.study.participants.earliest("pk"),
            "report": Report.objects.filter(assignment__task__study=self.study).earliest("pk"),
            "import": (upload := Upload.objects.filter(dataset=dataset).earliest("pk")),
            "upload": upload,
            "causal-graph": self.result.sample,
            "build": dataset.builds.earliest("pk"),
            "evaluation": evaluation,
        }
        self.arguments: dict[str, Any] = {f"{name}_id": row.pk for name, row in rows.items()}
        self.arguments |= {"first": self.runs[0].pk, "second": self.runs[1].pk, "id": dataset.pk}
        self.arguments["digest"] = self.result.sample.image_id

    def addresses(self) -> Iterator[Address]:
        queries = {
            **QUERIES,
            "studies:participate": [f"key={self.study.key}"],
            "studies:private": [f"secret={self.participant.secret}"],
            "prolific:arrive": [f"key={self.study.key}"],
        }
        for name, arguments in every_url():
            for values in self._values(name, arguments):
                path = reverse(name, kwargs=values)
                yield from (Address(name, each) for each in (path, *(f"{path}?{q}" for q in queries.get(name, ()))))

    def _values(self, name: str, arguments: Sequence[str]) -> list[dict[str, Any]]:
        values = {each: self._value(name, each) for each in arguments}
        if "extension" in values:
            return [values | {"extension": each} for each in ("jsonl", "csv")]
        if "name" in values:
            files = ("summary.json", "results.jsonl", "results.csv") if name.startswith("reasoning") else EXPORTS
            return [values | {"name": each} for each in ([f"prompts-{self.dataset.pk}"] if "prompt" in name else files)]
        if name == "review:dashboard":
            return [{"study_id": study.pk} for study in self.dataset.studies.order_by("pk")[:2]]
        return [values]

    def _value(self, name: str, argument: str) -> Any:
        """An argument that is not known here takes the newest row of the model that it names."""
        if argument == "pk":
            nouns = "|".join(each.removesuffix("_id") for each in self.arguments if each.endswith("_id"))
            known = (f"{noun}_id" for noun in re.findall(nouns, name.partition(":")[2]))
            argument = {"reasoning:draft": "build_id", "reasoning:case": "evaluation_id"}.get(name) or next(known, "")
        if argument in self.arguments:
            return self.arguments[argument]
        for model in apps.get_models():
            if f"{model._meta.model_name}_id" == argument and (row := model._default_manager.order_by("pk").last()):
                return row.pk
        return 0


def at_work(study: Study) -> Participant:
    participant = enrolling.admit(study=study)
    enrolling.answer_consent(participant=participant, agreed=True)
    enrolling.answer_comprehension(participant=participant, attempt=1, passed=True)
    lease_task(participant=participant, now=timezone.now())
    return participant
