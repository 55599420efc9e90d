"""Asking for triplets one sentence at a time, in that sentence's own words."""

import json
import re
from typing import Any

from diagnosis.method.statements import BULLET, Statement, make_statement
from diagnosis.method.words import ARTICLES, AUXILIARIES, IMAGE_WORDS, PREPOSITIONS, words_of

MAX_PHRASE_WORDS = 4

_NEVER_IN_A_CONCEPT = (
    ARTICLES
    | AUXILIARIES
    | IMAGE_WORDS
    | set("and as because but has have it or since so that there these they this those which while who".split())  # noqa: SIM905
)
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


def sentence_pattern(sentence: str) -> str | None:
    """Return a regular expression for one keyed triplet in the sentence's words; None if it has too few."""
    if not (phrases := _phrase_patterns(sentence)):
        return None
    concept, relation = phrases
    return rf"\(Entity: {concept}, Relationship: {relation}, Entity: {concept}\)"


def sentence_schema(sentence: str) -> dict[str, Any] | None:
    """Return the same constraint as a JSON schema, for endpoints."""
    if not (phrases := _phrase_patterns(sentence)):
        return None
    concept, relation = ({"type": "string", "pattern": f"^{phrase}$"} for phrase in phrases)
    return {
        "type": "object",
        "properties": {"subject": concept, "relation": relation, "object": concept},
        "required": list(Statement._fields),
        "additionalProperties": False,
    }


def parse_schema_reply(reply: str) -> Statement | None:
    """Read a reply to `sentence_schema`, with or without a code fence."""
    try:
        fields = json.loads(reply[reply.find("{") : reply.rfind("}") + 1])
    except ValueError:
        return None
    phrases = [fields.get(name) for name in Statement._fields]
    return make_statement(*phrases) if all(isinstance(phrase, str) for phrase in phrases) else None


def keeps_to_sentence(statement: Statement, sentence: str) -> bool:
    """Whether the statement relates two different phrases in the sentence's words. A server may ignore a schema."""
    return statement.subject != statement.object and set(words_of(str(statement))) <= set(words_of(sentence))


def _phrase_patterns(sentence: str) -> tuple[str, str] | None:
    """Words hold no character that needs escaping, and plain groups are what every engine reads."""
    words = list(dict.fromkeys(words_of(sentence)))
    inner = [word for word in words if word not in _NEVER_IN_A_CONCEPT]
    last = [word for word in inner if word not in PREPOSITIONS]
    linking = [word for word in words if word not in ARTICLES | IMAGE_WORDS]
    if len(last) < 2 or len(linking) < 3:
        return None
    more = f"{{0,{MAX_PHRASE_WORDS - 1}}}"
    return f"(({'|'.join(inner)}) ){more}({'|'.join(last)})", f"(({'|'.join(linking)}) ){more}({'|'.join(linking)})"
