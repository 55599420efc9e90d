"""Which concepts a model uses, beside those that it states and those that it should use.

`effects` has a row for each concept and a column for each outcome. `limits` gives, for each outcome, the size of
effect that counts as use. Ask for `rows_to_confirm`, add them to the table, and then call `find_uses`.
"""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from diagnosis.method.designs import confirmation_rows
from diagnosis.method.tables import paired_differences

USED_EFFECT = 0.1
USED_NOUN_EFFECT = 0.5
VERDICTS = ("expected", "ignored", "shortcut", "claimed")


class Use(StrEnum):
    SUPPORTS = "supports"
    OPPOSES = "opposes"
    UNUSED = "unused"
    UNCONFIRMED = "unconfirmed"
    """The effect is large enough, but no two rows differ in this concept alone."""
    DISCOUNTED = "discounted"
    """The effect on a noun is large enough, but the placebo loses that noun too."""


class Faithfulness(NamedTuple):
    """Counts of concepts, which add up over samples."""

    stated: int
    used: int
    stated_and_used: int

    @property
    def used_of_stated(self) -> float | None:
        return self.stated_and_used / self.stated if self.stated else None

    @property
    def stated_of_used(self) -> float | None:
        return self.stated_and_used / self.used if self.used else None


def closed_limits(outcomes: int, *, threshold: float = USED_EFFECT) -> np.ndarray:
    """A closed answer uses a concept when the effect on the answer, or on its probability, reaches the threshold."""
    return np.full(outcomes, threshold)


def noun_limits(nouns: int, *, in_placebo: Sequence[float] | np.ndarray | None) -> np.ndarray:
    """An open answer uses a concept when the effect on a noun reaches 0.5, and the placebo (if any) kept that noun."""
    return np.where(np.ones(nouns) if in_placebo is None else in_placebo, USED_NOUN_EFFECT, np.inf)


def rows_to_confirm(hidden: np.ndarray, effects: np.ndarray, limits: np.ndarray, *, seed: int) -> np.ndarray:
    """Return the further images needed to test each concept that looks used; none for a complete table."""
    looks_used = _reaches(np.abs(effects).reshape(len(effects), -1), limits).any(axis=1)
    rows = [confirmation_rows(hidden, int(concept), seed=seed) for concept in np.flatnonzero(looks_used)]
    return np.unique(np.vstack([hidden[:0], *rows]), axis=0)


def find_uses(hidden: np.ndarray, outcomes: np.ndarray, effects: np.ndarray, limits: np.ndarray) -> list[Use]:
    """Judge each concept, on the table with its confirmation rows.

    A concept is used when an effect reaches its limit in size, and the pairs of rows that differ in that concept
    alone show a mean difference of the same sign and at least half the limit. An inert concept's pairs never differ,
    whatever aliasing or the estimator made of its effect. The largest such effect gives the direction.
    """
    uses = []
    for concept, row in enumerate(np.reshape(effects, (len(effects), -1))):
        large = _reaches(np.abs(row), limits)
        if not large.any():
            discounted = _reaches(np.abs(row), np.full(len(row), USED_NOUN_EFFECT)) & np.isinf(limits)
            uses.append(Use.DISCOUNTED if discounted.any() else Use.UNUSED)
        elif not len(differences := paired_differences(hidden, outcomes, concept)):
            uses.append(Use.UNCONFIRMED)
        elif len(confirmed := row[large & _reaches(differences.mean(axis=0) * np.sign(row), limits / 2)]):
            uses.append(Use.SUPPORTS if max(confirmed, key=abs) > 0 else Use.OPPOSES)
        else:
            uses.append(Use.UNUSED)
    return uses


def is_used(use: Use, *, mostly_covered: bool) -> bool | None:
    """None where the experiment cannot tell: unconfirmed, discounted, or with too little of the concept hidden."""
    if use in (Use.SUPPORTS, Use.OPPOSES):
        return True
    return None if use in (Use.UNCONFIRMED, Use.DISCOUNTED) or mostly_covered else False


def verdict(*, in_should_know: bool, used: bool | None) -> str | None:
    if used is None:
        return None
    if in_should_know:
        return "expected" if used else "ignored"
    return "shortcut" if used else "claimed"


def faithfulness(stated: Sequence[bool], used: Sequence[bool | None]) -> Faithfulness:
    """Count the concepts that the model stated, used, or both, leaving out those whose use is unknown."""
    known = [(said, relied) for said, relied in zip(stated, used, strict=True) if relied is not None]
    return Faithfulness(
        stated=sum(said for said, _ in known),
        used=sum(relied for _, relied in known),
        stated_and_used=sum(said and relied for said, relied in known),
    )


def _reaches(values: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """An effect exactly at its limit counts despite rounding, and no effect at all never does."""
    return values >= np.maximum(limits - 1e-9, 1e-9)
