"""Filtering and sorting a run's samples by a page's query string."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import urlencode

import numpy as np
from django import forms
from django.db.models import Q
from django.http import QueryDict
from django.urls import reverse

from annotation.datasets.models import Sample
from annotation.proposing.phrases import label_key
from diagnosis.method.behaviour import Thresholds
from diagnosis.reports.facts import OVERLAPS, Kind
from diagnosis.reports.frames import SIMILARITY_BINS, Frame, Link, effect_bins, telling
from diagnosis.reports.models import Note, Tag
from diagnosis.reports.patterns import PATTERNS
from diagnosis.reports.previews import LABELS
from diagnosis.runs.models import Run

Mask = Callable[[Frame], np.ndarray]

FINDINGS: dict[str, tuple[str, Mask]] = {
    "right": ("Right", lambda frame: frame.right),
    "wrong": ("Wrong", lambda frame: frame.wrong),
    "wrong-reasons": ("Right for the wrong reasons", lambda frame: frame.right_for_wrong_reasons),
    "right-reasons": ("Wrong for the right reasons", lambda frame: frame.wrong_for_right_reasons),
    "blind": ("Blind: the same with no image", lambda frame: frame.blind == 1),
    "shortcut": ("On a shortcut", lambda frame: frame.shortcut),
    "fragile": ("Fragile: a placebo changes it", lambda frame: frame.fragile == 1),
    "missing": ("Misses a SHOULD-KNOW concept", lambda frame: frame.marked(Kind.MISSED)),
    "contradicted": ("Contradicts a SHOULD-KNOW", lambda frame: frame.contradicted == 1),
    "unreadable": ("Unreadable answer", lambda frame: frame.marked(Kind.UNREADABLE, "answer")),
    "unreadable-occluded": ("Unreadable occluded answer", lambda frame: frame.marked(Kind.UNREADABLE, "occluded")),
    "stale": ("Stale effects", lambda frame: frame.stale),
    "failed": ("Failed", lambda frame: frame.failed),
    "pending": ("Not finished", lambda frame: frame.pending),
    "noted": ("With a note", lambda frame: _among(frame, Note.objects.filter(result__run=frame.run), "result")),
}
USES = {
    "used": "Uses a concept",
    "expected": "Uses a SHOULD-KNOW concept",
    "ignored": "Ignores a SHOULD-KNOW concept",
    "unexpected": "Uses an unexpected concept",
    "claimed": "States an unexpected concept, and does not use it",
    "idle": "States a concept that does nothing",
}
SORTS: dict[str, tuple[str, Mask]] = {
    "": ("Dataset's order", lambda frame: frame.ids),
    "similarity": ("Least similar first", lambda frame: frame.similarity),
    "-similarity": ("Most similar first", lambda frame: -frame.similarity),
    "score": ("Lowest score first", lambda frame: frame.score),
    "-score": ("Highest score first", lambda frame: -frame.score),
    "-effect": ("Strongest effect first", lambda frame: -frame.strongest_effects),
    "-really-knows": ("Most REALLY-KNOWs first", lambda frame: -frame.said),
}


class Filter(NamedTuple):
    field: forms.Field
    describe: Callable[[Any], str]
    mask: Callable[[Frame, Any], np.ndarray]


def one_of(values: Iterable[str]) -> forms.Field:
    return forms.ChoiceField(choices=[(value, value) for value in values], required=False)


def number_field(low: float = 0, high: float = 1) -> forms.Field:
    return forms.FloatField(min_value=low, max_value=high, required=False)


def _text() -> forms.Field:
    return forms.CharField(max_length=2000, required=False, strip=False)


def _by_mark(kind: Kind, describe: Callable[[Any], str]) -> Filter:
    return Filter(_text(), describe, lambda frame, word: frame.marked(kind, word))


def _among(frame: Frame, rows: Any, field: str) -> np.ndarray:
    return np.isin(frame.ids, list(rows.order_by().values_list(field, flat=True)))


def _search(frame: Frame, text: str) -> np.ndarray:
    text = text.strip()
    fields = ("sample__question", "sample__key", "answer", "rationale")
    results = frame.run.results.filter(Q(*((f"{name}__icontains", text) for name in fields), _connector=Q.OR))
    notes = Note.objects.filter(result__run=frame.run, text__icontains=text)
    return _among(frame, results, "pk") | _among(frame, notes, "result") | frame.marked(Kind.WANTED, label_key(text))


def _in_category(frame: Frame, name: str) -> np.ndarray:
    names, codes = frame.categories
    return codes == (names.index(name) if name in names else -1)


def _with_effect(frame: Frame, size: float) -> np.ndarray:
    effects = telling(frame.regions)
    return frame.among(effects["row"][effect_bins(effects["effect"]) == effect_bins(size)])


def _detections(choose: Callable[[np.ndarray, float], np.ndarray]) -> Callable[[Frame, float], np.ndarray]:
    return lambda frame, value: frame.among(frame.facts.detections["row"][choose(frame.facts.detections, value)])


FILTERS = {
    "q": Filter(_text(), "Mentions “{}”".format, _search),
    "behaviour": Filter(one_of(LABELS), str.capitalize, Frame.label),
    "finding": Filter(one_of(FINDINGS), lambda name: FINDINGS[name][0], lambda frame, name: FINDINGS[name][1](frame)),
    "category": Filter(_text(), "Category: {}".format, _in_category),
    "kind": Filter(one_of(Sample.Kind.values), "Kind: {}".format, lambda frame, kind: frame.kinds == kind),
    "measure": Filter(
        one_of(["Accuracy", "BERTScore"]),
        "Scored by {}".format,
        lambda frame, name: frame.measures.get(name, np.zeros(frame.size, bool)),
    ),
    "tag": Filter(
        _text(),
        "Tagged {}".format,
        lambda frame, name: _among(frame, Tag.objects.filter(result__run=frame.run, name=name), "result"),
    ),
    "missed": _by_mark(Kind.MISSED, "Misses “{}”".format),
    "pattern": _by_mark(Kind.PATTERN, lambda name: PATTERNS.get(name, name)),
    "route": _by_mark(Kind.ROUTE, "A concept's route: {}".format),
    "unlabelled": _by_mark(Kind.UNLABELLED, "No label: {}".format),
    "without_effects": _by_mark(Kind.WITHOUT_EFFECTS, "No effects: {}".format),
    "failed": Filter(
        _text(), "Failed: {}".format, lambda frame, reason: frame.failures.get(reason, np.zeros(frame.size, bool))
    ),
    "use": Filter(one_of(USES), USES.__getitem__, Frame.using),
    **{
        use: Filter(_text(), f"{words}: “{{}}”".format, lambda frame, concept, use=use: frame.using(use, concept))  # type: ignore[misc]
        for use, words in USES.items()
    },
    "effect": Filter(number_field(-1), "Has an effect near {:g}".format, _with_effect),
    "similarity": Filter(
        number_field(),
        lambda low: f"Similarity from {low:g} to {low + 1 / SIMILARITY_BINS:g}",
        lambda frame, low: frame.similarity_bins == round(low * SIMILARITY_BINS),
    ),
    "really_knows": Filter(
        number_field(0, 10**6), "{:g} REALLY-KNOWs".format, lambda frame, count: frame.labelled & (frame.said == count)
    ),
    "least_really_knows": Filter(
        number_field(0, 10**6), "{:g} or more REALLY-KNOWs".format, lambda frame, count: frame.said >= count
    ),
    "detected": Filter(
        number_field(), "A concept is detected at {:g}".format, _detections(lambda found, at: found["best"] >= at)
    ),
    "undetected": Filter(
        number_field(), "A concept is not detected at {:g}".format, _detections(lambda found, at: found["best"] < at)
    ),
    "overlap": Filter(
        number_field(OVERLAPS[0]),
        "A concept keeps several boxes at an overlap of {:g}".format,
        _detections(lambda found, at: found["boxes"][:, round(at * len(OVERLAPS)) - 1] > 1),
    ),
}


def read_query(query: QueryDict, fields: dict[str, forms.Field]) -> dict[str, Any]:
    """Return the values that are given, or raise ValueError with a message for users."""
    form = forms.Form(query)
    form.fields = fields
    if not form.is_valid():
        raise ValueError(" ".join(f"“{name}” in the address: {errors[0]}" for name, errors in form.errors.items()))
    return {name: value for name, value in form.cleaned_data.items() if value not in (None, "")}


def thresholds_in(query: QueryDict, run: Run) -> Thresholds:
    """The run's own, unless the address asks to preview others."""
    return replace(run.thresholds, **read_query(query, {"divergent": number_field(), "aligned": number_field()}))


