"""A sample's experiment, laid out for a page: its regions, and each occluded image with its answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np

from annotation.datasets.models import Sample
from annotation.graphs.triplets import Box, Triplet
from diagnosis.inference.locating import should_know_boxes
from diagnosis.method.answers import parse_answer
from diagnosis.method.words import noun_key, noun_keys
from diagnosis.reports.wording import decimal
from diagnosis.runs.models import Effect, Result
from diagnosis.runs.scenes import Scene

# Brighter than the charts' colours, to show on a photo.
SUPPORTS, OPPOSES = "#1f7bff", "#ff7a00"


@dataclass
class Part:
    """Concepts that are hidden as one."""

    number: int
    names: list[str]
    effect: Effect | None
    path: str = ""
    """The pixels that hiding it paints black, as SVG."""
    boxes: list[Box] = field(default_factory=list)
    label_at: tuple[float, float] = (0, 0)

    @property
    def name(self) -> str:
        return " / ".join(self.names)

    @property
    def strength(self) -> float:
        """The larger in size of its effects on the answer and on the answer's probability."""
        return max(self.effect.effect, self.effect.probability_effect or 0, key=abs) if self.effect else 0

    @property
    def caption(self) -> str:
        return (
            f"{self.names[0]} {decimal(self.strength, signed=True)}"
            if self.effect and self.effect.used
            else self.names[0]
        )

    @property
    def colour(self) -> str:
        return SUPPORTS if self.strength >= 0 else OPPOSES

    @property
    def opacity(self) -> str:
        return f"{0.55 * min(1, abs(self.strength)) ** 0.75:.2f}"


class Trial(NamedTuple):
    hidden: list[Part]
    answer: str
    probability: float | None
    change: str
    """How the answer differs from the original, if it does."""

    @property
    def key(self) -> str:
        return ",".join(str(part.number) for part in self.hidden)


