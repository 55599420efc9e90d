"""What the English wording of a relation says about its direction."""

import re
from functools import cache

from diagnosis.method.statements import Statement
from diagnosis.method.words import ARTICLES, AUXILIARIES, words_of

_PARTICIPLES = {
    "bitten": "bite",
    "blown": "blow",
    "caught": "catch",
    "cut": "cut",
    "drawn": "draw",
    "driven": "drive",
    "eaten": "eat",
    "fed": "feed",
    "flown": "fly",
    "held": "hold",
    "hidden": "hide",
    "hit": "hit",
    "led": "lead",
    "lit": "light",
    "ridden": "ride",
    "seen": "see",
    "swung": "swing",
    "taken": "take",
    "taught": "teach",
    "thrown": "throw",
    "worn": "wear",
}
# These say how something is placed, and leave the direction to the preposition after them.
_POSTURE = re.compile(
    r"^(?:sit(?:s|ting)?|stand(?:s|ing)?|l(?:ies|ying|aying)|rest(?:s|ing)?|hang(?:s|ing)|"
    r"located|parked|perched|placed|positioned|seated|situated) (?=.)"
)
# Each relation of place: the ways to say it, and the ways to say its converse.
_PLACES = {
    "above": ("above, atop, on, on top of, over, upon, ride", "below, beneath, under, underneath, support, carry"),
    "inside": ("in, inside, inside of, within", "contain"),
    "behind": ("behind, in back of", "ahead of, in front of"),
    "left of": ("left of, on left of, to left of", "right of, on right of, to right of"),
}
_MUTUAL = re.compile(
    r"^(?:by|and|)$|(?<!ed )\bwith$|\b(?:near|nearby|beside|alongside|opposite|like|(?:across|apart|far) from|"
    r"(?:next|close|adjacent|attached|connected|joined|married|parallel|similar) to|"
    r"(?:talk|speak|chat)\w* to)$|^(?:touch|fac|hug+|embrac|kiss|meet|fight|greet|match|resembl|border)(?:e?s|e|ing)?$"
)


def is_mutual(relation: str) -> bool:
    """Whether the relation holds both ways when it holds at all, as "next to" and "playing with" do."""
    return bool(_MUTUAL.search(_core(relation)))


def directed(statement: Statement) -> Statement:
    """Return the form that a statement shares with its passive and its converse. The relation becomes a key.

    "Table under cup" becomes "cup above table", and "cat chased by dog" becomes "dog chas cat".
    """
    relation = _core(statement.relation)
    passive = re.fullmatch(rf"(\w+ed|{'|'.join(_PARTICIPLES)})((?: \w+)?) by", relation)
    if passive:
        relation = _PARTICIPLES.get(passive[1], passive[1]) + passive[2]
    key, turned = _place_keys().get(_key(relation), (_key(relation), False))
    if turned != bool(passive):
        return Statement(statement.object, key, statement.subject)
    return Statement(statement.subject, key, statement.object)


def as_sentence(statement: Statement) -> str:
    """Write a statement out. Entailment models learnt from sentences, and miss who does what in three bare phrases."""
    subject, relation, object = statement
    words = words_of(relation)
    if not set(words) - AUXILIARIES - {"not"}:
        return f"The {subject} {relation} {object}."
    has_verb = words[0] in AUXILIARIES | {"do", "have"} or re.search(r"(?<!s|d)s$|[^r]ds$", words[0])
    return f"The {subject} {'' if has_verb else 'is '}{relation} the {object}."


def _core(relation: str) -> str:
    return _POSTURE.sub("", " ".join(word for word in words_of(relation) if word not in AUXILIARIES | ARTICLES))


@cache
def _place_keys() -> dict[str, tuple[str, bool]]:
    return {
        _key(wording): (place, turned)
        for place, sides in _PLACES.items()
        for turned, wordings in zip((False, True), sides, strict=True)
        for wording in wordings.split(", ")
    }


def _key(relation: str) -> str:
    """The same for "carry", "carries", "carried" and "carrying"."""
    stems = re.sub(r"(?<=\w\w)(?:ing|(?<!e)ed|es|(?<!s)s|e)\b", "", relation)
    return re.sub(r"(\w)\1\b", r"\1", stems).replace("y", "i")
