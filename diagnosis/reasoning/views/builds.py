from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from annotation.graphs.causal.values import CausalGraph
from diagnosis.reasoning.building.findings import build_exhibits
from diagnosis.reasoning.exporting import items_of
from diagnosis.reasoning.models import Build
from diagnosis.reasoning.summaries import build_summary
from diagnosis.reasoning.views.common import neighbours, samples_context, work_context, work_or_404
from diagnosis.reports.views.common import download

_FILTERS = (("outcome", "outcome"), ("status", "status"), ("kind", "removals__kind"), ("reason", "removals__reason"))
_READINGS = {"unaided": "No graph", "whole": "The checked graph", "final": "The pruned graph"}


def build_page(request: HttpRequest, pk: int) -> HttpResponse:
    build = work_or_404(Build, pk)
    context = work_context(build, summary := build_summary(build))
    exhibits = build_exhibits(summary)
    if "download" in request.GET:
        return download(request, [*exhibits, context["settings"]], f"build-{pk}")
    drafts = items_of(build).prefetch_related(None).defer("conversation", "drafted", "grounded", "final", "readings")
    samples = samples_context(
        request, drafts.distinct() if "reason" in request.GET or "kind" in request.GET else drafts, _FILTERS
    )
    return render(request, "reasoning/build.html", {**context, **samples, "exhibits": exhibits})


def draft_page(request: HttpRequest, pk: int, sample_id: int) -> HttpResponse:
    build = work_or_404(Build, pk)
    draft = get_object_or_404(items_of(build), sample=sample_id)
    latest = draft.final or draft.grounded or draft.drafted
    shown = _READINGS if draft.outcome == draft.Outcome.MINIMAL else list(_READINGS)[:2]
    context = {
        "work": build,
        "item": draft,
        "graph": latest and CausalGraph.from_json(latest),
        "readings": [(_READINGS[name], draft.readings[name]) for name in shown if name in draft.readings],
    }
    return render(request, "reasoning/draft.html", context | neighbours(build.items, draft.pk))
