"""How an RK stands to a sample's SKs, going by their words. Two concepts are the same if their head nouns are."""

from collections.abc import Sequence
from functools import lru_cache

from annotation.proposing.phrases import names_a_thing
from diagnosis.method.relations import directed, is_mutual
from diagnosis.method.statements import Statement
from diagnosis.method.words import ARTICLES, AUXILIARIES, head_of, words_of

SAME, OTHER_RELATION, REVERSED, DESCRIBING = "same", "other-relation", "reversed", "describing"
PATTERNS = {
    SAME: "States a SHOULD-KNOW",
    OTHER_RELATION: "Same concepts, another relation",
    REVERSED: "Reversed direction",
    DESCRIBING: "Describes in place of composing",
}
_ATTRIBUTES = {"color", "colour", "attribute", "shape", "size", "looks", "appears"}

head = lru_cache(maxsize=2**14)(head_of)
is_thing = lru_cache(maxsize=2**14)(names_a_thing)


def patterns_of(really_know: Sequence[Statement], should_know: Sequence[Statement]) -> list[str]:
    """Return each RK's pattern, or "" where it has none. Agreeing with any SK outranks differing from another."""
    by_concepts: dict[frozenset[str], list[Statement]] = {}
    for each in should_know:
        by_concepts.setdefault(_concepts(each), []).append(each)
    composed = {concept for each in should_know if not describes(each) for concept in _concepts(each)}
    patterns = []
    for said in really_know:
        found = {_pattern(said, wanted) for wanted in by_concepts.get(_concepts(said), ())}
        if not found and head(said.subject) in composed and describes(said):
            found = {DESCRIBING}
        patterns.append(
            next((pattern for pattern in (SAME, REVERSED, OTHER_RELATION, DESCRIBING) if pattern in found), "")
        )
    return patterns


def describes(statement: Statement) -> bool:
    """Whether it gives one thing a property ("mug is white"), rather than relating two."""
    return _gives_property(statement.relation) or not is_thing(statement.object)


@lru_cache(maxsize=2**12)
def _gives_property(relation: str) -> bool:
    words = set(words_of(relation)) - AUXILIARIES - ARTICLES
    return not words or words - {"has", "have", "of"} in ({each} for each in _ATTRIBUTES)


def _concepts(statement: Statement) -> frozenset[str]:
    return frozenset((head(statement.subject), head(statement.object)))


@lru_cache(maxsize=2**14)
def _pattern(said: Statement, wanted: Statement) -> str:
    first, second = directed(said), directed(wanted)
    if first.relation != second.relation:
        return OTHER_RELATION
    return SAME if head(first.subject) == head(second.subject) or is_mutual(said.relation) else REVERSED
