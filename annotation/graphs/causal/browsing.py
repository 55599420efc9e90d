"""Finding a dataset's causal graphs, and counting what they hold."""

from collections import Counter
from typing import Any

import django_filters
from django.core.cache import cache
from django.db.models import Count, Max, Q, QuerySet

from annotation.graphs.browsing import IdFilter
from annotation.graphs.causal.values import RUNGS, attribute_label
from annotation.graphs.models import SampleGraph

TOP = 15
PARTS = ("objects", "attributes", "relations", "assumptions")
UNPLACED = "unplaced"

_BY_PEOPLE = Q(origin__in=SampleGraph.BY_PEOPLE)
_STANDINGS = {
    SampleGraph.Standing.MODEL.value: Q(approved_at=None) & ~_BY_PEOPLE,
    SampleGraph.Standing.UNAPPROVED.value: Q(approved_at=None) & _BY_PEOPLE,
    SampleGraph.Standing.APPROVED.value: Q(approved_at__isnull=False),
}


class GraphFilter(django_filters.FilterSet):
    dataset = IdFilter("sample__dataset", min_value=0, help_text="The dataset's id.")
    search = django_filters.CharFilter(method="by_text", help_text="A sample's key, or words of its question.")
    standing = django_filters.ChoiceFilter(method="by_standing", choices=SampleGraph.Standing.choices)
    sufficient = django_filters.BooleanFilter()

    class Meta:
        model = SampleGraph
        fields = ["dataset", "origin", "rung", "sufficient"]

    def by_text(self, rows: QuerySet[SampleGraph], name: str, text: str) -> QuerySet[SampleGraph]:
        return rows.filter(Q(sample__key=text) | Q(sample__question__icontains=text))

    def by_standing(self, rows: QuerySet[SampleGraph], name: str, standing: str) -> QuerySet[SampleGraph]:
        return rows.filter(_STANDINGS[standing])


def standing_counts(rows: QuerySet[SampleGraph]) -> dict[str, int]:
    return rows.aggregate(**{standing: Count("pk", filter=test) for standing, test in _STANDINGS.items()})


def statistics_of(rows: QuerySet[SampleGraph]) -> dict[str, Any]:
    """The commonest labels, the graphs' sizes and their rungs. Counted again whenever one of the graphs changes."""
    stamp = rows.aggregate(Count("pk"), Max("changed_at")), str(rows.query)
    held = cache.get(key := f"causal-statistics-{hash(stamp[1])}")
    if not held or held[0] != stamp:
        cache.set(key, held := (stamp, _count(rows)), timeout=3600)
    return held[1]


def _count(rows: QuerySet[SampleGraph]) -> dict[str, Any]:
    labels: dict[str, Counter[str]] = {part: Counter() for part in PARTS[:3]}
    sizes: dict[str, Counter[int]] = {part: Counter() for part in PARTS}
    rungs, sufficiency = Counter[str](), Counter[bool | None]()
    for content, rung, sufficient in rows.order_by().values_list("content", "rung", "sufficient").iterator(2000):
        found = {
            "objects": [each["name"] for each in content["objects"]],
            "attributes": [_attribute(entry) for each in content["objects"] for entry in each["attributes"]],
            "relations": [each["relation"] for each in content["relations"]],
            "assumptions": content["assumptions"],
        }
        for part, names in found.items():
            sizes[part][len(names)] += 1
        for part, counts in labels.items():
            counts.update(found[part])
        rungs[rung or UNPLACED] += 1
        sufficiency[sufficient] += 1
    return {
        "graphs": rungs.total(),
        "standings": standing_counts(rows),
        "rungs": {rung: rungs[rung] for rung in (*RUNGS, UNPLACED)},
        "sufficiency": {"sufficient": sufficiency[True], "never": sufficiency[False], "untested": sufficiency[None]},
        "labels": {part: _commonest(counts) for part, counts in labels.items()},
        "sizes": {part: _spread(counts) for part, counts in sizes.items()},
    }


def _attribute(entry: str | dict[str, str]) -> str:
    return entry if isinstance(entry, str) else attribute_label(entry["relation"], entry["value"])


def _commonest(counts: Counter[str]) -> dict[str, Any]:
    top = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:TOP]
    return {"total": counts.total(), "distinct": len(counts), "top": [{"label": a, "count": b} for a, b in top]}


def _spread(counts: Counter[int]) -> dict[str, Any]:
    """`graphs[n]` is how many graphs have n of them."""
    mean = sum(size * count for size, count in counts.items()) / counts.total() if counts else None
    return {"mean": mean, "graphs": [counts[size] for size in range(max(counts, default=0) + 1)]}
