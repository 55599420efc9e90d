"""Reading a model's reply as an answer, and scoring it."""

import re
import unicodedata
from collections.abc import Sequence
from string import ascii_uppercase

from diagnosis.method.words import ARTICLES

VQA_REFERENCES = 10

_NUMBER_WORDS = "zero one two three four five six seven eight nine ten".split()  # noqa: SIM905
_DIGITS = {"none": "0"} | {word: str(number) for number, word in enumerate(_NUMBER_WORDS)}
_MARKS = ';/[]"{}()=+\\_-><@`,?!'
_LOST_APOSTROPHE = re.compile(
    r"(?:ain|aren|can|couldn|didn|doesn|don|hadn|hasn|haven|isn|mustn|shouldn|wasn|weren|won|wouldn)(?=t$)"
    r"|(?:he|how|that|there|what|where|who)(?=s$)|(?:they|you)(?=(?:re|ve|ll|d)$)|o(?=clock$)|ma(?=am$)"
)
_TYPOGRAPHY = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "—": "-", "*": None})
_ANSWER_PREFIX = re.compile(r"^(?:(?:the )?(?:final |correct |short )?answer(?:\s*:|\s+is\b\s*:?)\s*)+", re.I)

_ANSWER_CUE = re.compile(r"\b(?:answer(?:\s*:|\s+is\b\s*:?)|(?:correct|right|best) (?:option|choice) is\b\s*:?)", re.I)
_LONE_LETTER = re.compile(r"\W*(?:(?:option|choice)\s+)?\(?([a-z])\W*", re.I)
_MARKED_LETTER = re.compile(
    r"(?:\b(?i:option|choice|letter)\s+(?P<named>[A-Z])\b"
    r"|(?:^|(?<=[(\[]))(?P<small>[a-z])(?=[)\]]|[.:]\s)"
    r"|(?:^|(?<=[(\[])|(?<=[:,/•-])|(?<=[:,.•-]\s)|(?<=\b(?:is|be|or)\s)|(?<=\b(?:and|not)\s))"
    r"(?P<capital>[A-Z])(?=[:)\],/]|\.(?!\w)|\s*$|\s+(?:-|\(|(?:or|and|is|because)\b)))",
    re.M,
)
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])(?<!\b[A-Za-z]\.)\s+|\n+")
_CLAUSE_BREAK = re.compile(r"[;,]|\bbut\b", re.I)
_DOUBT = re.compile(
    r"\b(?:not|no|never|neither|nor|cannot|unable|unclear|impossible|whether|without|rather than|instead of)\b|n't\b",
    re.I,
)
_DENIED_AFTERWARDS = re.compile(r"\W*(?:(?:is|are|was|were|does|do|can)(?: not|n't|not)\b|is (?:wrong|incorrect))")
_SECOND_THOUGHTS = re.compile(r"\b(?:however|but|actually|instead|therefore|so|thus|or|could|might|may)\b", re.I)


def normalise(text: str) -> str:
    """Return text as VQA's evaluation compares it.

    Lower case; no articles; numbers up to ten as digits; contractions with their apostrophe. Full stops go, except
    before a digit. Other marks become spaces, but vanish where one of their kind touches a space, or where the text
    has a thousands separator. Unlike in VQA, a text of articles alone ("A") keeps them.
    """
    text = " ".join(_plain(text).lower().split())
    has_thousands = re.search(r"\d,\d", text)
    marks = {mark: "" if has_thousands or f"{mark} " in text or f" {mark}" in text else " " for mark in _MARKS}
    words = re.sub(r"\.(?!\d)", "", text.translate(str.maketrans(marks))).split()
    words = [word for word in words if word not in ARTICLES] or words
    return " ".join(_with_apostrophe(_DIGITS.get(word, word)) for word in words)


def parse_answer(reply: str, *, kind: str, choices: Sequence[str] | None) -> str | None:
    """Return the option's letter, the normalised short answer or the open text; None if the reply gives none."""
    if not any(character.isalnum() for character in reply):
        # An option may be a bare symbol.
        return _option_written_out(reply, choices or ()) if kind == "choice" else None
    if kind == "choice":
        return _read_choice(reply, choices or ())
    if kind == "short":
        return normalise(_ANSWER_PREFIX.sub("", _plain(reply))) or None
    if kind == "open":
        return reply.strip()
    raise ValueError(f"A question is of kind choice, short or open, not {kind!r}.")


def score_answer(
    parsed: str | None, *, kind: str, choices: Sequence[str] | None, answers: Sequence[str] | None
) -> float | None:
    """Return a closed answer's score from 0 to 1, or None without references. An unreadable answer scores 0.

    With ten references a short answer gets VQA accuracy: the mean, over the ten ways to leave one out, of
    min(1, matches / 3). Otherwise it must equal a reference in full.
    """
    if kind not in ("choice", "short"):
        raise ValueError(f"Only choices and short answers are scored by comparison, not {kind!r} ones.")
    if not answers:
        return None
    if parsed is None:
        return 0.0
    if kind == "choice":
        options = choices or ()
        chosen = options[ascii_uppercase.index(parsed)]
        return float(chosen in answers or parsed in {_option_written_out(answer, options) for answer in answers})
    matches = [normalise(answer) == parsed for answer in answers]
    if len(answers) != VQA_REFERENCES:
        return float(any(matches))
    return sum(min(3, sum(matches) - left_out) for left_out in matches) / (3 * VQA_REFERENCES)


