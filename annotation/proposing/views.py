from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotation.accounts.access import admin_required, signed_in_user
from annotation.datasets.models import Dataset
from annotation.jobs.control import cancel_job
from annotation.jobs.progress import job_progress
from annotation.proposing.forms import ProposeForm
from annotation.proposing.launching import CannotPropose, failures, samples_to_propose, start_proposing
from annotation.proposing.models import Proposing


def propose(request: HttpRequest, dataset_id: int) -> HttpResponse:
    """Admins start the proposer; everyone can follow it."""
    dataset = get_object_or_404(Dataset, pk=dataset_id)
    form = ProposeForm(request.POST if request.method == "POST" else None, initial={"profile": settings.PROFILE})
    if form.is_bound and not signed_in_user(request).is_admin:
        raise PermissionDenied("Only an admin can do this.")
    if form.is_valid():
        try:
            start_proposing(dataset=dataset, **form.cleaned_data)
            return redirect("proposing:propose", dataset.pk)
        except CannotPropose as error:
            form.add_error(None, str(error))
    context = {
        "dataset": dataset,
        "form": form,
        "total": samples_to_propose(dataset, replace=True).count(),
        "lacking": samples_to_propose(dataset, replace=False).count(),
    }
    if latest := dataset.proposings.select_related("job").last():
        progress = job_progress(latest.job)
        latest.refresh_from_db(fields=["samples", "empty"])
        context |= {"latest": latest, "job": latest.job, "progress": progress, "failures": failures(latest)}
    return render(request, "proposing/propose.html", context)


@require_POST
@admin_required
def cancel(request: HttpRequest, proposing_id: int) -> HttpResponse:
    proposing = get_object_or_404(Proposing, pk=proposing_id)
    cancel_job(proposing.job)
    return redirect("proposing:propose", proposing.dataset_id)
