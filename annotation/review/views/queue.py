"""The review queue."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache

from annotation.accounts.access import signed_in_user
from annotation.datasets.models import Dataset
from annotation.graphs.models import SampleGraph
from annotation.review import deciding
from annotation.review.forms import QueueForm
from annotation.review.models import Review

REVIEWS_PER_PAGE = 50


def queue(request: HttpRequest) -> HttpResponse:
    filters = QueueForm(request.GET)
    reviews = deciding.reviews_of(filters.value("dataset"))
    counts = dict(reviews.order_by().values_list("status").annotate(Count("pk")))
    status = filters.value("status") or next((each for each in Review.Status.values if each in counts), "pending")
    shown = reviews.filter(status=status).select_related("sample__dataset", "approved_by")
    unapproved = SampleGraph.objects.filter(approved_at=None, sample__screened_out=False).order_by("sample__dataset")
    context = {
        "page": Paginator(shown, REVIEWS_PER_PAGE).get_page(request.GET.get("page")),
        "status": status,
        "tabs": [(value, title, counts.get(value, 0)) for value, title in Review.Status.choices],
        "pending": counts.get(Review.Status.PENDING, 0),
        "dataset_id": filters.value("dataset"),
        "datasets": Dataset.objects.filter(studies__isnull=False).distinct(),
        "unapproved_graphs": unapproved.values_list("sample__dataset", "sample__dataset__name").annotate(Count("pk")),
    }
    return render(request, "review/queue.html", context)


@never_cache
def next_sample(request: HttpRequest) -> HttpResponse:
    filters = QueueForm(request.GET)
    dataset_id, after = filters.value("dataset"), Review.objects.filter(pk=filters.value("after")).first()
    scope = f"?dataset={dataset_id}" if dataset_id else ""
    if review := deciding.claim_next(reviewer=signed_in_user(request), dataset_id=dataset_id, after=after):
        return redirect(f"{review.get_absolute_url()}{scope}")
    if deciding.reviews_of(dataset_id).filter(status=Review.Status.PENDING).exists():
        messages.info(request, "The samples that are left are ones that you skipped, or that others are reviewing.")
    else:
        messages.success(request, "Nothing is left to review.")
    return redirect(f"{reverse('review:queue')}{scope}")
