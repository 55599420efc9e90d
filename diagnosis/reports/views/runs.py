from dataclasses import asdict
from itertools import chain, islice

import numpy as np
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from diagnosis.reports.findings.headlines import figures, headlines
from diagnosis.reports.findings.sections import sections
from diagnosis.reports.frames import Frame, no_link
from diagnosis.reports.listing import lines_of, worth_a_look
from diagnosis.reports.methods import method_paragraphs, settings_of
from diagnosis.reports.offline import report_html
from diagnosis.reports.selecting import sample_links
from diagnosis.reports.views.common import attachment, counted, download, in_a_hurry, run_context, run_or_404

SAMPLES_PER_GROUP = 3


@counted
def run_page(request: HttpRequest, run_id: int) -> HttpResponse:
    frame = Frame(run := run_or_404(run_id), hurried=in_a_hurry(request))
    if "download" in request.GET:
        return download(request, chain(*sections(frame, no_link).values()), f"run-{run.pk}")
    link, groups = sample_links(run), worth_a_look(frame, SAMPLES_PER_GROUP)
    lines = iter(lines_of(frame, np.concatenate(list(groups.values()))))
    context = {
        "figures": list(figures(frame, link)),
        "headlines": headlines(frame, link),
        "sections": sections(frame, link) if frame.labelled.any() or frame.failures else {},
        "looks": {name.replace("-", "_"): list(islice(lines, len(rows))) for name, rows in groups.items()},
        "wrong_reasons": int(frame.right_for_wrong_reasons.sum()),
        "right_reasons": int(frame.wrong_for_right_reasons.sum()),
        "graded": "Accuracy" in frame.measures and (any(frame.label_counts()) or (frame.blind >= 0).any()),
    }
    return render(request, "reports/run.html", run_context(frame, "findings") | context)


@counted
def method_page(request: HttpRequest, run_id: int) -> HttpResponse:
    frame = Frame(run := run_or_404(run_id), arrays=["effects"], hurried=in_a_hurry(request))
    if "download" in request.GET:
        return download(request, [settings_of(run)], f"run-{run.pk}")
    context = {
        "paragraphs": method_paragraphs(frame),
        "settings": settings_of(run),
        "prompts": None if run.options.foreign else asdict(run.options.prompts),
    }
    return render(request, "reports/method.html", run_context(frame, "method") | context)


def report_file(request: HttpRequest, run_id: int) -> HttpResponse:
    return attachment(report_html(run_or_404(run_id)), "text/html", f"run-{run_id}.html")
