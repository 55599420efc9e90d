from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation.accounts.access import admin_required, signed_in_user
from annotation.datasets.images import image_response
from annotation.datasets.models import Dataset
from annotation.formats.faults import BadValue
from annotation.formats.values import as_index
from annotation.jobs.progress import job_progress
from annotation.transfer.exports import EXPORTS, download
from annotation.transfer.forms import GraphsForm, SamplesForm
from annotation.transfer.models import Upload
from annotation.transfer.options import Options
from annotation.transfer.reports import Report
from annotation.transfer.uploads import confirm_upload, discard_upload, start_upload

RECENT_UPLOADS = 10


@admin_required
def upload_samples(request: HttpRequest) -> HttpResponse:
    form = SamplesForm(*_submitted(request), initial={"dataset": request.GET.get("dataset", "")})
    if form.is_valid() and (upload := _start(request, form, Upload.Kind.SAMPLES, form.cleaned_data["dataset"])):
        return redirect(upload)
    uploads = Upload.objects.select_related("job").defer("report", "photos_to_store")[:RECENT_UPLOADS]
    names = Dataset.objects.values_list("name", flat=True)
    return render(request, "transfer/samples.html", {"form": form, "uploads": uploads, "names": names})


@admin_required
def upload_graphs(request: HttpRequest, dataset_id: int) -> HttpResponse:
    dataset = get_object_or_404(Dataset, pk=dataset_id)
    form = GraphsForm(*_submitted(request))
    if form.is_valid() and (upload := _start(request, form, Upload.Kind.GRAPHS, dataset.name)):
        return redirect(upload)
    return render(request, "transfer/graphs.html", {"form": form, "dataset": dataset})


@admin_required
def upload_detail(request: HttpRequest, upload_id: int) -> HttpResponse:
    upload = get_object_or_404(Upload.objects.select_related("job", "dataset"), pk=upload_id)
    context: dict[str, Any] = {"upload": upload, "report": upload.report and Report(**upload.report)}
    if upload.job and upload.status in Upload.WORKING:
        context |= {"job": upload.job, "progress": job_progress(upload.job)}
        if not upload.job.active and Upload.objects.exclude(state=upload.state, job=upload.job).filter(pk=upload_id):
            return redirect(upload)  # It moved on just now, and the old job's bars would never refresh.
    return render(request, "transfer/upload.html", context)


@require_POST
@admin_required
def decide(request: HttpRequest, upload_id: int) -> HttpResponse:
    upload = get_object_or_404(Upload, pk=upload_id)
    try:
        if "discard" in request.POST:
            discard_upload(upload)
        else:
            confirm_upload(upload, skip_bad="skip_bad" in request.POST)
    except BadValue as error:
        messages.error(request, str(error))
    return redirect(upload)


@admin_required
def preview_thumbnail(request: HttpRequest, upload_id: int, digest: str) -> HttpResponseBase:
    upload = get_object_or_404(Upload, pk=upload_id)
    try:
        return image_response(digest, thumbnail=True, folder=upload.workspace.folder if upload.workspace else "")
    except OSError:
        raise Http404 from None


def export(request: HttpRequest, dataset_id: int, name: str) -> HttpResponseBase:
    dataset, version = get_object_or_404(Dataset, pk=dataset_id), request.GET.get("version")
    if name not in EXPORTS:
        raise Http404
    try:
        return download(dataset, name, as_index(version) if version else None)
    except BadValue:
        raise Http404 from None


def _submitted(request: HttpRequest) -> tuple[Any, Any]:
    return (request.POST, request.FILES) if request.method == "POST" else (None, None)


def _start(request: HttpRequest, form: forms.Form, kind: str, dataset_name: str) -> Upload | None:
    given = form.cleaned_data
    try:
        return start_upload(
            kind=kind,
            dataset_name=dataset_name,
            files=given["sources"],
            images=given.get("images", []),
            options=Options.of(given),
            preview=True,
            author=signed_in_user(request),
        )
    except BadValue as error:
        form.add_error(None, str(error))
        return None
