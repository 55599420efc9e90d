"""The one spelling under which short answers are compared."""

import re
import unicodedata

from diagnosis.method.words import ARTICLES

_NUMBER_WORDS = "zero one two three four five six seven eight nine ten".split()  # noqa: SIM905
_DIGITS = {"none": "0"} | {word: str(number) for number, word in enumerate(_NUMBER_WORDS)}
_MARKS = ';/[]"{}()=+\\_-><@`,?!'
_LOST_APOSTROPHE = re.compile(
    r"(?:ain|aren|can|couldn|didn|doesn|don|hadn|hasn|haven|isn|mustn|shouldn|wasn|weren|won|wouldn)(?=t$)"
    r"|(?:he|how|that|there|what|where|who)(?=s$)|(?:they|you)(?=(?:re|ve|ll|d)$)|o(?=clock$)|ma(?=am$)"
)
_TYPOGRAPHY = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "–": "-", "—": "-", "*": None})


def normalise(text: str) -> str:
    """Return text as VQA's evaluation compares it.

    Lower case; no articles; numbers up to ten as digits; contractions with their apostrophe. Full stops go, except
    before a digit. Other marks become spaces, but vanish where one of their kind touches a space, or where the text
    has a thousands separator. Unlike in VQA, a text of articles alone ("A") keeps them.
    """
    text = " ".join(plain_text(text).lower().split())
    has_thousands = re.search(r"\d,\d", text)
    marks = {mark: "" if has_thousands or f"{mark} " in text or f" {mark}" in text else " " for mark in _MARKS}
    words = re.sub(r"\.(?!\d)", "", text.translate(str.maketrans(marks))).split()
    words = [word for word in words if word not in ARTICLES] or words
    return " ".join(_with_apostrophe(_DIGITS.get(word, word)) for word in words)


def plain_text(text: str) -> str:
    """Drop invisible characters, Markdown's emphasis and typographic marks."""
    visible = "".join(character for character in text if unicodedata.category(character) != "Cf")
    return unicodedata.normalize("NFC", visible).translate(_TYPOGRAPHY).strip()


def _with_apostrophe(word: str) -> str:
    found = _LOST_APOSTROPHE.match(word)
    return f"{found[0]}'{word[found.end() :]}" if found else word