def links_to(address: str, **always: Any) -> Link:
    return lambda **filters: f"{address}?{urlencode({**always, **filters})}".removesuffix("?")


def sample_links(run: Run) -> Link:
    return links_to(reverse("reports:samples", args=[run.pk]))


class Selection:
    """Raises ValueError if the query makes no sense. Previewed thresholds relabel the frame."""

    def __init__(self, frame: Frame, query: QueryDict) -> None:
        self.frame, self.thresholds = frame, thresholds_in(query, frame.run)
        self.chosen = read_query(query, {name: each.field for name, each in FILTERS.items()})
        self.sort = read_query(query, {"sort": one_of(SORTS)}).get("sort", "")
        self.previewed = self.thresholds != frame.run.thresholds
        if self.previewed:
            frame.labels = frame.preview.labels(self.thresholds)

    @property
    def parameters(self) -> dict[str, Any]:
        preview = {"divergent": self.thresholds.divergent, "aligned": self.thresholds.aligned}
        return {**self.chosen, **(preview if self.previewed else {}), **({"sort": self.sort} if self.sort else {})}

    @property
    def query(self) -> str:
        return links_to("", **self.parameters)()

    @property
    def chips(self) -> list[tuple[str, str]]:
        """Each filter in words, with the query that lacks it."""
        described = {(name,): FILTERS[name].describe(value) for name, value in self.chosen.items()}
        chips: dict[tuple[str, ...], str] = dict(described.items())
        if self.previewed:
            low, high = self.thresholds.divergent, self.thresholds.aligned
            chips["divergent", "aligned"] = f"Labels previewed at {low:g} and {high:g}"
        return [
            (words, "?" + urlencode({key: value for key, value in self.parameters.items() if key not in names}))
            for names, words in chips.items()
        ]

    @cached_property
    def rows(self) -> np.ndarray:
        return self._order[self._mask[self._order]]

    def around(self, result_id: int) -> tuple[int | None, int | None, int | None]:
        """The ids before and after, and its own place from 1. It need not be selected: its tag may just have gone."""
        place = int(np.flatnonzero(self.frame.ids[self._order] == result_id)[0])
        selected = self._mask[self._order]
        before, after = (
            self.frame.ids[self._order[part][selected[part]]] for part in (slice(place), slice(place + 1, None))
        )
        return (
            int(before[-1]) if len(before) else None,
            int(after[0]) if len(after) else None,
            len(before) + 1 if selected[place] else None,
        )

    @cached_property
    def _mask(self) -> np.ndarray:
        masks = [FILTERS[name].mask(self.frame, value) for name, value in self.chosen.items()]
        return np.logical_and.reduce([np.ones(self.frame.size, bool), *masks])

    @cached_property
    def _order(self) -> np.ndarray:
        return np.argsort(SORTS[self.sort][1](self.frame), kind="stable")
