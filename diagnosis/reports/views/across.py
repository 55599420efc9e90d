from typing import Any

import numpy as np
from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from annotation.accounts.access import admin_required
from annotation.jobs.progress import job_progress
from diagnosis.reports.comparing import Pairing
from diagnosis.reports.explanations import explanations_of
from diagnosis.reports.frames import no_link
from diagnosis.reports.listing import lines_of
from diagnosis.reports.mismatches import label_mismatches, other_mismatches
from diagnosis.reports.overview import MOST_RUNS, Overview, latest_runs
from diagnosis.reports.selecting import links_to, read_query, sample_links
from diagnosis.reports.views.common import counted, download, in_a_hurry, refusal, run_or_404
from diagnosis.runs.relabelling import relabel_run
from diagnosis.runs.statuses import visible_runs

SAMPLES_PER_PAGE = 25
MOST_CHOICES = 300


def overview_page(request: HttpRequest) -> HttpResponse:
    try:
        field = forms.TypedMultipleChoiceField(
            choices=visible_runs().values_list("pk", "pk"), coerce=int, required=False
        )
        chosen = read_query(request.GET, {"run": field})["run"]
        if len(chosen) > MOST_RUNS:
            raise ValueError(f"Choose at most {MOST_RUNS} runs.")
    except ValueError as error:
        return refusal(request, error)
    overview = Overview(chosen or latest_runs())
    if "download" in request.GET:
        return download(request, overview.exhibits({run.pk: no_link for run in overview.runs}), "runs")
    context = {
        "overview": overview,
        "exhibits": overview.exhibits({run.pk: sample_links(run) for run in overview.runs}),
        "choices": _choices(),
        "shown": [run.pk for run in overview.runs],
        "picked": bool(chosen),
    }
    return render(request, "reports/overview.html", context)


def choose_page(request: HttpRequest) -> HttpResponse:
    try:
        fields: dict[str, forms.Field] = {name: forms.IntegerField(min_value=1, required=False) for name in "ab"}
        chosen = read_query(request.GET, fields)
    except ValueError as error:
        return refusal(request, error)
    if len(chosen) == 2:
        return redirect("reports:comparison", chosen["a"], chosen["b"])
    choices = _choices()
    # Offer a pair that can be compared: the latest two on one dataset.
    firsts = [run for run in choices if run["pk"] == chosen.get("a")] or choices
    pairs = ((a, b) for a in firsts for b in choices if a is not b and a["dataset__name"] == b["dataset__name"])
    numbers = [run["pk"] for run in next(pairs, ())]
    return render(request, "reports/choose.html", {"choices": choices, "numbers": numbers if chosen else numbers[::-1]})


@counted
def comparison_page(request: HttpRequest, first: int, second: int) -> HttpResponse:
    try:
        pairing = Pairing(run_or_404(first), run_or_404(second), hurried=in_a_hurry(request))
        places, filters = pairing.select(request.GET)
    except ValueError as error:
        return refusal(request, error)
    if "download" in request.GET:
        return download(request, pairing.exhibits(no_link), f"runs-{first}-{second}")
    page = Paginator(places.tolist(), SAMPLES_PER_PAGE).get_page(request.GET.get("page"))
    lines = [lines_of(frame, rows[list(page)]) for frame, rows in zip(pairing.frames, pairing.rows, strict=True)]
    link = links_to(request.path)
    context = {
        **_pair_context(pairing),
        "headlines": list(pairing.headlines()),
        "exhibits": pairing.exhibits(lambda **filters: f"{link(**filters)}#samples"),
        "others": other_mismatches(pairing.runs),
        "filters": filters,
        "page": page,
        "lines": list(zip(*lines, strict=True)),
        "changed": int(pairing.changed.sum()),
    }
    return render(request, "reports/comparison.html", context)


@counted
def side_by_side_page(request: HttpRequest, first: int, second: int, sample_id: int) -> HttpResponse:
    try:
        pairing = Pairing(run_or_404(first), run_or_404(second), hurried=in_a_hurry(request))
        places, _ = pairing.select(request.GET)
    except ValueError as error:
        return refusal(request, error)
    sample_ids = pairing.frames[0].sample_ids[pairing.rows[0]]
    if not len(found := np.flatnonzero(sample_ids == sample_id)):
        raise Http404
    [place] = found
    sides = [
        explanations_of(frame.run, [int(frame.ids[rows[place]])])[0]
        for frame, rows in zip(pairing.frames, pairing.rows, strict=True)
    ]
    context = {
        **_pair_context(pairing),
        "sides": sides,
        "previous": next(iter(sample_ids[places[places < place][::-1]]), None),
        "next": next(iter(sample_ids[places[places > place]]), None),
    }
    return render(request, "reports/side_by_side.html", context)


@require_POST
@admin_required
def relabel_alike(request: HttpRequest, first: int, second: int) -> HttpResponse:
    """Give one run the other's thresholds, and bring the labels of both up to date."""
    runs = [run_or_404(first), run_or_404(second)]
    model = next((run for run in runs if str(run.pk) == request.POST.get("like")), None)
    if model is None:
        raise Http404
    for run in runs:
        if run.thresholds != model.thresholds or run.results.filter(label_outdated=True).exists():
            relabel_run(run, thresholds=model.thresholds)
            messages.success(request, f"{run} is being relabelled. Its model is not asked again.")
    return redirect(reverse("reports:comparison", args=[first, second]))


def _pair_context(pairing: Pairing) -> dict[str, Any]:
    mismatches = label_mismatches(pairing.runs)
    return {
        "first": pairing.runs[0],
        "second": pairing.runs[1],
        "runs": pairing.runs,
        "mismatches": mismatches,
        "can_relabel": any(each.relabel for each in mismatches),
        "jobs": [(job, job_progress(job)) for run in pairing.runs if (job := run.relabelling) and job.active],
    }


def _choices() -> list[Any]:
    return list(visible_runs().values("pk", "model", "dataset__name", "job__status")[:MOST_CHOICES])
