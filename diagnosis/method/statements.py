"""Reading the triplets that a model writes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from annotation.graphs.triplets import MAX_LABEL_LENGTH, Triplet, clean_label
from diagnosis.method.words import IMAGE_WORDS, head_of, noun_keys, words_of


class Statement(NamedTuple):
    """A triplet without boxes."""

    subject: str
    relation: str
    object: str

    def __str__(self) -> str:
        """The text that is embedded."""
        return f"{self.subject} {self.relation} {self.object}".lower()


BULLET = re.compile(r"^(?:\s*(?:[-*+•·–—>#]+|\(?\d+[.):](?!\d)))*\s*")

_KEY = re.compile(r"\b(?:(?P<concept>entity|subject|object)|relationship|relation|predicate)[ _]?\d*\s*:", re.I)
_TUPLE = re.compile(r'\(((?:"[^"]*"|\([^()"]*\)|[^()"])*|[^()]*)\)')
_FIELD_BREAK = re.compile(r',(?!\d{3}\b)(?=(?:[^"]*"[^"]*")*[^"]*$)')
_PLACEHOLDER = re.compile(r"(?:entity|subject|relationship|relation|predicate)[ _]?\w?|n/a|none|null|unknown|<.*>")
_DEPICTING = re.compile(r"\b(?:show|depict|contain|featur|captur|display|includ|portray|taken|has\b|is$|of$)")
_LONGEST_LINE = 20_000


def statement_of(triplet: Triplet) -> Statement:
    return Statement(triplet.subject, triplet.relation, triplet.object)


def parse_statements(text: str, *, cut_off: bool = False) -> list[Statement]:
    """Return the complete triplets in a reply, each once, in lower case and without leading articles.

    A triplet is keyed, `(Entity: a, Relationship: r, Entity: b)`, or bare, `(a, r, b)`, under any bullet or number.
    A keyed one may lack its brackets, unless it ends a reply that was `cut_off` at the token limit.
    """
    lines = text.replace("**", "").replace("`", "").replace("“", '"').replace("”", '"').split("\n")
    fields = (
        found
        for number, line in enumerate(lines, start=1)
        for found in _fields_in(BULLET.sub("", line[:_LONGEST_LINE]), whole=not cut_off or number < len(lines))
    )
    return list(dict.fromkeys(filter(None, (make_statement(*found) for found in fields))))


def make_statement(subject: str, relation: str, object: str) -> Statement | None:
    """Tidy three phrases into a statement; None if one is missing, or they are about the template or the image."""
    subject, relation, object = _tidy(subject), _tidy(relation).replace("_", " "), _tidy(object)
    phrases = (subject, relation, object)
    if any(not words_of(phrase) or len(phrase) > MAX_LABEL_LENGTH for phrase in phrases):
        return None
    if any(map(_PLACEHOLDER.fullmatch, phrases)) or not any(map(str.isalpha, relation)):
        return None
    # A letter can be on a sign; anywhere else it comes from the template or from a choice.
    if len(subject) == 1 or len(relation) == 1 or object in ("a", "b", "r"):
        return None
    if _without_article(relation) in (_without_article(subject), _without_article(object)):
        return None
    if _is_the_image(subject, bool(_DEPICTING.search(relation))) or _is_the_image(object, relation.endswith("in")):
        return None
    return Statement(_without_article(subject), relation, _without_article(object))


def grounded(statements: Iterable[Statement], rationale: str, *, examples: Sequence[Statement] = ()) -> list[Statement]:
    """Keep the statements of which the rationale names a concept, or all of them if there is no rationale.

    A concept is named when its head noun occurs, in the singular or plural. A statement that repeats both concepts
    of one of the prompt's `examples` is kept only if the rationale names both.
    """
    named = noun_keys(rationale)
    shown = [_heads(example) for example in examples]
    return [
        statement
        for statement in statements
        if (_heads(statement) <= named if _heads(statement) in shown else not named or _heads(statement) & named)
    ]


def _heads(statement: Statement) -> set[str]:
    return {head_of(statement.subject), head_of(statement.object)}


def _fields_in(line: str, *, whole: bool) -> Iterator[Sequence[str]]:
    position = 0
    for found in _TUPLE.finditer(line):
        if _KEY.search(found[1]):
            yield from _keyed_fields(found[1])
        # Brackets within prose hold lists and asides, not triplets.
        elif re.fullmatch(r"(?:.*triplets?\s*\d*:)?\W*", line[position : found.start()], re.I):
            if len(fields := _FIELD_BREAK.split(found[1])) == 3:
                yield fields
        else:
            continue
        position = found.end()
    if whole and not position and _KEY.match(line) and line.count("(") == line.count(")"):
        yield from _keyed_fields(line)


def _keyed_fields(text: str) -> Iterator[Sequence[str]]:
    before, *rest = _KEY.split(text)
    is_concept, values = [bool(key) for key in rest[::2]], rest[1::2]
    if is_concept == [True, False, True] and not words_of(before):
        yield values
        return
    # Some of the keys are left out, as in "(Entity: cup, Relationship: on, table)".
    fields = _FIELD_BREAK.split(text)
    keys = [_KEY.search(field) for field in fields]
    if len(fields) == 3 and all(not key or bool(key["concept"]) == (place != 1) for place, key in enumerate(keys)):
        yield [_KEY.sub("", field) for field in fields]


def _tidy(phrase: str) -> str:
    phrase = re.sub(r',"$', '"', re.sub(r"^[abr]: ", "", clean_label(phrase)).strip(" ,;|.*"))
    quoted = re.fullmatch(r""""([^"]*)"|'(.*)'|\[(.*)\]""", phrase)
    return quoted[quoted.lastindex or 0].strip(" ,.") if quoted else phrase


def _without_article(phrase: str) -> str:
    return re.sub(r"^(?:a|an|the) ", "", phrase)


def _is_the_image(concept: str, as_a_whole: bool) -> bool:
    """A "picture" can hang on a wall, so it stands for the image only as "this picture" or where it shows things."""
    determiner, _, noun = concept.rpartition(" ")
    if noun not in IMAGE_WORDS or determiner not in ("", "the", "this"):
        return False
    return noun == "image" or determiner == "this" or as_a_whole
