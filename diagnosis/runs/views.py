"""Launching and steering runs. `reports` shows what they found."""

from collections import defaultdict

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Sum
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from annotation.accounts.access import admin_required, signed_in_user
from annotation.jobs.control import cancel_job, resume_job
from diagnosis.inference.models import PromptSet
from diagnosis.method.behaviour import BEHAVIOURS
from diagnosis.runs.deleting import delete_run
from diagnosis.runs.downloads import results_download
from diagnosis.runs.forecasting import time_remaining
from diagnosis.runs.forms import LaunchForm, PromptSetForm, ThresholdsForm
from diagnosis.runs.launching import count_calls, launch_runs
from diagnosis.runs.models import Result
from diagnosis.runs.relabelling import relabel_run
from diagnosis.runs.staleness import refresh_stale_effects
from diagnosis.runs.statuses import visible_runs
from diagnosis.runs.summary import run_summary

RUNS_PER_PAGE = 25


def run_list(request: HttpRequest) -> HttpResponse:
    runs = visible_runs().defer("statistics")
    if (dataset := request.GET.get("dataset", "")).isdecimal() and len(dataset) < 18:
        runs = runs.filter(dataset=int(dataset))
    page = Paginator(runs, RUNS_PER_PAGE).get_page(request.GET.get("page"))
    groups = Result.objects.filter(run__in=[run.pk for run in page]).order_by().values("run", "behaviour")
    counts = defaultdict(list)
    for group in groups.annotate(size=Count("run"), scored=Count("score"), total=Sum("score", default=0)):
        counts[group["run"]].append(group)
    remaining = time_remaining()
    rows = [
        {
            "run": run,
            "samples": sum(group["size"] for group in counts[run.pk]),
            "behaviours": [sum(g["size"] for g in counts[run.pk] if g["behaviour"] == label) for label in BEHAVIOURS],
            "score": sum(g["total"] for g in counts[run.pk]) / scored
            if (scored := sum(g["scored"] for g in counts[run.pk]))
            else None,
            "remaining": remaining.get(run.pk),
        }
        for run in page
    ]
    return render(request, "runs/list.html", {"page": page, "rows": rows})


@admin_required
def launch(request: HttpRequest) -> HttpResponse:
    form = LaunchForm(request.POST or None, initial={"datasets": request.GET.getlist("dataset")})
    if not form.is_valid() or "back" in request.POST:
        return render(request, "runs/launch.html", {"form": form})
    datasets = list(form.cleaned_data["datasets"])
    if "confirmed" not in request.POST:
        plans = [(each.model, dataset, count_calls(dataset, each)) for each in form.options for dataset in datasets]
        return render(request, "runs/confirm.html", {"form": form, "plans": plans})
    try:
        launches = launch_runs(
            datasets=datasets, options=form.options, author=signed_in_user(request), new=form.cleaned_data["new"]
        )
    except ValueError as error:
        form.add_error(None, str(error))
        return render(request, "runs/launch.html", {"form": form})
    return redirect(launches[0].run if len(launches) == 1 else "runs:list")


@require_POST
@admin_required
def steer(request: HttpRequest, run_id: int, action: str) -> HttpResponse:
    run = get_object_or_404(visible_runs(), pk=run_id)
    if action == "delete":
        delete_run(run)
        messages.success(request, f"Run {run_id} has been deleted.")
        return redirect("runs:list")
    if action == "refresh":
        count = refresh_stale_effects(run)
        messages.success(request, f"The effects of {count} sample{pluralize(count)} will be worked out again.")
    else:
        (cancel_job if action == "cancel" else resume_job)(run.queued_job)
    return redirect(run)


@require_POST
@admin_required
def relabel(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(visible_runs(), pk=run_id)
    form = ThresholdsForm(request.POST)
    try:
        if not form.is_valid():
            raise ValueError("A threshold is a number from 0 to 1.")
        relabel_run(run, thresholds=form.thresholds(run.thresholds))
    except ValueError as error:
        messages.error(request, str(error))
    return redirect(run)


def results_file(request: HttpRequest, run_id: int, form: str) -> HttpResponseBase:
    return results_download(get_object_or_404(visible_runs(), pk=run_id), form)


def summary_file(request: HttpRequest, run_id: int) -> HttpResponse:
    return JsonResponse(
        run_summary(get_object_or_404(visible_runs(), pk=run_id)),
        json_dumps_params={"indent": 2},
        headers={"Content-Disposition": f'attachment; filename="run-{run_id}-summary.json"'},
    )


@admin_required
def prompt_set(request: HttpRequest, name: str = "") -> HttpResponse:
    form = PromptSetForm(request.POST or None, instance=get_object_or_404(PromptSet, name=name) if name else None)
    if form.is_valid():
        saved = form.save()
        messages.success(request, "Saved. Runs that have already been launched keep their own prompts.")
        return redirect("runs:prompt_set", saved.name)
    return render(request, "runs/prompts.html", {"form": form, "name": name, "sets": PromptSet.objects.all()})
