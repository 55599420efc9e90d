from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, render

from annotation.datasets.images import image_response
from annotation.datasets.models import Dataset, Image

SAMPLES_PER_PAGE = 48


def dataset_list(request: HttpRequest) -> HttpResponse:
    datasets = Dataset.objects.annotate(size=Count("samples", filter=Q(samples__staging__isnull=True)))
    return render(request, "datasets/list.html", {"datasets": datasets.order_by("name")})


def dataset_detail(request: HttpRequest, dataset_id: int) -> HttpResponse:
    dataset = get_object_or_404(Dataset, pk=dataset_id)
    page = Paginator(dataset.samples.all(), SAMPLES_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "datasets/detail.html", {"dataset": dataset, "page": page})


def image(request: HttpRequest, digest: str, thumbnail: bool = False) -> HttpResponseBase:
    return image_response(get_object_or_404(Image, pk=digest).digest, thumbnail=thumbnail)
