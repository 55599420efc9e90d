"""English words, reduced far enough to tell whether two texts name the same thing."""

import re
import unicodedata
from functools import lru_cache

ARTICLES = frozenset({"a", "an", "the"})
AUXILIARIES = frozenset("am are be been being is was were".split())  # noqa: SIM905
PREPOSITIONS = frozenset(
    "about above across against along among around at behind below beneath beside between by for from in inside into "  # noqa: SIM905
    "near of off on onto outside over through to toward towards under underneath with within without".split()
)
IMAGE_WORDS = frozenset({"image", "photo", "photograph", "picture"})

_WORD = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*")
_IRREGULAR_PLURALS = {
    "buses": "bus",
    "calves": "calf",
    "children": "child",
    "feet": "foot",
    "geese": "goose",
    "knives": "knife",
    "leaves": "leaf",
    "loaves": "loaf",
    "menus": "menu",
    "mice": "mouse",
    "people": "person",
    "scarves": "scarf",
    "shelves": "shelf",
    "skis": "ski",
    "taxis": "taxi",
    "teeth": "tooth",
    "wolves": "wolf",
}
_ENDINGS = [
    (re.compile(r"men$"), "man"),
    (re.compile(r"(?:(?<=..[^siu])|(?<=^.[^aeious]))s$"), ""),
    (re.compile(r"(?:(?<=ch|sh|ss|.x)|(?<=..o))e$"), ""),
    (re.compile(r"(?<=..)ie$"), "y"),
]


def words_of(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFC", text.lower()))


@lru_cache(maxsize=2**14)
def noun_key(word: str) -> str:
    """Return a key, not always a word, that a noun shares with its plural and its possessive."""
    word = re.sub(r"['’]s$", "", word)
    word = _IRREGULAR_PLURALS.get(word, word)
    for ending, replacement in _ENDINGS:
        word = ending.sub(replacement, word)
    return word


def noun_keys(text: str) -> set[str]:
    """Return the key of every word, and of every part of a hyphenated one."""
    return {noun_key(part) for word in words_of(text) for part in (word, *word.split("-"))}


def head_of(phrase: str) -> str:
    """Return the key of the word that a noun phrase is about: "hat" for "red hats with feathers"."""
    words = words_of(phrase)
    end = next((place for place, word in enumerate(words) if place and word in PREPOSITIONS), len(words))
    return noun_key(words[end - 1]) if words else ""
