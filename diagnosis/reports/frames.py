"""A run as columns, with a row for each sample. Charts count on these, and lists select by the same masks."""

from collections.abc import Callable, Collection
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import Case, When

from annotation.datasets.models import Sample
from diagnosis.method.behaviour import ALIGNED, BEHAVIOURS, DIVERGENT
from diagnosis.reports.digesting import STATE, current_facts, rows_of
from diagnosis.reports.facts import TYPES, UNKNOWN, UNUSED, USED, Facts, Kind
from diagnosis.reports.previews import LABELS, Preview
from diagnosis.runs.models import Run
from diagnosis.runs.statuses import failed_steps

RIGHT_FROM = 0.5
"""A closed answer is right from this score. An open one is neither right nor wrong."""
NO_CATEGORY = "(none)"
SIMILARITY_BINS = 20
EFFECT_BINS = tuple(number / 10 for number in range(-10, 11))

Link = Callable[..., str]
"""Gives the address of the samples that pass some filters, or "" in a file that stands alone."""

_FIGURES = ("similarity", "score", "really_know_count", "should_know_count", "contradicted", "blind", "fragile")


def no_link(**filters: Any) -> str:
    return ""


class Frame:
    """Missing numbers are NaN. Methods and properties that pick samples return a mask."""

    def __init__(self, run: Run, *, arrays: Collection[str] = tuple(TYPES), hurried: bool = False) -> None:
        """A page that needs only some of the facts' `arrays` is quicker for saying so. See `current_facts`."""
        self.run, self._arrays, self._hurried = run, arrays, hurried
        label = Case(*(When(behaviour=name, then=LABELS.index(name)) for name in BEHAVIOURS), default=len(BEHAVIOURS))
        fields = (*STATE, *_FIGURES, "sample", label)
        table = np.array(rows_of(run.results.all(), *fields), float).reshape(-1, len(fields))
        self._state, self.size = table[:, : len(STATE)].astype(np.int64), len(table)
        state = dict(zip(STATE, self._state.T.copy(), strict=True))
        self.ids, self.finished, self.labelled = state["id"], state["finished"] == 1, state["labelled"] == 1
        self.stale, self.outdated = state["effects_stale"] == 1, state["label_outdated"] == 1
        figures = table[:, len(STATE) : -2].T.copy()
        self.similarity, self.score, self.said, self.wanted, self.contradicted, self.blind, self.fragile = figures
        self.sample_ids, self.labels = table[:, -2:].T.astype(np.int64)
        self._tallies: dict[Kind, dict[str, tuple[int, int]]] = {}

    @cached_property
    def facts(self) -> Facts:
        return current_facts(self.run, self._state, self._arrays, hurried=self._hurried)

    @cached_property
    def preview(self) -> Preview:
        return Preview(self.similarity, self.said > self.wanted, self.contradicted, protocol=self.run.options.protocol)

    @cached_property
    def _samples(self) -> list[tuple[Any, ...]]:
        return rows_of(self.run.results.all(), "sample__kind", "sample__category")

    @cached_property
    def kinds(self) -> np.ndarray:
        return np.array([kind for kind, _ in self._samples], object)

    @cached_property
    def categories(self) -> tuple[list[str], np.ndarray]:
        """Their names, and each sample's position among them."""
        codes: dict[str, int] = {}
        found = np.array([codes.setdefault(name or NO_CATEGORY, len(codes)) for _, name in self._samples], int)
        return list(codes), found

    @cached_property
    def failures(self) -> dict[str, np.ndarray]:
        """By reason."""
        items: dict[str, list[int]] = {}
        for reason, item in failed_steps(self.run.queued_job).values_list("reason", "item"):
            items.setdefault(reason, []).append(item)
        return {reason: self.among(self.ids.searchsorted(ids)) for reason, ids in items.items()}

    @cached_property
    def failed(self) -> np.ndarray:
        return np.logical_or.reduce([np.zeros(self.size, bool), *self.failures.values()])

    @property
    def pending(self) -> np.ndarray:
        return ~self.finished & ~self.failed

    def among(self, rows: np.ndarray) -> np.ndarray:
        mask = np.zeros(self.size, bool)
        mask[rows] = True
        return mask

    def label(self, label: str) -> np.ndarray:
        return self.labels == LABELS.index(label)

    def label_counts(self, among: np.ndarray | slice = slice(None)) -> list[int]:
        """In the order of BEHAVIOURS."""
        return np.bincount(self.labels[among], minlength=len(LABELS))[:-1].tolist()

    # Right and wrong

    @cached_property
    def closed(self) -> np.ndarray:
        return self.kinds != Sample.Kind.OPEN.value

    @property
    def measures(self) -> dict[str, np.ndarray]:
        """The scored samples by their kind of score. The two kinds are never averaged together."""
        scored = ~np.isnan(self.score)
        masks = {"Accuracy": scored & self.closed, "BERTScore": scored & ~self.closed}
        return {name: mask for name, mask in masks.items() if mask.any()}

    @property
    def right(self) -> np.ndarray:
        return self.closed & (self.score >= RIGHT_FROM)

    @property
    def wrong(self) -> np.ndarray:
        return self.closed & (self.score < RIGHT_FROM)

    @cached_property
    def shortcut(self) -> np.ndarray:
        return self.among(self.regions["row"][self.uses["unexpected"]])

    @property
    def wrong_reasons(self) -> np.ndarray:
        return self.label(DIVERGENT) | (self.blind == 1) | self.shortcut

    @property
    def right_for_wrong_reasons(self) -> np.ndarray:
        return self.right & self.wrong_reasons

    @property
    def wrong_for_right_reasons(self) -> np.ndarray:
        return self.wrong & self.label(ALIGNED) & ~self.wrong_reasons

    # Marks

    def marked(self, kind: Kind, word: str | None = None) -> np.ndarray:
        marks = self._marks[kind]
        return self.among(marks["row"] if word is None else marks["row"][marks["word"] == self.code(word)])

    def tally(self, kind: Kind) -> dict[str, tuple[int, int]]:
        """For each word, the samples that have it and how often it occurs. Commonest first."""
        if kind not in self._tallies:
            marks = self._marks[kind]
            samples, times = (np.bincount(marks["word"], each).astype(int).tolist() for each in (None, marks["count"]))
            found = sorted((-count, self.facts.words[code], times[code]) for code, count in enumerate(samples) if count)
            self._tallies[kind] = {word: (-count, often) for count, word, often in found}
        return self._tallies[kind]

    def code(self, word: str) -> int:
        return self._codes.get(word, -1)

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {word: code for code, word in enumerate(self.facts.words)}

    @cached_property
    def _marks(self) -> list[np.ndarray]:
        marks = self.facts.marks
        kinds = marks["kind"].copy()
        return [marks.compress(kinds == kind) for kind in Kind]

    # Effects

    @cached_property
    def regions(self) -> np.ndarray:
        """One effect for each region, under its first name."""
        return self.facts.effects.compress(self.facts.effects["first"])

    @cached_property
    def uses(self) -> dict[str, np.ndarray]:
        """Masks over `regions`. Only a sample with SKs can have an unexpected concept."""
        regions = self.regions
        used, unused = regions["used"] == USED, regions["used"] == UNUSED
        expected, beyond = regions["expected"], ~regions["expected"] & (self.wanted[regions["row"]] > 0)
        return {
            "known": used | unused,
            "used": used,
            "expected": used & expected,
            "ignored": unused & expected,
            "unexpected": used & beyond,
            "claimed": unused & beyond,
            "stated": (used | unused) & regions["stated"],
            "idle": unused & regions["stated"],
            "faithful": used & regions["stated"],
        }

    def using(self, use: str, concept: str = "") -> np.ndarray:
        named = self.regions["word"] == self.code(concept) if concept else True
        return self.among(self.regions["row"][self.uses[use] & named])

    @property
    def strongest_effects(self) -> np.ndarray:
        sizes = np.full(self.size, np.nan)
        np.fmax.at(sizes, self.regions["row"], np.abs(self.regions["effect"]))
        return sizes

    @property
    def similarity_bins(self) -> np.ndarray:
        """-1 without a similarity."""
        bins = np.minimum(np.floor(self.similarity * SIMILARITY_BINS + 1e-9), SIMILARITY_BINS - 1)
        return np.nan_to_num(bins, nan=-1).astype(int)


def telling(effects: np.ndarray) -> np.ndarray:
    """Leave out the concepts that show no effect only because too little of them could be hidden."""
    return effects.compress(~(effects["covered"] & (effects["used"] == UNKNOWN)))


def effect_bins(effects: np.ndarray | float) -> np.ndarray:
    """The position of the nearest of EFFECT_BINS. Halves go away from zero."""
    tenths = np.sign(effects) * np.floor(np.abs(effects) * 10 + 0.5 + 1e-9)
    return np.clip(tenths, -10, 10).astype(int) + 10
