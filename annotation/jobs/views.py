from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from annotation.jobs.models import Job
from annotation.jobs.progress import job_progress


def progress(request: HttpRequest, job_id: int) -> HttpResponse:
    """The fragment that pages poll."""
    job = get_object_or_404(Job, pk=job_id)
    return render(request, "jobs/_progress.html", {"job": job, "progress": job_progress(job)})
