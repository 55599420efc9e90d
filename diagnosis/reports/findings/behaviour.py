"""How the model behaves, and whether that shows in its score."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from diagnosis.method.behaviour import BEHAVIOURS
from diagnosis.reports import intervals
from diagnosis.reports.charts.bars import Bar, histogram, lying_bars, stacked_bars
from diagnosis.reports.charts.canvas import LABEL_COLOURS, Mark, plain
from diagnosis.reports.exhibits import Cell, Exhibit, count_cell, decimal_cell, estimate_cells, share_cell
from diagnosis.reports.frames import NO_CATEGORY, SIMILARITY_BINS, Frame, Link
from diagnosis.reports.wording import counted, decimal, p_value, percent
from diagnosis.runs.summary import NOT_YET, chance_shares_of

KEY = {label: LABEL_COLOURS[label] for label in BEHAVIOURS}
MOST_CATEGORIES = 100
CHARTED_CATEGORIES = 20
STATISTICS = {"spearman": "Spearman's correlation", "mutual_information": "Mutual information (nats)"}


def why_no_labels(frame: Frame) -> str:
    if not frame.labelled.any():
        return "No sample has been labelled yet."
    if not frame.wanted.any():
        return "A label needs SHOULD-KNOWs, and these samples have none. Approve some, and the run relabels itself."
    return "No sample has both SHOULD-KNOWs and REALLY-KNOWs."


def label_marks(counts: Sequence[int], link: Link, **filters: Any) -> list[Mark]:
    """For a stacked bar."""
    marks = []
    for label, count in zip(BEHAVIOURS, counts, strict=True):
        value, low, high = map(percent, intervals.share(count, sum(counts)))
        title = f"{label}: {count:,} of {sum(counts):,}, {value} (95% interval {low} to {high})"
        marks.append(Mark(count, title, link(behaviour=label, **filters), KEY[label], f"{count:,}"))
    return marks


def shares(frame: Frame, link: Link) -> Exhibit:
    thresholds, counts = frame.run.thresholds, frame.label_counts()
    exhibit = Exhibit(
        "behaviours",
        "Behaviour",
        "Aligned: its reasons are the SHOULD-KNOWs. Expanded: they are near them, or go beyond them. Divergent: they "
        "are about other things. Whiskers are 95% intervals.",
        ("Behaviour", "Samples", "Share", "95% low", "95% high", "By chance"),
        empty=why_no_labels(frame),
        open_table=True,
    )
    if not sum(counts):
        return exhibit
    bars, rows, chance = [], [], chance_shares_of(frame.run) or {}
    for mark, label in zip(label_marks(counts, link), BEHAVIOURS, strict=True):
        by_chance = chance.get(label)
        found = intervals.share(mark.value, sum(counts))
        bars.append(Bar(label, mark._replace(value=found.value, text=percent(found.value)), found.interval, by_chance))
        rows.append([Cell(label), count_cell(mark.value, mark.link), *estimate_cells(found), share_cell(by_chance)])
    exhibit.rows, exhibit.chart = rows, lying_bars(bars, span=(0, 1), write=percent)
    exhibit.remark = "A diamond is the share by chance: against other samples' SHOULD-KNOWs. " if chance else ""
    exhibit.remark += f"Thresholds: {thresholds.divergent:g} and {thresholds.aligned:g}."
    return exhibit


def by_category(frame: Frame, link: Link) -> Exhibit:
    """By the kind of question, where the dataset has no categories."""
    names, codes, parameter = *frame.categories, "category"
    if names == [NO_CATEGORY]:
        kinds, codes = np.unique(frame.kinds, return_inverse=True)
        names, parameter = kinds.tolist(), "kind"
    table = np.zeros((len(names), len(BEHAVIOURS) + 1), int)
    np.add.at(table, (codes, frame.labels), 1)
    groups = [(name, counts) for name, counts in zip(names, table[:, :-1].tolist(), strict=True) if sum(counts)]
    groups.sort(key=lambda group: (-sum(group[1]), group[0]))
    shown = [(name, counts, {parameter: name}) for name, counts in groups[:MOST_CATEGORIES]]
    exhibit = Exhibit(
        "categories",
        f"Behaviour by {'category' if parameter == 'category' else 'kind of question'}",
        "The number of samples with each label. The table has the shares, with their 95% intervals.",
        (parameter.capitalize(), "Behaviour", "Samples", "Share", "95% low", "95% high"),
        [
            [
                *(Cell(name), Cell(label), count_cell(count, link(behaviour=label, **filters))),
                *estimate_cells(intervals.share(count, sum(counts))),
            ]
            for name, counts, filters in shown
            for label, count in zip(BEHAVIOURS, counts, strict=True)
        ],
        empty=why_no_labels(frame),
    )
    if shown:
        bars = [(name, label_marks(counts, link, **filters)) for name, counts, filters in shown[:CHARTED_CATEGORIES]]
        exhibit.chart = stacked_bars(bars, key=KEY)
    if len(groups) > CHARTED_CATEGORIES:
        exhibit.remark = f"The {CHARTED_CATEGORIES} largest of {len(groups):,}; the table has {len(shown)}."
    return exhibit


def similarities(frame: Frame, link: Link) -> Exhibit:
    exhibit = Exhibit(
        "similarities",
        "Similarity to the SHOULD-KNOWs",
        "Samples by the mean cosine of their matched pairs: 1 for the same words, near 0 for unrelated ones.",
        ("From", "To", *map(str.capitalize, BEHAVIOURS)),
        empty=why_no_labels(frame),
    )
    if not sum(frame.label_counts()):
        return exhibit
    bins, columns, rows = frame.similarity_bins, [], []
    for number in range(SIMILARITY_BINS):
        low, high = number / SIMILARITY_BINS, (number + 1) / SIMILARITY_BINS
        marks = [
            Mark(count, f"{low:g} to {high:g}: {count:,} {label}", link(similarity=low, behaviour=label), KEY[label])
            for label, count in zip(BEHAVIOURS, frame.label_counts(bins == number), strict=True)
        ]
        columns.append(marks)
        rows.append([decimal_cell(low), decimal_cell(high), *(count_cell(mark.value, mark.link) for mark in marks)])
    exhibit.rows, exhibit.chart = rows, histogram(columns, span=(0, 1), title="Similarity", key=KEY)
    return exhibit


def scores(frame: Frame, link: Link) -> Exhibit:
    bars, rows = [], []
    for measure, scored in frame.measures.items():
        for label in BEHAVIOURS:
            if count := len(values := frame.score[scored & frame.label(label)]):
                found, address = intervals.mean_score(values, measure), link(behaviour=label, measure=measure)
                text = f"{decimal(found.value)} ({count:,})"
                mark = Mark(found.value, f"{measure} of {counted(count, f'{label} sample')}", address, KEY[label], text)
                bars.append(Bar(f"{measure}, {label}" if len(frame.measures) > 1 else label, mark, found.interval))
                rows.append([Cell(measure), Cell(label), count_cell(count, address), *map(decimal_cell, found)])
    lowest = min([0, *(bar.interval[0] for bar in bars if bar.interval and bar.interval[0] < 0)])
    meanings = {
        "Accuracy": "Accuracy is the share of right answers.",
        "BERTScore": "BERTScore is how near an open answer comes to its reference.",
    }
    return Exhibit(
        "scores",
        "Score by behaviour",
        f"{' '.join(map(meanings.__getitem__, frame.measures))} In brackets, the number of samples.",
        ("Measure", "Behaviour", "Samples", "Mean", "95% low", "95% high"),
        rows,
        lying_bars(bars, span=(lowest, 1), write=plain) if bars else "",
        empty="No labelled sample has a reference answer." if sum(frame.label_counts()) else why_no_labels(frame),
    )


def dependence(frame: Frame, link: Link) -> Exhibit:
    found: dict[str, Mapping[str, Any]] = {
        title: frame.run.statistics.get(name, NOT_YET) for name, title in STATISTICS.items()
    }
    mixed = " Accuracy and BERTScore are pooled here, so the kind of question alone may link the two."
    return Exhibit(
        "dependence",
        "Do the right reasons bring the right answers?",
        "Spearman's correlation is positive when samples with a higher similarity score higher. Mutual information "
        "catches a link of any shape, and is 0 without one. p is how often shuffled scores show as strong a link.",
        ("Statistic", "Value", "95% low", "95% high", "p"),
        [
            [
                Cell(title),
                *(decimal_cell(each.get(part)) for part in ("value", "low", "high")),
                Cell(p_value(each["p_value"]), each["p_value"]),
            ]
            for title, each in found.items()
            if each["value"] is not None
        ],
        empty=f"Correlation and mutual information cannot be given. {next(iter(found.values())).get('reason')}",
        remark=f"Over {counted(int((~np.isnan(frame.score + frame.similarity)).sum()), 'sample')}."
        + (mixed if len(frame.measures) > 1 else ""),
    )
