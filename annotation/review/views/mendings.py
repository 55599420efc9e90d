"""Mending labels, and undoing that."""

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from annotation.accounts.access import signed_in_user
from annotation.datasets.models import Dataset
from annotation.review import mending
from annotation.review.forms import MendingForm
from annotation.review.models import Mending

MENDINGS_PER_PAGE = 50


def mendings(request: HttpRequest, dataset_id: int) -> HttpResponse:
    dataset = get_object_or_404(Dataset, pk=dataset_id)
    form = MendingForm(request.POST or None)
    if form.is_valid():
        try:
            count = mending.mend_label(dataset=dataset, reviewer=signed_in_user(request), **form.cleaned_data)
        except ValidationError as error:
            form.add_error(None, error)
        else:
            messages.success(request, f"Mended the label in {count:,} sample{'s' * (count != 1)}.")
            back = request.POST.get("next", "")
            return redirect(back if back[:1] == "/" and url_has_allowed_host_and_scheme(back, None) else request.path)
    page = Paginator(dataset.mendings.select_related("reviewer").reverse(), MENDINGS_PER_PAGE)
    context = {"dataset": dataset, "form": form, "page": page.get_page(request.GET.get("page"))}
    return render(request, "review/mendings.html", context)


@require_POST
def undo_mending(request: HttpRequest, mending_id: int) -> HttpResponse:
    undone = get_object_or_404(Mending, pk=mending_id)
    mending.undo_mending(mending=undone, reviewer=signed_in_user(request))
    return redirect("review:mendings", undone.dataset_id)
