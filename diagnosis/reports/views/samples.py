from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotation.accounts.access import signed_in_user
from diagnosis.reports.explanations import explanations_of
from diagnosis.reports.frames import Frame
from diagnosis.reports.listing import lines_of
from diagnosis.reports.noting import NotingForm, tags_of
from diagnosis.reports.previews import LABELS
from diagnosis.reports.selecting import FINDINGS, SORTS, Selection
from diagnosis.reports.views.common import counted, download, in_a_hurry, refusal, run_context, run_or_404

SAMPLES_PER_PAGE = 40
IMAGES_PER_PAGE = 200
MOST_OPTIONS = 200


@counted
def sample_list(request: HttpRequest, run_id: int) -> HttpResponse:
    frame = Frame(run := run_or_404(run_id), hurried=in_a_hurry(request))
    try:
        selection = Selection(frame, request.GET)
    except ValueError as error:
        return refusal(request, error)
    page = Paginator(selection.rows.tolist(), SAMPLES_PER_PAGE).get_page(request.GET.get("page"))
    categories, chosen = sorted(frame.categories[0]), selection.parameters
    menus = {
        "behaviour": ("Any behaviour", {label: label.capitalize() for label in LABELS}),
        "finding": ("Any finding", {name: title for name, (title, _) in FINDINGS.items()}),
        "category": ("Any category", {name: name for name in categories[:MOST_OPTIONS] if len(categories) > 1}),
        "tag": ("Any tag", {name: name for name in tags_of(run)}),
        "sort": (SORTS[""][0], {name: title for name, (title, _) in SORTS.items() if name}),
    }
    # A filter that no menu can show is carried along unseen.
    menus = {name: menu for name, menu in menus.items() if menu[1] and chosen.get(name, "") in {"", *menu[1]}}
    context = {
        "selection": selection,
        "query": selection.query,
        "page": page,
        "lines": lines_of(frame, list(page)),
        "menus": [(name, *menu, chosen.get(name)) for name, menu in menus.items()],
        "carried": {name: str(value) for name, value in chosen.items() if name not in {"q", *menus}},
    }
    return render(request, "reports/samples.html", run_context(frame, "samples") | context)


@counted
def sample_page(request: HttpRequest, run_id: int, result_id: int) -> HttpResponse:
    run = run_or_404(run_id)
    if not run.results.filter(pk=result_id).exists():
        raise Http404
    [shown], form = explanations_of(run, [result_id]), NotingForm(request.POST or None)
    if form.is_valid():
        form.save(shown.result, signed_in_user(request))
        return redirect(f"{request.get_full_path()}#notes")
    if "download" in request.GET:
        return download(request, [shown.reasons, shown.effects, shown.noun_map], f"run-{run.pk}-result-{result_id}")
    try:
        selection = Selection(Frame(run, hurried=in_a_hurry(request)), request.GET)
    except ValueError as error:
        return refusal(request, error)
    context = {
        "run": run,
        "shown": shown,
        "page": Paginator(shown.experiment.trials, IMAGES_PER_PAGE).get_page(request.GET.get("page")),
        "selection": selection,
        "query": selection.query,
        **dict(zip(("previous", "next", "place"), selection.around(result_id), strict=True)),
        "form": form,
        "notes": shown.result.notes.select_related("author"),
        "known_tags": tags_of(run),
    }
    return render(request, "reports/sample.html", context)
