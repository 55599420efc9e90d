"""The pages on which admins set studies up and researchers screen samples."""

import json

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation.accounts.access import admin_required
from annotation.datasets.models import Dataset
from annotation.studies import designing, enrolling, visitors
from annotation.studies.forms import NewStudyForm, StudySettingsForm
from annotation.studies.models import Report, Study
from annotation.studies.pay import HOURLY_RATES
from annotation.studies.progress import with_progress

STUDIES_PER_PAGE = 20
SAMPLES_PER_PAGE = 60


def study_list(request: HttpRequest) -> HttpResponse:
    page = Paginator(with_progress(Study.objects.select_related("dataset")), STUDIES_PER_PAGE)
    context = {"page": page.get_page(request.GET.get("page")), "datasets": Dataset.objects.all()}
    return render(request, "studies/list.html", context)


@admin_required
def new_study(request: HttpRequest, dataset_id: int) -> HttpResponse:
    dataset = get_object_or_404(Dataset, pk=dataset_id)
    form = NewStudyForm(request.POST or None, initial={"task_kinds": request.GET.get("tasks", Study.Tasks.BOTH)})
    if form.is_valid():
        try:
            return redirect(designing.create_study(dataset=dataset, **form.cleaned_data))
        except ValidationError as error:
            form.add_error(None, error)
    samples = dataset.samples.filter(screened_out=False)
    context = {
        "form": form,
        "dataset": dataset,
        "samples": samples.count(),
        "with_candidates": samples.filter(candidates__retired=False).values("pk").distinct().count(),
        "with_graphs": samples.filter(causal_graph__isnull=False).count(),
        "rates": json.dumps(HOURLY_RATES),
        "open_studies": dataset.studies.filter(is_open=True),
    }
    return render(request, "studies/form.html", context)


@admin_required
def settings(request: HttpRequest, study_id: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=study_id)
    form = StudySettingsForm(request.POST or None, instance=study)
    if form.is_valid():
        try:
            designing.change_study(study=study, **form.cleaned_data)
        except ValidationError as error:
            form.add_error(None, error)
        else:
            messages.success(request, "The settings are saved.")
            return redirect(study)
    return render(request, "studies/form.html", {"form": form, "study": study, "rates": json.dumps(HOURLY_RATES)})


@require_POST
@admin_required
def open_or_close(request: HttpRequest, study_id: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=study_id)
    designing.set_open(study=study, is_open="open" in request.POST)
    return redirect(study)


@require_POST
def preview(request: HttpRequest, study_id: int) -> HttpResponse:
    return visitors.welcome(enrolling.admit(study=get_object_or_404(Study, pk=study_id), preview=True))


def screening(request: HttpRequest, dataset_id: int) -> HttpResponse:
    dataset = get_object_or_404(Dataset, pk=dataset_id)
    if request.method == "POST":
        sample_id = request.POST.get("sample", "")
        sample = get_object_or_404(
            dataset.samples, pk=sample_id if sample_id.isdecimal() and len(sample_id) < 19 else 0
        )
        designing.screen_samples(dataset=dataset, sample_ids=[sample.pk], screened_out="out" in request.POST)
        return HttpResponse(status=204)
    screened_out = dataset.samples.filter(screened_out=True)
    samples = screened_out if "out" in request.GET else dataset.samples.all()
    page = Paginator(samples, SAMPLES_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "studies/screening.html", {"dataset": dataset, "page": page, "out": screened_out.count()})


@require_POST
def answer_report(request: HttpRequest, report_id: int) -> HttpResponse:
    task = get_object_or_404(Report, pk=report_id).assignment.task
    designing.screen_samples(
        dataset=task.study.dataset, sample_ids=[task.sample_id], screened_out="out" in request.POST
    )
    return redirect(task.study)
