"""Setting what a model really knows (RKs) beside what it should know (SKs)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np

from diagnosis.method.protocols import is_published

ALIGNED, EXPANDED, DIVERGENT = BEHAVIOURS = ("aligned", "expanded", "divergent")

_CHANCE_PAIRINGS = 2000


@dataclass(frozen=True)
class Thresholds:
    divergent: float = 0.35
    aligned: float = 0.75
    contradiction: float = 0.9

    def __post_init__(self) -> None:
        if not 0 <= self.divergent <= self.aligned <= 1:
            raise ValueError("The thresholds lie between 0 and 1, with the divergent one no higher than the aligned.")
        if not 0 < self.contradiction <= 1:
            raise ValueError("The contradiction threshold lies above 0, and at most at 1.")


class Match(NamedTuple):
    """The positions of an RK and its SK."""

    really_know: int
    should_know: int
    cosine: float


class Comparison(NamedTuple):
    """All that a label depends on, apart from thresholds and contradictions."""

    similarity: float
    really_know_count: int
    should_know_count: int


class Label(NamedTuple):
    behaviour: str
    extent: str | None = None
    """For an aligned sample under the default protocol, "fully" or "partially"."""


def match_statements(cosines: np.ndarray) -> list[Match]:
    """Pair RKs (rows) with SKs (columns).

    The RKs are ordered once by their best cosine, highest first; each takes its best unused SK until one set runs
    out. Ties go to the earlier one. A match's cosine is clipped to lie between 0 and 1.
    """
    table = np.array(cosines, dtype=float)
    if not table.size:
        return []
    matches = []
    for row in np.argsort(-table.max(axis=1), kind="stable")[: table.shape[1]].tolist():
        column = int(table[row].argmax())
        matches.append(Match(row, column, min(1.0, max(0.0, float(table[row, column])))))
        table[:, column] = -np.inf
    return matches


def compare(cosines: np.ndarray, *, protocol: str) -> Comparison:
    """Similarity is the mean cosine of the matches. The published protocol adds a 0 for each unmatched RK."""
    values = [match.cosine for match in match_statements(cosines)]
    if not values:
        raise ValueError("A comparison needs at least one REALLY-KNOW and one SHOULD-KNOW.")
    really_know_count, should_know_count = np.shape(cosines)
    similarity = sum(values) / really_know_count if is_published(protocol) else fmean(values)
    # Embeddings have single precision, and equal texts should score 1.
    return Comparison(round(similarity, 6), really_know_count, should_know_count)


def label_behaviour(
    comparison: Comparison, *, thresholds: Thresholds, protocol: str, contradicted: bool = False
) -> Label:
    """Divergent below the lower threshold; aligned from the upper one; else expanded.

    By default a sample with more RKs than SKs, or with a `contradicted` match, is expanded rather than aligned.
    """
    similarity, really_know_count, should_know_count = comparison
    if similarity < thresholds.divergent:
        return Label(DIVERGENT)
    if similarity < thresholds.aligned:
        return Label(EXPANDED)
    if is_published(protocol):
        return Label(ALIGNED)
    if contradicted or really_know_count > should_know_count:
        return Label(EXPANDED)
    return Label(ALIGNED, "fully" if really_know_count == should_know_count else "partially")


def needs_contradiction_check(comparison: Comparison, *, thresholds: Thresholds, protocol: str) -> bool:
    """Whether a contradicting match would change the label."""
    return label_behaviour(comparison, thresholds=thresholds, protocol=protocol).extent is not None


def chance_comparisons(
    really_know: Sequence[np.ndarray], should_know: Sequence[np.ndarray], *, protocol: str, seed: int
) -> list[Comparison]:
    """Compare each sample's RKs with the SKs of other samples, drawn at random.

    Both arguments hold a matrix of unit vectors for each labelled sample. Each sample gets as many partners as make
    about 2,000 comparisons in all, and at least one.
    """
    count = len(really_know)
    if count != len(should_know):
        raise ValueError("Every sample needs both its REALLY-KNOWs and its SHOULD-KNOWs.")
    if count < 2:
        return []
    random = np.random.default_rng(seed)
    order = random.permutation(count)
    shifts = 1 + random.choice(count - 1, size=min(count - 1, -(-_CHANCE_PAIRINGS // count)), replace=False)
    return [
        compare(really_know[sample] @ should_know[other].T, protocol=protocol)
        for shift in shifts
        for sample, other in zip(order, np.roll(order, shift), strict=True)
    ]


def behaviour_shares(
    comparisons: Sequence[Comparison], *, thresholds: Thresholds, protocol: str
) -> dict[str, float] | None:
    """Return each label's share, before any contradiction check; None without comparisons."""
    counts = Counter(label_behaviour(one, thresholds=thresholds, protocol=protocol).behaviour for one in comparisons)
    return {behaviour: counts[behaviour] / len(comparisons) for behaviour in BEHAVIOURS} if comparisons else None
