"""Datasets and samples with the counts and filters that pages and the API offer."""

from typing import Any

import django_filters
from django import forms
from django.core.validators import MaxValueValidator
from django.db.models import Count, Exists, IntegerField, Max, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from annotation.datasets.models import Dataset, Sample
from annotation.graphs.models import Candidate, GraphVersion, SampleGraph, ShouldKnow
from annotation.graphs.triplets import clean_label

STAGES = {
    "curated": "With SHOULD-KNOWs",
    "uncurated": "Without SHOULD-KNOWs",
    "proposed": "With candidates",
    "bare": "With no triplets",
}


def datasets_with_counts() -> QuerySet[Dataset]:
    return Dataset.objects.annotate(
        sample_count=_total(Sample.objects.all(), "dataset"),
        curated_count=_total(Sample.objects.filter(_has(ShouldKnow.objects.current())), "dataset"),
        candidate_count=_total(_candidates(), "sample__dataset"),
        should_know_count=_total(ShouldKnow.objects.current(), "sample__dataset"),
        causal_graph_count=_total(SampleGraph.objects.all(), "sample__dataset"),
        version=_total(GraphVersion.objects.all(), "dataset", Max("number")),
    )


def with_triplet_counts(samples: QuerySet[Sample]) -> QuerySet[Sample]:
    return samples.annotate(
        candidate_count=_total(_candidates(), "sample"),
        should_know_count=_total(ShouldKnow.objects.current(), "sample"),
    )


def versions_with_counts(dataset: Dataset, versions: list[GraphVersion]) -> list[dict[str, Any]]:
    """Tell for each of these versions, newest first, how many SKs it added and removed."""
    if not versions:
        return []
    added, removed = (
        dict(
            ShouldKnow.objects.filter(sample__dataset=dataset, **{f"{column}__gte": versions[-1].number})
            .order_by()
            .values_list(column)
            .annotate(Count("pk"))
        )
        for column in ("added_in", "removed_in")
    )
    return [
        {"version": each, "added": added.get(each.number, 0), "removed": removed.get(each.number, 0)}
        for each in versions
    ]


class IdFilter(django_filters.NumberFilter):
    field_class = forms.IntegerField

    def get_max_validator(self) -> MaxValueValidator:
        return MaxValueValidator(2**31 - 1)


class SampleFilter(django_filters.FilterSet):
    dataset = IdFilter(min_value=0, help_text="The dataset's id.")
    search = django_filters.CharFilter(
        method="by_text",
        label="Search",
        help_text="A sample's key, words of its question, or a whole SHOULD-KNOW label.",
    )
    triplets = django_filters.ChoiceFilter(method="by_stage", choices=list(STAGES.items()), label="Triplets")

    class Meta:
        model = Sample
        fields = ["dataset", "key", "kind", "category", "screened_out"]

    def by_text(self, samples: QuerySet[Sample], name: str, text: str) -> QuerySet[Sample]:
        label = clean_label(text)
        naming = ShouldKnow.objects.current().filter(Q(subject=label) | Q(relation=label) | Q(object=label))
        return samples.filter(Q(key=text) | Q(question__icontains=text) | Q(pk__in=naming.values("sample_id")))

    def by_stage(self, samples: QuerySet[Sample], name: str, stage: str) -> QuerySet[Sample]:
        curated, proposed = _has(ShouldKnow.objects.current()), _has(_candidates())
        return samples.filter(
            {"curated": curated, "uncurated": ~curated, "proposed": proposed, "bare": ~curated & ~proposed}[stage]
        )


def _candidates() -> QuerySet[Candidate]:
    return Candidate.objects.filter(retired=False)


def _has(triplets: QuerySet[Any]) -> Exists:
    return Exists(triplets.filter(sample=OuterRef("pk")))


def _total(rows: QuerySet[Any], owner: str, aggregate: Count | Max | None = None) -> Coalesce:
    own = rows.filter(**{owner: OuterRef("pk")}).order_by().values(owner).annotate(total=aggregate or Count("pk"))
    return Coalesce(Subquery(own.values("total"), output_field=IntegerField()), 0)
