"""Telling whether a matched RK and SK, however alike, cannot both be true."""

from collections.abc import Sequence

from diagnosis.method.behaviour import Thresholds
from diagnosis.method.statements import Statement


def entailment_queries(really_know: Statement, should_know: Statement) -> list[tuple[str, str]]:
    """Return the (premise, hypothesis) pairs to put to the entailment model; none where the words settle it."""
    first, second = str(really_know), str(should_know)
    return [] if first == second else [(first, second), (second, first)]


def contradicts(
    really_know: Statement, should_know: Statement, probabilities: Sequence[float], *, thresholds: Thresholds
) -> bool:
    """Decide from the probability of contradiction for each of `entailment_queries`: both must reach the threshold."""
    return bool(probabilities) and min(probabilities) >= thresholds.contradiction
