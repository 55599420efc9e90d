"""The outcomes of an open answer: which of its nouns are still mentioned."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from textblob.en import tag

from diagnosis.method.answers import parse_answer
from diagnosis.method.words import IMAGE_WORDS, noun_key, noun_keys, words_of

# These speak of the picture, the reply or a position, and name nothing that is there.
_FRAMING = IMAGE_WORDS | noun_keys("answer background description foreground scene front side top bottom middle center")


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
    tagged = [("", ""), *tag(text.replace("’", "'").replace("*", " ")), ("", "")]
    for (_, before), (token, part), (_, after) in zip(tagged, tagged[1:], tagged[2:], strict=False):
        # The tagger goes by the word alone, and takes the verb of "a woman rides a bike" for a plural.
        is_verb = part == "NNS" and before in ("NN", "PRP", "CC") and after in ("DT", "CD", "PRP", "PRP$")
        words = words_of(token)
        if part.startswith("NN") and not is_verb and len(words) == 1 and len(words[0]) > 1:
            nouns.setdefault(noun_key(words[0]), words[0])
    # Splitting "don't" or "o'clock" makes tokens that no reply has as words.
    wanted = noun_keys(text) - _FRAMING
    return [noun for key, noun in nouns.items() if key in wanted]


def noun_outcomes(original: str, replies: Sequence[str]) -> NounOutcomes | None:
    """Look for each noun of the unoccluded reply, singular or plural, in every reply. None if it has no noun."""
    nouns = nouns_of(original)
    if not nouns:
        return None
    keys = [noun_key(noun) for noun in nouns]
    mentioned = [[key in present for key in keys] for present in map(noun_keys, replies)]
    unreadable = sum(parse_answer(reply, kind="open", choices=None) is None for reply in replies)
    return NounOutcomes(nouns, np.array(mentioned, dtype=float).reshape(len(replies), len(nouns)), unreadable)
