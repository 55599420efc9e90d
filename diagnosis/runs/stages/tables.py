"""A result's counterfactuals, as the numbers that the method works on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from annotation.datasets.models import Sample
from diagnosis.method import audit
from diagnosis.method.nouns import noun_outcomes, nouns_of
from diagnosis.method.outcomes import closed_outcomes
from diagnosis.runs.models import Result

NO_NOUN = "The answer has no noun to follow."
CONFIRMATION = "confirmation"
NEVER = 2.0
"""A limit that no effect reaches: an open answer is judged by its nouns, and not by their mean."""
STANDS = 0.5
"""An open answer stands while it keeps this share of its nouns."""


class Outcomes(NamedTuple):
    kept: np.ndarray
    """For each reply, how much of the original answer it keeps."""
    nouns: dict[str, np.ndarray]
    unreadable: int


def has_outcome(result: Result) -> bool:
    return result.sample.kind != Sample.Kind.OPEN or bool(nouns_of(result.answer or ""))


def outcomes_of(result: Result, replies: Sequence[str]) -> Outcomes:
    sample, answer = result.sample, result.answer or ""
    if sample.kind == Sample.Kind.OPEN:
        if by_noun := noun_outcomes(answer, replies):
            return Outcomes(
                by_noun.share, dict(zip(by_noun.nouns, by_noun.mentioned.T, strict=True)), by_noun.unreadable
            )
    elif closed := closed_outcomes(answer, replies, kind=sample.kind, choices=sample.choices):
        return Outcomes(closed.same, {}, closed.unreadable)
    raise ValueError("An answer that cannot be read has no outcomes.")


class Table:
    """`outcomes` has the share kept in its first column; then the probability, or else each noun."""

    def __init__(self, result: Result, *, used_effect: float) -> None:
        rows = list(result.counterfactuals)
        if all(row["hidden"] for row in rows):
            rows.insert(0, {"hidden": [], "answer": result.answer, "probability": result.probability})
        names = dict.fromkeys([*(each["concept"] for each in result.concepts), *(n for r in rows for n in r["hidden"])])
        # Concepts that are only ever hidden together are one factor.
        together: dict[tuple[bool, ...], list[str]] = {}
        for name in names:
            together.setdefault(tuple(name in row["hidden"] for row in rows), []).append(name)
        together.pop((False,) * len(rows), None)
        self.factors = list(together.values())
        self.hidden = np.array(list(together), dtype=bool).reshape(-1, len(rows)).T
        self.in_design = np.array([row.get("purpose") != CONFIRMATION for row in rows])

        found = outcomes_of(result, [row["answer"] for row in rows])
        probabilities = np.array([row.get("probability") for row in rows], dtype=float)
        self.nouns, self.unreadable = list(found.nouns), found.unreadable
        self.has_probabilities = not self.nouns and not np.isnan(probabilities[self.in_design]).any()
        self.outcomes = np.column_stack(
            [found.kept, *([probabilities] if self.has_probabilities else found.nouns.values())]
        )
        # An endpoint may not tell the probability on a confirmation row.
        self.known = ~np.isnan(self.outcomes).any(axis=1)
        self.limits = self._limits(result, used_effect)

    def _limits(self, result: Result, used_effect: float) -> np.ndarray:
        if not self.nouns:
            return audit.closed_limits(self.outcomes.shape[1], threshold=used_effect)
        placebo = result.checks.get("placebo")
        kept = [column[0] for column in outcomes_of(result, [placebo["answer"]]).nouns.values()] if placebo else None
        return np.append(NEVER, audit.noun_limits(len(self.nouns), in_placebo=kept))
