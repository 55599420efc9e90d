"""A run's report as one HTML file. It holds no participant's identity, and none of the team's names, tags or notes."""

from base64 import b64encode
from dataclasses import asdict
from io import BytesIO
from pathlib import Path

import numpy as np
from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from annotation.datasets.images import load_pixels
from diagnosis.reports import thresholds
from diagnosis.reports.exhibits import Cell, Exhibit, decimal_cell
from diagnosis.reports.explanations import explanations_of
from diagnosis.reports.findings.headlines import figures, headlines
from diagnosis.reports.findings.sections import sections
from diagnosis.reports.frames import Frame, no_link
from diagnosis.reports.judging import Draw
from diagnosis.reports.listing import worth_a_look
from diagnosis.reports.methods import method_paragraphs, settings_of
from diagnosis.reports.previews import LABELS
from diagnosis.reports.selecting import FINDINGS
from diagnosis.runs.models import Run

DETAILED_PER_GROUP = 10
PHOTO_SIDE = 640
LONGEST_ANSWER = 200
_STYLESHEETS = ("vendor/bootstrap/bootstrap.min.css", "css/site.css", "css/reports.css")


def report_html(run: Run) -> str:
    frame = Frame(run)
    rows = np.concatenate(list(worth_a_look(frame, DETAILED_PER_GROUP).values()))
    shown = explanations_of(run, frame.ids[rows].tolist())
    sweeps = [
        *(thresholds.sensitivity(frame, no_link, run.thresholds, name) for name in thresholds.NAMES),
        *thresholds.detector_sweeps(frame, no_link),
    ]
    wide = [thresholds.maps(frame, no_link, run.thresholds), Draw(frame).error_rates(run.thresholds)]
    context = {
        "offline": True,
        "run": run,
        "styles": SafeString("\n".join(Path(str(finders.find(name))).read_text("utf-8") for name in _STYLESHEETS)),
        "figures": list(figures(frame, no_link)),
        "headlines": headlines(frame, no_link),
        "sections": sections(frame, no_link),
        "sweeps": [each for each in sweeps if each.rows],
        "wide": [each for each in wide if each.rows],
        "paragraphs": method_paragraphs(frame),
        "settings": settings_of(run),
        "prompts": None if run.options.foreign else asdict(run.options.prompts),
        "samples": [(each, _photo(each.sample.image_id)) for each in shown],
        "everything": _all_samples(frame, {each.result.pk for each in shown}),
    }
    return render_to_string("reports/report.html", context)


def _photo(digest: str) -> str:
    pixels, buffer = load_pixels(digest), BytesIO()
    pixels.thumbnail((PHOTO_SIDE, PHOTO_SIDE))
    pixels.save(buffer, "JPEG", quality=80)
    return f"data:image/jpeg;base64,{b64encode(buffer.getvalue()).decode()}"


def _all_samples(frame: Frame, detailed: set[int]) -> Exhibit:
    results = frame.run.results.values_list("pk", "sample__key", "sample__question", "answer")
    titles, masks = zip(*(FINDINGS[name] for name in ("wrong-reasons", "right-reasons")), strict=True)
    findings = np.select([mask(frame) for mask in masks], titles, "").tolist()
    return Exhibit(
        "samples",
        "Every sample",
        "Those with a link are shown in full below.",
        ("Id", "Question", "Answer", "Score", "Similarity", "Behaviour", "Finding"),
        [
            [
                Cell(key, link=f"#result-{pk}" if pk in detailed else ""),
                Cell(question),
                Cell(Truncator(answer or "").chars(LONGEST_ANSWER)),
                *map(decimal_cell, (frame.score[row], frame.similarity[row])),
                Cell(label := "failed" if frame.failed[row] else LABELS[frame.labels[row]], tag=label),
                Cell(findings[row]),
            ]
            for row, (pk, key, question, answer) in enumerate(results)
        ],
    )