def _plain(text: str) -> str:
    """Drop invisible characters, Markdown's emphasis and typographic marks."""
    visible = "".join(character for character in text if unicodedata.category(character) != "Cf")
    return unicodedata.normalize("NFC", visible).translate(_TYPOGRAPHY).strip()


def _with_apostrophe(word: str) -> str:
    found = _LOST_APOSTROPHE.match(word)
    return f"{found[0]}'{word[found.end() :]}" if found else word


def _read_choice(reply: str, choices: Sequence[str]) -> str | None:
    """Try what follows the last "Answer:" first, and then the whole reply."""
    text = _plain(reply)
    stated = _ANSWER_CUE.split(text)[-1].strip()
    if lone := _LONE_LETTER.fullmatch(stated.partition("\n\n")[0]):
        letter = lone[1].upper()
        return letter if letter in ascii_uppercase[: len(choices)] else _option_written_out(stated, choices)
    return _option_written_out(stated, choices) or _option_named(stated, choices)


def _option_written_out(text: str, choices: Sequence[str]) -> str | None:
    """The one option that is the whole text. The exact spelling comes first, since "-1" and "1" normalise alike."""
    for spelling in (str.strip, lambda words: _plain(words).casefold().rstrip("."), normalise):
        same = [letter for letter, option in zip(ascii_uppercase, choices) if spelling(option) == spelling(text) != ""]  # noqa: B905
        if same:
            return same[0] if len({choices[ascii_uppercase.index(letter)] for letter in same}) == 1 else None
    return None


def _option_named(text: str, choices: Sequence[str]) -> str | None:
    """The only option that the text affirms; or that its first sentence does, if the rest merely elaborates."""
    sentences = [sentence for sentence in _SENTENCE_BREAK.split(text) if sentence.strip()]
    letters = [_letters_affirmed(sentence) for sentence in sentences]
    texts = [_texts_affirmed(sentence, choices) for sentence in sentences]
    if by_letter := set[str]().union(*letters):
        beside = next(named for marked, named in zip(letters, texts, strict=True) if marked)
        # "A. dog", where the dog is option B, names two options.
        named = by_letter if by_letter & beside else by_letter | beside
    else:
        named = set[str]().union(*texts)
        elaborates = "\n" not in text and not any(
            options - texts[0] and (_SECOND_THOUGHTS.search(sentence) or _option_written_out(sentence, choices))
            for sentence, options in zip(sentences[1:], texts[1:], strict=True)
        )
        if len(named) > 1 and elaborates:
            named = texts[0]
    return named.pop() if len(named) == 1 and named <= set(ascii_uppercase[: len(choices)]) else None


def _letters_affirmed(sentence: str) -> set[str]:
    sentence = sentence.strip()
    return {
        found[found.lastgroup or 0].upper()
        for found in _MARKED_LETTER.finditer(sentence)
        if _is_affirmed(_CLAUSE_BREAK.split(sentence[: found.start()])[-1], sentence[found.end() :])
    }


def _texts_affirmed(sentence: str, choices: Sequence[str]) -> set[str]:
    """Longer options are looked for first, so that "red and green" does not also name "red"."""
    if sentence.endswith("?"):
        return set()
    # As pronouns, "one" and "none" are no numbers.
    sentence = re.sub(r"\b(?:n?one of|(?:the|this|that|which|no) one)\b", "not", sentence, flags=re.I)
    text = _in_clauses(sentence)
    options = [(_in_clauses(option), letter) for letter, option in zip(ascii_uppercase, choices, strict=False)]
    named = set()
    for option, letter in sorted(options, key=lambda pair: -len(pair[0])):
        # "No" answers a question only as a clause of its own.
        after = r"(?= ;|$)" if option == "no" else r"(?!\S)"
        pattern = re.compile(r"(?<!\S)" + r" (?:; )?".join(map(re.escape, option.replace(";", "").split())) + after)
        if option.strip(" ;") and any(
            _is_affirmed(text[: found.start()].rpartition(";")[2], text[found.end() :].partition(";")[0])
            for found in pattern.finditer(text)
        ):
            named |= {letter} | {other for same, other in options if same == option}
        text = pattern.sub("_", text) if option.strip(" ;") else text
    return named


def _in_clauses(text: str) -> str:
    return " ; ".join(filter(None, map(normalise, re.split(r"[;:]|,(?!\d)|\bbut\b", text))))


def _is_affirmed(before: str, after: str) -> bool:
    return not _DOUBT.search(before) and not _DENIED_AFTERWARDS.match(after)
