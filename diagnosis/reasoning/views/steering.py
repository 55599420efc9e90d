"""Listing, launching and steering builds and evaluations."""

import json

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, OuterRef, Subquery
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotation.accounts.access import admin_required, signed_in_user
from annotation.jobs.control import cancel_job, resume_job
from diagnosis.inference.presets import PRESETS
from diagnosis.reasoning.exporting import rows_as_text
from diagnosis.reasoning.forms import BuildForm, EvaluationForm
from diagnosis.reasoning.models import Build, Case, Draft, Evaluation
from diagnosis.reasoning.procedures import BUILD, Procedure
from diagnosis.reasoning.removing import delete_work
from diagnosis.reasoning.summaries import summary_of
from diagnosis.reasoning.views.common import work_or_404
from diagnosis.reports.views.common import attachment
from diagnosis.runs.downloads import lines_download

PER_PAGE = 25


def work_list(request: HttpRequest) -> HttpResponse:
    dataset = request.GET.get("dataset", "")
    chosen = {"dataset": int(dataset)} if dataset.isdecimal() and len(dataset) < 18 else {}
    lists = []
    for kind, item in ((Evaluation, Case), (Build, Draft)):
        sizes = item.objects.filter(**{kind.noun: OuterRef("pk")}).order_by().values(kind.noun).annotate(n=Count("pk"))
        works = (
            kind.objects.filter(**chosen).select_related("job", "dataset").annotate(size=Subquery(sizes.values("n")))
        )
        lists.append((kind.noun, Paginator(works, PER_PAGE)))
    page = max((pages for _, pages in lists), key=lambda pages: pages.count).get_page(request.GET.get("page"))
    shown = [(noun, pages.page(page.number) if page.number <= pages.num_pages else []) for noun, pages in lists]
    return render(request, "reasoning/list.html", {"lists": shown, "page": page})


@admin_required
def launch(request: HttpRequest, procedure: Procedure) -> HttpResponse:
    form_class = BuildForm if procedure == BUILD else EvaluationForm
    form = form_class(request.POST or None, initial={"dataset": request.GET.get("dataset")})
    if form.is_valid():
        chosen = form.cleaned_data
        try:
            options = procedure.options.from_choices(chosen)
            started = procedure.launch(chosen["dataset"], options, author=signed_in_user(request), new=chosen["new"])
            return redirect(started.work)
        except ValueError as error:
            form.add_error(None, str(error))
    context = {"form": form, "building": procedure == BUILD, "presets": PRESETS.values()}
    return render(request, "reasoning/launch.html", context)


@require_POST
@admin_required
def steer(request: HttpRequest, pk: int, procedure: Procedure) -> HttpResponse:
    work, action = work_or_404(procedure.model, pk), request.POST.get("action")
    if action == "delete":
        messages.success(request, f"{work} has been deleted.")
        delete_work(work)
        return redirect("reasoning:list")
    if action not in ("cancel", "resume"):
        raise Http404
    (cancel_job if action == "cancel" else resume_job)(work.queued_job)
    return redirect(work)


def result_file(request: HttpRequest, pk: int, name: str, procedure: Procedure) -> HttpResponseBase:
    work = work_or_404(procedure.model, pk)
    if name == "summary.json":
        return attachment(json.dumps(summary_of(work), indent=2), "application/json", f"{work.noun}-{pk}-{name}")
    if name not in ("results.jsonl", "results.csv"):
        raise Http404
    form = name.removeprefix("results.")
    return lines_download(rows_as_text(work, form=form), f"{work.noun}-{pk}", form)
