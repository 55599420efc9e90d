"""The pages of datasets and samples."""

from collections import Counter
from copy import copy

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation.accounts.access import admin_required
from annotation.datasets.forms import DatasetForm
from annotation.datasets.models import Dataset, Sample
from annotation.datasets.removal import InUse, delete_dataset, is_in_use
from annotation.graphs.browsing import (
    STAGES,
    SampleFilter,
    datasets_with_counts,
    versions_with_counts,
    with_triplet_counts,
)

SAMPLES_PER_PAGE = 48
VERSIONS_SHOWN = 5
VERSIONS_PER_PAGE = 50
CATEGORIES_SHOWN = 200


def dataset_list(request: HttpRequest) -> HttpResponse:
    return render(request, "datasets/list.html", {"datasets": datasets_with_counts()})


def dataset_detail(request: HttpRequest, dataset_id: int) -> HttpResponse:
    dataset = get_object_or_404(datasets_with_counts(), pk=dataset_id)
    samples = Sample.objects.filter(dataset=dataset)
    filters = SampleFilter(request.GET, samples)
    page = Paginator(filters.qs.values_list("pk", flat=True), SAMPLES_PER_PAGE).get_page(request.GET.get("page"))
    categories = samples.exclude(category="").values_list("category").annotate(size=Count("pk")).order_by("-size")
    context = {
        "dataset": dataset,
        "page": page,
        "samples": with_triplet_counts(Sample.objects.filter(pk__in=list(page))),
        "filtered": filters.form.has_changed(),
        "categories": sorted(categories[:CATEGORIES_SHOWN]),
        "kinds": Sample.Kind.values,
        "stages": STAGES,
        "versions": versions_with_counts(
            dataset, list(dataset.versions.select_related("author").reverse()[:VERSIONS_SHOWN])
        ),
    }
    return render(request, "datasets/detail.html", context)


def version_list(request: HttpRequest, dataset_id: int) -> HttpResponse:
    dataset = get_object_or_404(Dataset, pk=dataset_id)
    newest_first = dataset.versions.select_related("author").reverse()
    page = Paginator(newest_first, VERSIONS_PER_PAGE).get_page(request.GET.get("page"))
    context = {"dataset": dataset, "page": page, "versions": versions_with_counts(dataset, list(page))}
    return render(request, "graphs/versions.html", context)


def sample_detail(request: HttpRequest, sample_id: int) -> HttpResponse:
    sample = get_object_or_404(Sample.objects.select_related("dataset", "image"), pk=sample_id)
    rows = list(sample.should_knows.filter(staging__isnull=True))
    siblings = Sample.objects.filter(dataset=sample.dataset).values_list("pk", flat=True)
    versions = sample.dataset.versions.filter(number__in={row.added_in for row in rows})
    made_in = {version.number: version for version in versions.select_related("author")}
    context = {
        "sample": sample,
        "label_size": round(max(sample.image.width, sample.image.height * 4 / 3) / 48, 1),
        "answers": Counter(sample.answers).most_common(),
        "should_knows": [(row, made_in.get(row.added_in)) for row in rows if row.removed_in is None],
        "removed": [row for row in rows if row.removed_in is not None],
        "candidates": sample.candidates.filter(retired=False),
        "previous": siblings.filter(pk__lt=sample.pk).last(),
        "next": siblings.filter(pk__gt=sample.pk).first(),
    }
    return render(request, "graphs/sample.html", context)


@admin_required
def dataset_settings(request: HttpRequest, dataset_id: int) -> HttpResponse:
    dataset = get_object_or_404(datasets_with_counts(), pk=dataset_id)
    form = DatasetForm(request.POST if request.method == "POST" else None, instance=copy(dataset))
    if form.is_valid():
        return redirect(form.save())
    return render(request, "datasets/settings.html", {"dataset": dataset, "form": form, "in_use": is_in_use(dataset)})


@require_POST
@admin_required
def dataset_delete(request: HttpRequest, dataset_id: int) -> HttpResponse:
    dataset = get_object_or_404(Dataset, pk=dataset_id)
    if request.POST.get("confirmation", "").strip() != dataset.name:
        messages.error(request, "To delete the dataset, type its name exactly.")
        return redirect("datasets:settings", dataset_id)
    try:
        delete_dataset(dataset)
    except InUse as error:
        messages.error(request, str(error))
        return redirect("datasets:settings", dataset_id)
    messages.success(request, f"Deleted {dataset.name}.")
    return redirect("datasets:list")
