"""What other thresholds would give: for the labels, and for the detector."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from annotation.graphs.models import ShouldKnow
from diagnosis.method.behaviour import BEHAVIOURS, Thresholds
from diagnosis.method.statements import Statement, statement_of
from diagnosis.reports.charts.canvas import ACCENT, WARM, Mark, tint
from diagnosis.reports.charts.curves import curves
from diagnosis.reports.charts.grids import threshold_maps
from diagnosis.reports.exhibits import Cell, Exhibit, count_cell, decimal_cell, share_cell
from diagnosis.reports.facts import OVERLAPS
from diagnosis.reports.findings.behaviour import KEY, why_no_labels
from diagnosis.reports.frames import Frame, Link
from diagnosis.reports.previews import Preview
from diagnosis.reports.wording import counted, percent
from diagnosis.runs.models import Result

STEPS = 20
PLACES = tuple(step / STEPS for step in range(STEPS + 1))
EXAMPLES = 3
NAMES = {"divergent": "Divergent below", "aligned": "Aligned from"}


def slider_table(frame: Frame, thresholds: Thresholds) -> dict[str, Any]:
    """For each place of a slider, the counts that depend on it alone, so that the page's script holds no rule."""
    places = {*(step / 100 for step in range(101)), thresholds.divergent, thresholds.aligned}
    previews = {"run": frame.preview, "chance": Preview.by_chance(frame.run)}
    table: dict[str, Any] = {
        name: {"total": each.total, "at": {f"{place:g}": each.counts(place, place) for place in places}}
        for name, each in previews.items()
    }
    return {**table, "unchecked": {f"{place:g}": frame.preview.unchecked(place) for place in places}}


def sensitivity(frame: Frame, link: Link, thresholds: Thresholds, name: str) -> Exhibit:
    """The shares as one threshold moves. The other stays put, so that every point is a real set of samples."""
    fixed = {"divergent": thresholds.divergent, "aligned": thresholds.aligned}
    other = next(each for each in fixed if each != name)
    exhibit = Exhibit(
        f"{name}-sensitivity",
        f"Moving the {name} threshold",
        f"Each label's share, with the {other} threshold at {fixed[other]:g}. Where the lines are flat, the exact "
        "choice matters little.",
        (NAMES[name], *map(str.capitalize, BEHAVIOURS)),
        empty=why_no_labels(frame),
    )
    if not frame.preview.total:
        return exhibit
    settings = [{**fixed, name: place} for place in sorted({*PLACES, fixed[name]})]
    settings = [each for each in settings if each["divergent"] <= each["aligned"]]
    marks = [_share_marks(frame, link, **each) for each in settings]
    places = [each[name] for each in settings]
    series = dict(zip(BEHAVIOURS, zip(*marks, strict=True), strict=True))
    exhibit.chart = curves(places, series, title=NAMES[name], chosen=fixed[name], top=1, write=percent)
    exhibit.rows = [[decimal_cell(place), *_share_cells(row)] for place, row in zip(places, marks, strict=True)]
    return exhibit


def maps(frame: Frame, link: Link, thresholds: Thresholds) -> Exhibit:
    exhibit = Exhibit(
        "map",
        "Moving both",
        "Each label's share for every pair of thresholds, from none (white) to all, and the commonest label. The ring "
        "is the present pair.",
        (*NAMES.values(), *map(str.capitalize, BEHAVIOURS)),
        empty=why_no_labels(frame),
    )
    if not frame.preview.total:
        return exhibit
    cells = {
        (column, row): _share_marks(frame, link, divergent=PLACES[row], aligned=PLACES[column])
        for column in range(1, STEPS)
        for row in range(1, column + 1)
    }
    layers = {
        label.capitalize(): {
            place: marks[number]._replace(colour=tint(KEY[label], marks[number].value))
            for place, marks in cells.items()
        }
        for number, label in enumerate(BEHAVIOURS)
    }
    layers["Commonest"] = {place: max(marks, key=lambda mark: mark.value) for place, marks in cells.items()}
    exhibit.chart = threshold_maps(layers, steps=STEPS, chosen=(thresholds.aligned, thresholds.divergent))
    exhibit.rows = [
        [decimal_cell(PLACES[row]), decimal_cell(PLACES[column]), *_share_cells(marks)]
        for (column, row), marks in cells.items()
    ]
    return exhibit