class Experiment:
    def __init__(self, result: Result, effects: Sequence[Effect], should_know: Sequence[Triplet]) -> None:
        self.should_know = should_know
        self.result, self.effects, self.image = result, effects, result.sample.image
        self.label_size = round(max(self.image.width, 1.4 * self.image.height) / 44, 1)

    @cached_property
    def parts(self) -> list[Part]:
        scene = Scene(self.image, self.result.concepts)
        groups: dict[int, list[Effect]] = {}
        for effect in self.effects:
            groups.setdefault(effect.factor, []).append(effect)
        named: list[tuple[list[str], Effect | None]]
        named = [([each.concept for each in group], group[0]) for group in groups.values()]
        hidden = dict.fromkeys(name for row in self.result.counterfactuals for name in row["hidden"])
        for names in [*(factor.names for factor in scene.factors), *([name] for name in hidden)]:
            if new := [name for name in names if all(name not in taken for taken, _ in named)]:
                named.append((new, None))
        parts = [Part(number, names, effect) for number, (names, effect) in enumerate(named)]
        paths = _paths(scene.owners) if scene.factors else {}
        for part in parts:
            for number, factor in enumerate(scene.factors):
                if not set(factor.names).isdisjoint(part.names):
                    part.path += paths.get(number, "")
                    part.boxes += factor.boxes
        self._place_labels([part for part in parts if part.boxes])
        return parts

    @cached_property
    def outlined(self) -> list[Part]:
        """The located parts or, where there are none, the SKs' concepts."""
        if located := [part for part in self.parts if part.boxes]:
            return located
        found = should_know_boxes(self.should_know).items()
        parts = [Part(number, [name], None, boxes=boxes) for number, (name, boxes) in enumerate(found)]
        self._place_labels(parts)
        return parts

    @property
    def located(self) -> bool:
        return any(part.boxes for part in self.parts)

    @property
    def drawn(self) -> bool:
        """Whether the occluded images can be shown, which a recorded run without boxes does not allow."""
        return bool(self.parts) and all(part.boxes for part in self.parts)

    @property
    def unlocated(self) -> list[str]:
        located = {name for part in self.parts for name in part.names}
        return [each["concept"] for each in self.result.concepts if each["concept"] not in located]

    @cached_property
    def trials(self) -> list[Trial]:
        """Fewest hidden first."""
        rows = [row for row in self.result.counterfactuals if row["hidden"]]
        trials = [self._trial(row, [p for p in self.parts if p.names[0] in row["hidden"]]) for row in rows]
        return sorted(trials, key=lambda trial: len(trial.hidden))

    @property
    def changes(self) -> int:
        return sum(bool(trial.change) for trial in self.trials)

    @property
    def checks(self) -> dict[str, Trial]:
        return {name: self._trial(row, []) for name, row in self.result.checks.items() if row}

    @property
    def answers(self) -> dict[str, Any]:
        """For the page's script, by the numbers of the hidden parts."""
        original = self._trial({"answer": self.result.answer or "", "probability": self.result.probability}, [])
        return {trial.key: [trial.answer, trial.probability, trial.change] for trial in [*self.trials, original]}

    @cached_property
    def nouns(self) -> list[str]:
        return [noun for noun, _ in self.effects[0].nouns] if self.effects else []

    def _trial(self, row: Mapping[str, Any], hidden: list[Part]) -> Trial:
        sample, answer = self.result.sample, row["answer"]
        parsed = parse_answer(answer, kind=sample.kind, choices=sample.choices)
        return Trial(hidden, spelt_out(sample, answer, parsed), row.get("probability"), self._change(answer, parsed))

    def _change(self, answer: str, parsed: str | None) -> str:
        if parsed is None:
            return "unreadable"
        if self.result.sample.kind != Sample.Kind.OPEN:
            return "" if parsed == self.result.parsed_answer else "changed"
        mentioned = noun_keys(answer)
        lost = sum(noun_key(noun) not in mentioned for noun in self.nouns)
        return f"lost {lost} of {len(self.nouns)} nouns" if lost else ""

    def _place_labels(self, parts: Sequence[Part]) -> None:
        """In the corner of each part's first box, or below the labels that are already there."""
        size, taken = self.label_size, list[tuple[float, float, float]]()
        for part in sorted(parts, key=lambda part: part.boxes[0][1]):
            width = size * (0.66 * len(part.caption) + 0.6)
            x = max(0, min(part.boxes[0][0], self.image.width - width))
            y = min(part.boxes[0][1], self.image.height - 1.5 * size)
            while any(x < right and left < x + width and abs(y - top) < 1.2 * size for left, right, top in taken):
                y += 0.3 * size
            taken.append((x, x + width, y))
            part.label_at = (round(x), round(y))


def spelt_out(sample: Sample, reply: str, parsed: str | None) -> str:
    """A reply that gives only an option's letter gets the option's text after it."""
    options = dict(zip(ascii_uppercase, sample.choices, strict=False)) if sample.kind == Sample.Kind.CHOICE else {}
    option = options.get(parsed or "", "")
    return reply if option.casefold() in reply.casefold() else f"{reply} ({option})"


def _paths(owners: np.ndarray) -> dict[int, str]:
    """Cut the map of owners into rectangles, a band of like rows at a time."""
    tops = np.flatnonzero(np.r_[True, (owners[1:] != owners[:-1]).any(axis=1)]).tolist()
    paths: dict[int, str] = {}
    for top, bottom in zip(tops, [*tops[1:], len(owners)], strict=True):
        row = owners[top]
        lefts = np.flatnonzero(np.r_[True, row[1:] != row[:-1]]).tolist()
        for left, right in zip(lefts, [*lefts[1:], len(row)], strict=True):
            paths[int(row[left])] = paths.get(int(row[left]), "") + f"M{left} {top}H{right}V{bottom}H{left}z"
    return paths
