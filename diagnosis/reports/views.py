from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from annotation.jobs.progress import job_progress
from diagnosis.runs.statuses import visible_runs


def run_page(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(visible_runs(), pk=run_id)
    return render(request, "reports/run.html", {"run": run, "job": run.job, "progress": job_progress(run.queued_job)})
