from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotation.jobs.progress import job_progress
from diagnosis.reports.views.common import run_or_404
from diagnosis.runs.exporting import exported_results
from diagnosis.runs.summary import failures_of


def run_page(request: HttpRequest, run_id: int) -> HttpResponse:
    run = run_or_404(run_id)
    jobs = [(job, job_progress(job)) for job in (run.job, run.relabelling) if job and job.active]
    page = Paginator(exported_results(run), 50).get_page(request.GET.get("page"))
    counts = {"failed": sum(failures_of(run).values()), "stale": run.results.filter(effects_stale=True).count()}
    return render(request, "reports/run.html", {"run": run, "jobs": jobs, "page": page, **counts})
