from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from diagnosis.reports.explanations import explanations_of
from diagnosis.reports.views.common import download, run_or_404

IMAGES_PER_PAGE = 200


def sample_page(request: HttpRequest, run_id: int, result_id: int) -> HttpResponse:
    run = run_or_404(run_id)
    if not (found := explanations_of(run, [result_id])):
        raise Http404
    [shown] = found
    if "download" in request.GET:
        return download(request, [shown.reasons, shown.effects, shown.noun_map], f"run-{run.pk}-result-{result_id}")
    page = Paginator(shown.experiment.trials, IMAGES_PER_PAGE).get_page(request.GET.get("page"))
    return render(request, "reports/sample.html", {"run": run, "shown": shown, "page": page})
