"""From the triplets of a model's sentences to a causal graph's objects, attributes and relations."""

import re

from annotation.graphs.causal.values import IS, Attribute, Element, Relation, Thing
from annotation.graphs.triplets import MAX_LABEL_LENGTH
from annotation.proposing.phrases import names_a_thing
from diagnosis.method.statements import Statement
from diagnosis.method.word_classes import classify
from diagnosis.method.words import IMAGE_WORDS, head_of, noun_keys

_TALK = IMAGE_WORDS | noun_keys(
    "answer clue evidence fact question sentence thing colour color direction doing feature material place sense theme"
)
"""Words of the instructions, and others that name nothing in a scene."""
_CONCLUSION = re.compile(r"\b(?:suggest|indicat|impl[iy]|mean|show|tell|is\b|are\b)")
_COMPOUND = re.compile(r"\b(?:hot dog|french fr|remote control|potted plant|(?:living|dining) (?:room|table)|parking)")
_QUALIFYING = re.compile(r"(?:is|are|was|were)(?: not)?|made (?:of|from)")


def elements_of(statement: Statement) -> list[Element]:
    """A leading adjective becomes an attribute, so that "yellow vest" and "vest" are one object."""
    if {head_of(statement.subject), head_of(statement.object)} & _TALK or statement.subject.startswith("no "):
        return []
    subject, qualities = _split(statement.subject)
    relation = re.sub(r"^(?:are|was|were)\b", IS, statement.relation)
    if _QUALIFYING.fullmatch(relation) or not names_a_thing(statement.object) or statement.object.startswith("no "):
        return [*qualities, Attribute(subject, statement.object, relation)]
    other, more = _split(statement.object)
    return [*qualities, *more, *([Relation(subject, relation, other)] if other != subject else [])]


def things_cited(assumption: str) -> list[Thing]:
    """Return the things that an assumption names before its conclusion, so that they too are looked for."""
    words, classes = classify(_CONCLUSION.split(assumption)[0])
    names = (" ".join(words[found.start() : found.end()]) for found in re.finditer("N+", classes))
    return [
        Thing(name)
        for name in names
        if len(name) <= MAX_LABEL_LENGTH and names_a_thing(name) and head_of(name) not in _TALK
    ]


def _split(phrase: str) -> tuple[Thing, list[Attribute]]:
    words, classes = classify(f"the {phrase}")
    if not re.fullmatch(r"DJ+N+", classes) or words[1:] != phrase.split() or _COMPOUND.search(phrase):
        return Thing(phrase), []
    thing = Thing(" ".join(words[classes.index("N") :]))
    return thing, [Attribute(thing, word) for word in words[1 : classes.index("N")] if not re.search(r"['’]", word)]
