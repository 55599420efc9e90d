"""The pages of causal graphs."""

from collections.abc import Iterable
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from annotation.datasets.models import Dataset, Sample
from annotation.graphs.causal.browsing import GraphFilter, standing_counts, statistics_of
from annotation.graphs.causal.values import RUNGS
from annotation.graphs.models import SampleGraph, ShouldKnow

GRAPHS_PER_PAGE = 40
SIZES_SHOWN = 8


def graph_list(request: HttpRequest, dataset_id: int) -> HttpResponse:
    dataset = get_object_or_404(Dataset, pk=dataset_id)
    graphs = SampleGraph.objects.of(dataset)
    chosen = GraphFilter(request.GET, graphs).qs
    page = Paginator(chosen.values_list("pk", flat=True), GRAPHS_PER_PAGE).get_page(request.GET.get("page"))
    should_knows = ShouldKnow.objects.current().filter(sample__dataset=dataset)
    context = {
        **_shared(dataset),
        "page": page,
        "rows": graphs.filter(pk__in=list(page)).select_related("sample").defer("parts"),
        "origins": SampleGraph.Origin.choices,
        "rungs": RUNGS,
        "may_seed": should_knows.filter(sample__causal_graph=None).exists(),
        "serving": should_knows.filter(origin=ShouldKnow.Origin.GRAPH).count(),
    }
    return render(request, "causal/list.html", context)


def statistics(request: HttpRequest, dataset_id: int) -> HttpResponse:
    dataset = get_object_or_404(Dataset, pk=dataset_id)
    found = statistics_of(GraphFilter(request.GET, SampleGraph.objects.of(dataset)).qs)
    tested = found["sufficiency"]
    context = {
        **_shared(dataset),
        "count": found["graphs"],
        "labels": [
            (part, each, _bars((top["label"], top["count"]) for top in each["top"]))
            for part, each in found["labels"].items()
        ],
        "sizes": [(part, each["mean"], _size_bars(each["graphs"])) for part, each in found["sizes"].items()],
        "rungs": _bars(found["rungs"].items()),
        "sufficiency": _bars(zip(("sufficient", "never sufficient", "untested"), tested.values(), strict=True)),
    }
    return render(request, "causal/statistics.html", context)


def graph_detail(request: HttpRequest, sample_id: int) -> HttpResponse:
    sample = get_object_or_404(Sample.objects.select_related("dataset", "image"), pk=sample_id)
    siblings = SampleGraph.objects.of(sample.dataset).values_list("pk", flat=True)
    should_knows = sample.should_knows.current()
    context = {
        "sample": sample,
        "row": SampleGraph.objects.select_related("edited_by", "approved_by").filter(sample=sample).first(),
        "should_knows": should_knows.count(),
        "serving": should_knows.filter(origin=ShouldKnow.Origin.GRAPH).count(),
        "previous": siblings.filter(pk__lt=sample.pk).last(),
        "next": siblings.filter(pk__gt=sample.pk).first(),
    }
    return render(request, "causal/graph.html", context)


def _shared(dataset: Dataset) -> dict[str, Any]:
    counts = standing_counts(SampleGraph.objects.of(dataset))
    return {
        "dataset": dataset,
        "total": sum(counts.values()),
        "approved": counts[SampleGraph.Standing.APPROVED],
        "standings": [(value, title, counts[value]) for value, title in SampleGraph.Standing.choices],
    }


def _bars(counts: Iterable[tuple[object, int]]) -> dict[str, Any]:
    rows = list(counts)
    return {"rows": rows, "most": max([1, *(count for _, count in rows)])}


def _size_bars(graphs: list[int]) -> dict[str, Any]:
    rest = [(f"{SIZES_SHOWN}+", sum(graphs[SIZES_SHOWN:]))] if len(graphs) > SIZES_SHOWN else []
    return _bars([*enumerate(graphs[:SIZES_SHOWN]), *rest])
