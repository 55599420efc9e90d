"""The outcomes of an open answer: which of its nouns are still mentioned."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from textblob.en import tag

from diagnosis.method.answers import parse_answer
from diagnosis.method.words import IMAGE_WORDS, noun_key, noun_keys, words_of

# These speak of the picture or the reply, not of anything in the scene.
_FRAMING = IMAGE_WORDS | noun_keys("answer background description foreground scene")


class NounOutcomes(NamedTuple):
    nouns: list[str]
    mentioned: np.ndarray
    """A row for each reply and a column for each noun: 1 where the reply mentions it."""
    unreadable: int

    @property
    def share(self) -> np.ndarray:
        """The share of the nouns that each reply keeps. Its effect is the mean of the nouns' effects."""
        return self.mentioned.mean(axis=1)


def nouns_of(text: str) -> list[str]:
    """Return an English text's nouns in order, each once, as first written but in lower case."""
    nouns: dict[str, str] = {}
    for token, part_of_speech in tag(text.replace("’", "'").replace("*", " ")):
        words = words_of(token)
        if part_of_speech.startswith("NN") and len(words) == 1 and len(words[0]) > 1:
            nouns.setdefault(noun_key(words[0]), words[0])
    return [noun for key, noun in nouns.items() if key not in _FRAMING and key in noun_keys(text)]


def noun_outcomes(original: str, replies: Sequence[str]) -> NounOutcomes | None:
    """Look for each noun of the unoccluded reply, singular or plural, in every reply. None if it has no noun."""
    nouns = nouns_of(original)
    if not nouns:
        return None
    keys = [noun_key(noun) for noun in nouns]
    mentioned = [[key in present for key in keys] for present in map(noun_keys, replies)]
    unreadable = sum(parse_answer(reply, kind="open", choices=None) is None for reply in replies)
    return NounOutcomes(nouns, np.array(mentioned, dtype=float).reshape(len(replies), len(nouns)), unreadable)
