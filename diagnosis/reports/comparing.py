"""Two runs on the same samples. Every difference is the second run less the first."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from django.http import QueryDict

from diagnosis.method.behaviour import BEHAVIOURS
from diagnosis.reports import intervals
from diagnosis.reports.charts.bars import Bar, lying_bars
from diagnosis.reports.charts.canvas import ACCENT, NEUTRAL, WARM, Mark, plain, tint
from diagnosis.reports.charts.grids import joint_plot, named_grid
from diagnosis.reports.exhibits import Cell, Exhibit, count_cell, decimal_cell
from diagnosis.reports.frames import EFFECT_BINS, Frame, Link, effect_bins, telling
from diagnosis.reports.intervals import Estimate
from diagnosis.reports.previews import LABELS, UNLABELLED
from diagnosis.reports.selecting import number_field, one_of, read_query
from diagnosis.reports.wording import counted, decimal, short_name
from diagnosis.runs.models import Run

SHARES = ("Accuracy", *map(str.capitalize, BEHAVIOURS), "Blind")
MEANS = ("BERTScore", "Similarity", "REALLY-KNOWs")


class Difference(NamedTuple):
    measure: str
    samples: int
    first: float
    second: float
    change: Estimate

    @property
    def clear(self) -> bool:
        return self.change.low > 0 or self.change.high < 0


class Pairing:
    """Raises ValueError for runs that cannot be compared."""

    def __init__(self, first: Run, second: Run, *, hurried: bool = False) -> None:
        if first.pk == second.pk:
            raise ValueError("Choose two different runs.")
        self.runs = (first, second)
        self.frames = [Frame(run, arrays=["effects"], hurried=hurried) for run in self.runs]
        samples, *self.rows = np.intersect1d(*(frame.sample_ids for frame in self.frames), return_indices=True)
        self.size = len(samples)
        if not self.size:
            raise ValueError(f"{first} (on {first.dataset}) and run {second.pk} (on {second.dataset}) share no sample.")
        self.names = [f"{run}: {short_name(run.model)}" for run in self.runs]
        self.labels = [frame.labels[rows] for frame, rows in zip(self.frames, self.rows, strict=True)]

    @property
    def both_labelled(self) -> np.ndarray:
        return np.maximum(*self.labels) < LABELS.index(UNLABELLED)

    @property
    def changed(self) -> np.ndarray:
        return self.both_labelled & (self.labels[0] != self.labels[1])

    @cached_property
    def measures(self) -> dict[str, np.ndarray]:
        """For each measure, a row for each run and a column for each shared sample."""
        first, second = map(_measures, self.frames)
        return {name: np.array([first[name][self.rows[0]], second[name][self.rows[1]]]) for name in first}

    @cached_property
    def differences(self) -> list[Difference]:
        found = []
        for name, values in self.measures.items():
            first, second = values[:, ~np.isnan(values).any(axis=0)]
            if len(first):
                within = (-np.inf, np.inf) if name == "REALLY-KNOWs" else (-1, 1)
                apart = second - first
                change = intervals.paired_shares(apart) if name in SHARES else intervals.mean(apart, within=within)
                found.append(Difference(name, len(first), float(first.mean()), float(second.mean()), change))
        return found

    @cached_property
    def effects(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each concept that both runs tested in a sample: that sample's position, and the two effects."""
        first = self.frames[0]
        words = len(first.facts.words)
        sides, keys = [], []
        for frame, rows in zip(self.frames, self.rows, strict=True):
            places = np.full(frame.size, -1)
            places[rows] = np.arange(self.size)
            codes = np.array([first.code(word) for word in frame.facts.words], np.int64)
            effects = telling(frame.facts.effects)
            sides.append(effects := effects.compress((places[effects["row"]] >= 0) & (codes[effects["word"]] >= 0)))
            keys.append(places[effects["row"]] * words + codes[effects["word"]])
        shared, *found = np.intersect1d(keys[0], keys[1], return_indices=True)
        ours, theirs = (side.take(chosen) for side, chosen in zip(sides, found, strict=True))
        samples = shared // max(1, words)
        # Names that share a region in both runs are one point.
        regions = samples << 32 | ours["factor"].astype(np.int64) << 16 | theirs["factor"]
        once = np.unique(regions, return_index=True)[1]
        return samples[once], ours["effect"][once], theirs["effect"][once]

    def select(self, query: QueryDict) -> tuple[np.ndarray, list[str]]:
        """Return the positions of the samples that the query asks for, and its filters in words."""
        fields = {"changed": one_of(["yes"]), "differs": one_of(self.measures)}
        for side in ("first", "second"):
            fields |= {f"{side}_label": one_of(LABELS), f"{side}_effect": number_field(-1)}
        chosen, masks = read_query(query, fields), {}
        if "changed" in chosen:
            masks["the label changed"] = self.changed
        if name := chosen.get("differs"):
            masks[f"they differ in “{name}”"] = np.abs(np.subtract(*self.measures[name])) > 0
        near: dict[str, np.ndarray] = {}
        for number, (side, run) in enumerate(zip(("first", "second"), self.runs, strict=True)):
            if label := chosen.get(f"{side}_label"):
                masks[f"{label} in run {run.pk}"] = self.labels[number] == LABELS.index(label)
            if (size := chosen.get(f"{side}_effect")) is not None:
                near[f"near {size:g} in run {run.pk}"] = effect_bins(self.effects[1 + number]) == effect_bins(size)
        if near:
            samples = self.effects[0][np.logical_and.reduce(list(near.values()))]
            masks[f"a concept's effect is {' and '.join(near)}"] = np.isin(np.arange(self.size), samples)
        return np.flatnonzero(np.logical_and.reduce([np.ones(self.size, bool), *masks.values()])), list(masks)

    def headlines(self) -> Iterator[str]:
        labelled = int(self.both_labelled.sum())
        changes = f"Of the {labelled:,} labelled in both, {int(self.changed.sum()):,} changed label."
        yield f"The runs share {counted(self.size, 'sample')}. {changes if labelled else 'None has a label in both.'}"
        for each in self.differences:
            if each.clear:
                what = each.measure if each.measure in ("Accuracy", *MEANS) else f"The {each.measure.lower()} share"
                what = "The number of REALLY-KNOWs" if what == "REALLY-KNOWs" else what
                way = "higher" if each.change.value > 0 else "lower"
                yield f"{what} is {way} in run {self.runs[1].pk}: {decimal(each.second)} against {decimal(each.first)}."
        if self.differences and not any(each.clear for each in self.differences):
            yield "No difference is clear: every 95% interval includes 0."

    def exhibits(self, link: Link) -> list[Exhibit]:
        return [self._paired_differences(link), self._label_changes(link), self._joint_effects(link)]

    def _label_changes(self, link: Link) -> Exhibit:
        table = np.zeros((len(LABELS), len(LABELS)), int)
        np.add.at(table, tuple(self.labels), 1)
        labels = BEHAVIOURS if self.both_labelled.all() else LABELS
        cells = {
            (column, row): Mark(
                count,
                f"{before} → {after}: {counted(count, 'sample')}",
                link(first_label=before, second_label=after) if count else "",
                tint(NEUTRAL if row == column or not count else ACCENT, (count / table.max()) ** 0.5),
                f"{count:,}",
            )
            for row, before in enumerate(labels)
            for column, after in enumerate(labels)
            for count in [int(table[row, column])]
        }
        places = range(len(labels))
        return Exhibit(
            "labels",
            "Labels that changed",
            "Samples by their label in each run. Those on the grey diagonal kept it.",
            (f"{self.runs[0]} → run {self.runs[1].pk}", *labels),
            [
                [Cell(labels[row]), *(count_cell(cells[n, row].value, cells[n, row].link) for n in places)]
                for row in places
            ],
            named_grid(cells, columns=labels, rows=labels, across=self.names[1], down=str(self.runs[0]), side=100),
        )

    def _paired_differences(self, link: Link) -> Exhibit:
        first, second = self.runs
        bars = [
            Bar(each.measure, _change_mark(each, link), each.change.interval)
            for each in self.differences
            if each.measure != "REALLY-KNOWs"
        ]
        reach = float(
            np.nanmax(np.abs([0.1, *(end for bar in bars for end in (bar.mark.value, *(bar.interval or ())))]))
        )
        return Exhibit(
            "differences",
            "Paired differences",
            f"{second} less run {first.pk}, sample by sample. A difference is coloured when its 95% interval leaves "
            "out 0. Labels and blind answers are shares of the samples.",
            ("Measure", "Samples", str(first), str(second), "Difference", "95% low", "95% high"),
            [
                [
                    Cell(each.measure, link=link(differs=each.measure)),
                    *(count_cell(each.samples), decimal_cell(each.first), decimal_cell(each.second)),
                    *(decimal_cell(number, signed=True, places=3) for number in each.change),
                ]
                for each in self.differences
            ],
            lying_bars(bars, span=(-reach, reach), write=plain) if bars else "",
            empty="No sample has been labelled in both runs yet.",
            open_table=True,
        )

    def _joint_effects(self, link: Link) -> Exhibit:
        _, first, second = self.effects
        exhibit = Exhibit(
            "effects",
            "The same concepts' effects",
            "Each concept that both runs hid in the same sample. On the dashed line they lean on it alike; a larger "
            "disc is more concepts.",
            (f"Effect in run {self.runs[0].pk}", f"Effect in run {self.runs[1].pk}", "Concepts"),
            empty="No concept was tested in both runs. Two audits would share all the SHOULD-KNOW concepts.",
        )
        for run in self.runs:
            if run.options.labels_only:
                exhibit.empty = f"{run} was for labels only, so it has no effects."
        if not len(first):
            return exhibit
        table = np.zeros((len(EFFECT_BINS),) * 2, int)
        np.add.at(table, (effect_bins(first), effect_bins(second)), 1)

        def mark(count: Any, colour: str, **bins: int) -> Mark:
            sizes = {f"{side}_effect": EFFECT_BINS[number] for side, number in bins.items()}
            title = f"Near {' and '.join(map(plain, sizes.values()))}: {counted(int(count), 'concept')}"
            return Mark(int(count), title, link(**sizes), colour)

        cells = {(x, y): mark(table[x, y], ACCENT, first=x, second=y) for x, y in np.argwhere(table).tolist()}
        margins = (
            [mark(count, NEUTRAL, first=number) for number, count in enumerate(table.sum(axis=1))],
            [mark(count, NEUTRAL, second=number) for number, count in enumerate(table.sum(axis=0))],
        )
        exhibit.chart = joint_plot(cells, margins, across=self.names[0], down=self.names[1])
        exhibit.rows = [
            [*(decimal_cell(EFFECT_BINS[number], places=1) for number in place), count_cell(each.value, each.link)]
            for place, each in cells.items()
        ]
        exhibit.remark = f"{counted(len(first), 'concept')}, {decimal(np.abs(second - first).mean())} apart on average."
        if min(np.ptp(first), np.ptp(second)) > 0 and len(first) > 2:
            exhibit.remark += f" Their correlation is {decimal(np.corrcoef(first, second)[0, 1])}."
        return exhibit


def _change_mark(difference: Difference, link: Link) -> Mark:
    value, low, high = (decimal(number, signed=True) for number in difference.change)
    colour = NEUTRAL if not difference.clear else ACCENT if difference.change.value > 0 else WARM
    title = f"{value} (95% interval {low} to {high})"
    return Mark(difference.change.value, title, link(differs=difference.measure), colour, value)


def _measures(frame: Frame) -> dict[str, np.ndarray]:
    unlabelled = frame.label(UNLABELLED)
    return {
        "Accuracy": np.where(frame.closed, frame.score, np.nan),
        "BERTScore": np.where(frame.closed, np.nan, frame.score),
        "Similarity": frame.similarity,
        **{label.capitalize(): np.where(unlabelled, np.nan, frame.label(label)) for label in BEHAVIOURS},
        "Blind": frame.blind,
        "REALLY-KNOWs": np.where(frame.labelled, frame.said, np.nan),
    }