def examples(frame: Frame, link: Link, thresholds: Thresholds, name: str) -> Exhibit:
    pairs, threshold = frame.facts.pairs, getattr(thresholds, name)
    # Many pairs may be the same two statements, which have the same cosine.
    cosines, firsts = np.unique(pairs["cosine"], return_index=True)
    split = int(cosines.searchsorted(threshold))
    chosen = pairs[firsts[max(0, split - EXAMPLES) : split + EXAMPLES][::-1]]
    return Exhibit(
        f"{name}-examples",
        f"Pairs on either side of {threshold:g}",
        f"The matched pairs nearest the {name} threshold. A sample's similarity is the mean of such cosines.",
        ("Side", "SHOULD-KNOW", "REALLY-KNOW", "Cosine"),
        [
            [
                Cell("above" if cosine >= threshold else "below"),
                Cell(str(wanted)),
                Cell(str(said), link=link() and result.get_absolute_url()),
                decimal_cell(cosine, places=3),
            ]
            for result, said, wanted, cosine in worded_pairs(frame, chosen)
        ],
        empty=why_no_labels(frame),
    )


def worded_pairs(frame: Frame, pairs: np.ndarray) -> list[tuple[Result, Statement, Statement, float]]:
    results = Result.objects.only("run", "sample", "really_know").in_bulk(frame.ids[pairs["row"]].tolist())
    rows = ShouldKnow.objects.in_bulk(pairs["should_know"].tolist())
    return [
        (result, result.statements[position], statement_of(row.triplet), cosine)
        for number, position, pk, cosine in pairs.tolist()
        if (row := rows.get(pk)) and (result := results.get(frame.ids[number]))
    ]


def detector_sweeps(frame: Frame, link: Link) -> list[Exhibit]:
    found, profile = frame.facts.detections, frame.run.profile
    scores = Exhibit(
        "detector",
        "Moving the detector's threshold",
        "Of the things without a SHOULD-KNOW's box, those that the detector would find at each score. The others "
        "fall back on the nearest SHOULD-KNOW, or are not found.",
        ("Threshold", "Detected", "Passed on"),
        empty="The run has no stored detections. A run stores them when it locates concepts for its effects.",
    )
    if not (found["best"] >= 0).any():
        return [scores]
    places = sorted({*PLACES[1:], profile.detector_threshold})
    detected = [int((found["best"] >= place).sum()) for place in places]
    series = {
        name: [
            Mark(count, f"At {place:g}: {count:,} {name}", link(**{parameter: place}), colour)
            for place, count in zip(places, counts, strict=True)
        ]
        for name, parameter, colour, counts in (
            ("detected", "detected", ACCENT, detected),
            ("passed on", "undetected", WARM, [len(found) - count for count in detected]),
        )
    }
    scores.chart = curves(places, series, title="Detector's score", chosen=profile.detector_threshold)
    scores.rows = _count_rows(places, *series.values())
    boxes, several = found["boxes"].sum(axis=0).tolist(), (found["boxes"] > 1).sum(axis=0).tolist()
    series = {
        name: [
            Mark(count, f"At {place:g}: {count:,} {name}", link(**filters), colour)
            for place, count in zip(OVERLAPS, counts, strict=True)
            for filters in [{"overlap": place} if colour == WARM else {"detected": profile.detector_threshold}]
        ]
        for name, colour, counts in (("boxes", ACCENT, boxes), ("concepts with several", WARM, several))
    }
    located = counted(int((found["best"] >= profile.detector_threshold).sum()), "detected concept")
    overlaps = Exhibit(
        "overlap",
        "Moving the detector's overlap",
        "Of two boxes of one concept that overlap by more than this, the weaker is dropped. Too low loses instances; "
        "too high keeps repeats.",
        ("Overlap", "Boxes", "Concepts with several"),
        _count_rows(OVERLAPS, *series.values()),
        curves(OVERLAPS, series, title="Overlap (intersection over union)", chosen=profile.detector_overlap),
        remark=f"For the {located} at a score of {profile.detector_threshold:g}.",
    )
    return [scores, overlaps]


def _count_rows(places: Sequence[float], *series: Sequence[Mark]) -> list[list[Cell]]:
    return [
        [decimal_cell(place), *(count_cell(mark.value, mark.link) for mark in marks)]
        for place, *marks in zip(places, *series, strict=True)
    ]


def _share_marks(frame: Frame, link: Link, *, divergent: float, aligned: float) -> list[Mark]:
    total = frame.preview.total
    return [
        Mark(
            count / total,
            f"At {divergent:g} and {aligned:g}: {count:,} {label} ({percent(count / total)})",
            link(behaviour=label, divergent=divergent, aligned=aligned),
            KEY[label],
        )
        for label, count in zip(BEHAVIOURS, frame.preview.counts(divergent, aligned), strict=True)
    ]


def _share_cells(marks: Sequence[Mark]) -> list[Cell]:
    return [share_cell(mark.value)._replace(link=mark.link) for mark in marks]
