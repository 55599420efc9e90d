"""Telling whether a matched RK and SK, however alike, say opposite things.

Entailment models know opposites but are unsure of direction: they miss many a swapped subject and object, and object to
"a next to b" beside "b next to a". So direction is settled from the words wherever they allow.
"""

from collections.abc import Sequence

from diagnosis.method.behaviour import Thresholds
from diagnosis.method.relations import as_sentence, directed, is_mutual
from diagnosis.method.statements import Statement
from diagnosis.method.words import noun_keys


def entailment_queries(really_know: Statement, should_know: Statement) -> list[tuple[str, str]]:
    """Return the (premise, hypothesis) pairs to put to the entailment model; none where the words settle it.

    Each statement is the premise once.
    """
    if _is_swapped(really_know, should_know) or _is_converse(really_know, should_know):
        return []
    readings = _readings(really_know, should_know)
    if any(first == second for first, second in readings):
        return []
    sentences = [(as_sentence(first), as_sentence(second)) for first, second in readings]
    return [query for first, second in sentences for query in ((first, second), (second, first))]


def contradicts(
    really_know: Statement, should_know: Statement, probabilities: Sequence[float], *, thresholds: Thresholds
) -> bool:
    """Decide, given the probability of contradiction for each of the `entailment_queries`.

    The two contradict if they give the same one-way relation in opposite directions, or if every probability reaches
    the threshold.
    """
    return _is_swapped(really_know, should_know) or min(probabilities, default=0) >= thresholds.contradiction


def _readings(first: Statement, second: Statement) -> list[tuple[Statement, Statement]]:
    """Turn a mutual relation to face the same way as the other statement; where that is unclear, try both ways."""
    if is_mutual(first.relation):
        readings = [(first, second), (_turned(first), second)]
    elif is_mutual(second.relation):
        readings = [(first, second), (first, _turned(second))]
    else:
        return [(first, second)]
    best = max(sum(_overlaps(*reading)) for reading in readings)
    return [reading for reading in readings if sum(_overlaps(*reading)) == best]


def _is_swapped(first: Statement, second: Statement) -> bool:
    if is_mutual(first.relation) or is_mutual(second.relation):
        return False
    first, second = directed(first), directed(second)
    straight, crossed = _overlaps(first, second), _overlaps(_turned(first), second)
    return first.relation == second.relation and min(crossed) > 0 and sum(crossed) > sum(straight)


def _is_converse(first: Statement, second: Statement) -> bool:
    """Whether the two say the same from opposite ends, as a passive does."""
    return first.subject != second.subject and directed(first) == directed(second)


def _overlaps(first: Statement, second: Statement) -> tuple[float, float]:
    """The share of their words that the two subjects have in common, and the two objects."""
    return _overlap(first.subject, second.subject), _overlap(first.object, second.object)


def _overlap(first: str, second: str) -> float:
    ours, theirs = noun_keys(first), noun_keys(second)
    return len(ours & theirs) / max(1, len(ours | theirs))


def _turned(statement: Statement) -> Statement:
    return Statement(statement.object, statement.relation, statement.subject)
