"""What the run collected, and what it could not."""

import numpy as np

from diagnosis.reports.charts.bars import Bar, histogram, lying_bars
from diagnosis.reports.charts.canvas import ACCENT, NEUTRAL, WARM, Mark, plain
from diagnosis.reports.exhibits import MISSING, Cell, Exhibit, count_cell, share_cell
from diagnosis.reports.facts import NO_THING, NOT_FOUND, Kind
from diagnosis.reports.findings.concepts import why_no_effects
from diagnosis.reports.frames import Frame, Link
from diagnosis.reports.wording import ROUTES, counted, listed, percent
from diagnosis.runs.models import UNREADABLE

MOST_COUNTED = 20
MOST_REASONS = 30
COUNT_COLUMNS = ("Samples with RKs", "Share", "RKs", "Median", "Q1", "Q3")
SOURCES = {"free-form": "from its own list", "sentence": "sentence by sentence", "recorded": "as recorded"}


def count_cells(counts: np.ndarray) -> list[Cell]:
    """For COUNT_COLUMNS, from each labelled sample's number of RKs. The quartiles are of those that have any."""
    some = counts[counts > 0]
    quartiles = [Cell(plain(each), each) for each in np.percentile(some, [50, 25, 75]).tolist()] if len(some) else []
    share = share_cell(len(some) / len(counts) if len(counts) else None)
    return [count_cell(len(some)), share, count_cell(int(some.sum())), *(quartiles or [MISSING] * 3)]


def really_knows(frame: Frame, link: Link) -> Exhibit:
    exhibit = Exhibit(
        "really-knows",
        "Reasons per sample",
        "Samples by the number of REALLY-KNOWs (RKs) that the model gave. Half of those with any lie from Q1 to Q3.",
        COUNT_COLUMNS,
        empty="No sample has been labelled yet.",
        open_table=True,
    )
    if not len(counts := frame.said[frame.labelled].astype(int)):
        return exhibit
    marks = [
        Mark(
            samples,
            f"{number}{' or more' * last}: {counted(samples, 'sample')}",
            link(**{"least_really_knows" if last else "really_knows": number}),
            ACCENT if number else NEUTRAL,
        )
        for number, samples in enumerate(np.bincount(np.minimum(counts, MOST_COUNTED), minlength=6).tolist())
        for last in [number == MOST_COUNTED]
    ]
    title = "REALLY-KNOWs" + (f" (the last bar is {MOST_COUNTED} or more)" if counts.max() > MOST_COUNTED else "")
    exhibit.chart = histogram([[mark] for mark in marks], span=(-0.5, len(marks) - 0.5), title=title)
    exhibit.rows = [count_cells(counts)]
    if sources := [f"{times:,} {SOURCES.get(name, name)}" for name, (_, times) in frame.tally(Kind.SOURCE).items()]:
        exhibit.remark = f"Obtained: {listed(sources[:MOST_REASONS])}."
    return exhibit


def routes(frame: Frame, link: Link) -> Exhibit:
    tally = dict(list(frame.tally(Kind.ROUTE).items())[:MOST_REASONS])
    total, bars, rows = sum(times for _, times in tally.values()), [], []
    for route in dict.fromkeys(name for name in (*ROUTES, *tally) if name in tally):
        (samples, times), title, address = tally[route], ROUTES.get(route, route), link(route=route)
        tip = f"{counted(times, 'concept')} in {counted(samples, 'sample')}"
        colour = {NOT_FOUND: WARM, NO_THING: NEUTRAL}.get(route, ACCENT)
        bars.append(Bar(title, Mark(times, tip, address, colour, f"{times:,} ({percent(times / total)})")))
        rows.append([Cell(title), count_cell(times), share_cell(times / total), count_cell(samples, address)])
    no_boxes = frame.run.options.recorded and not frame.run.options.labels_only
    return Exhibit(
        "routes",
        "How concepts were located",
        "A concept takes the box of the SHOULD-KNOW with its label; else the detector's; else that of the nearest "
        "SHOULD-KNOW in meaning. What is not found, or is not a thing (“white”), cannot be hidden.",
        ("Route", "Concepts", "Share", "Samples"),
        rows,
        lying_bars(bars) if bars else "",
        empty="The recording has no boxes." if no_boxes else why_no_effects(frame),
    )


def gaps(frame: Frame, link: Link) -> Exhibit:
    failures = sorted(((reason, int(mask.sum())) for reason, mask in frame.failures.items()), key=lambda each: -each[1])
    unreadable = {word: samples for word, (samples, _) in frame.tally(Kind.UNREADABLE).items()}
    waiting = "The run has not reached them." if frame.run.queued_job.active else "The run stopped before them."
    found = [
        *(("Failed", reason, count, link(failed=reason)) for reason, count in failures[:MOST_REASONS]),
        ("Failed", "Other reasons.", sum(count for _, count in failures[MOST_REASONS:]), link(finding="failed")),
        ("Not finished", waiting, frame.pending.sum(), link(finding="pending")),
        ("No answer", UNREADABLE, unreadable.get("answer", 0), link(finding="unreadable")),
        *(
            (what, reason, count, link(**{kind.name.lower(): reason}))
            for what, kind in (("No label", Kind.UNLABELLED), ("No effects", Kind.WITHOUT_EFFECTS))
            for reason, (count, _) in frame.tally(kind).items()
        ),
        (
            "Doubtful effects",
            "Some occluded answers could not be read, and count as changed.",
            unreadable.get("occluded", 0),
            link(finding="unreadable-occluded"),
        ),
        (
            "Doubtful effects",
            "The answer also changed when an area with no concept was hidden.",
            (frame.fragile == 1).sum(),
            link(finding="fragile"),
        ),
        ("Stale effects", "The SHOULD-KNOWs have changed since.", frame.stale.sum(), link(finding="stale")),
    ]
    return Exhibit(
        "gaps",
        "What is missing, and why",
        "Nothing is guessed in place of these. A sample can be in more than one row.",
        ("What", "Why", "Samples"),
        [[Cell(what), Cell(why), count_cell(count, address)] for what, why, count, address in found if count],
        empty="Nothing failed, and nothing is missing.",
    )
