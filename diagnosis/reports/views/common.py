"""What the pages share."""

from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils.http import content_disposition_header

from annotation.jobs.progress import job_progress
from diagnosis.reports.digesting import StillCounting
from diagnosis.reports.exhibits import Exhibit
from diagnosis.reports.frames import Frame
from diagnosis.runs.models import Run
from diagnosis.runs.statuses import visible_runs


def run_or_404(run_id: int) -> Run:
    return get_object_or_404(visible_runs().select_related("relabelling"), pk=run_id)


def counted(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """After a large change, answer at once with a page that waits, instead of counting for seconds."""

    @wraps(view)
    def patient(request: HttpRequest, **arguments: Any) -> HttpResponse:
        try:
            return view(request, **arguments)
        except StillCounting as waiting:
            response = render(request, "reports/counting.html", {"waiting": waiting}, status=202)
            # Each visit counts a little, unless a worker is about to count it all.
            relabelling = waiting.run.relabelling
            response["Refresh"] = int(bool(relabelling and relabelling.active))
            return response

    return patient


def in_a_hurry(request: HttpRequest) -> bool:
    """A file has no page to wait on."""
    return request.method == "GET" and "download" not in request.GET


def download(request: HttpRequest, exhibits: Iterable[Exhibit | None], prefix: str) -> HttpResponse:
    """Answer `?download=NAME.svg`, `.csv` or `.tex` on the page that shows the exhibit."""
    name, _, form = request.GET["download"].rpartition(".")
    exhibit = next((each for each in exhibits if each and each.name == name and each.rows), None)
    if exhibit and form == "svg" and exhibit.chart:
        content, media_type = exhibit.chart, "image/svg+xml"
    elif exhibit and form == "csv":
        content, media_type = "".join(exhibit.as_csv()), "text/csv"
    elif exhibit and form == "tex":
        content, media_type = "".join(exhibit.as_latex()), "application/x-tex"
    else:
        raise Http404
    return attachment(content, media_type, f"{prefix}-{name}.{form}")


def attachment(content: str, media_type: str, name: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(content, content_type=f"{media_type}; charset=utf-8", headers=headers)


def run_context(frame: Frame, tab: str) -> dict[str, Any]:
    """For the head that all of a run's pages have."""
    run = frame.run
    return {
        "run": run,
        "tab": tab,
        "jobs": [(job, job_progress(job)) for job in (run.job, run.relabelling) if job and job.active],
        "size": frame.size,
        "failed": int(frame.failed.sum()),
        "stale": int((frame.stale & frame.finished).sum()),
        "outdated": int(frame.outdated.sum()),
        "unfinished": int(frame.pending.sum()),
    }


def refusal(request: HttpRequest, error: ValueError) -> HttpResponse:
    """For an address whose query makes no sense."""
    return render(request, "reports/refusal.html", {"error": error}, status=400)
