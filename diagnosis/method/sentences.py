"""Asking for triplets one sentence at a time, in that sentence's own words."""

import re
from collections.abc import Sequence
from typing import Any

from diagnosis.method.statements import BULLET, Statement
from diagnosis.method.words import words_of

_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Za-z]\.)(?<!\b(?:Mr|Dr|St)\.)\s+")


def rationale_sentences(rationale: str, *, cut_off: bool = False) -> list[str]:
    """Split bullets and prose into sentences, each once. Headings go, and so does an unfinished last sentence."""
    lines = (BULLET.sub("", line.replace("**", "")).strip() for line in rationale.splitlines())
    sentences = [sentence for line in lines for sentence in _SENTENCE_END.split(line) if sentence]
    if cut_off and sentences and not rationale.rstrip(" ").endswith((".", "!", "?", "\n")):
        sentences.pop()
    distinct: dict[tuple[str, ...], str] = {}
    for sentence in sentences:
        if len(words := words_of(sentence)) > 1 and not sentence.endswith(":"):
            distinct.setdefault(tuple(words), sentence)
    return list(distinct.values())


def in_template(statement: Statement) -> str:
    return f"(Entity: {statement.subject}, Relationship: {statement.relation}, Entity: {statement.object})"


def pattern_of(statements: Sequence[Statement]) -> str:
    """Return a regular expression for any one of these. `re.escape` would write escapes that Rust refuses."""
    return "|".join(re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", in_template(each)) for each in statements)


def schema_of(statements: Sequence[Statement]) -> dict[str, Any]:
    """Return the same constraint as a JSON schema, for endpoints."""
    return {
        "type": "object",
        "properties": {"triplet": {"type": "string", "enum": [in_template(each) for each in statements]}},
        "required": ["triplet"],
        "additionalProperties": False,
    }


def keeps_to_sentence(statement: Statement, sentence: str) -> bool:
    """Whether the statement relates two different phrases in the sentence's words. A server may ignore a schema."""
    said = {*words_of(sentence), "is"}
    return statement.subject != statement.object and set(words_of(str(statement))) <= said
