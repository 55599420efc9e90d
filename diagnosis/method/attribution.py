"""Causal attribution: how many of a graph's triplets a reasoning identifies (ViLCaR's formula 1)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from annotation.graphs.causal.values import CausalGraph, Thing, things_in
from diagnosis.method.stems import carries_meaning, stem

SHARE_OF_ELEMENTS = 0.5


class Phrase(NamedTuple):
    """Words, each with a row in both matrices."""

    words: Sequence[str]
    contextual: np.ndarray
    static: np.ndarray

    def at(self, places: Sequence[int]) -> "Phrase":
        rows = list(places)
        return Phrase([self.words[row] for row in rows], self.contextual[rows], self.static[rows])

    def meaningful(self) -> "Phrase":
        return self.at([place for place, word in enumerate(self.words) if carries_meaning(word)])


class Match(NamedTuple):
    score: float
    words: str
    """The reasoning's words that come closest."""


def claims_of(graph: CausalGraph) -> list[tuple[str, ...]]:
    """Return the triplets, and then as a claim of one element each object that is in none."""
    stated = {thing for each in graph.elements if not isinstance(each, Thing) for thing in things_in(each)}
    return [*graph.triplets, *((thing.name,) for thing in graph.objects if thing not in stated)]


def best_match(element: Phrase, reasoning: Phrase) -> Match:
    """Return the highest S = S_contextual * S_static * (1 + P_unigram) over the reasoning's spans.

    Function words are dropped from both first, so a bare "is" or "on" matches nothing. A span has at most as many words
    as the element. Each similarity is the cosine of the summed unit vectors, and 0 if negative. P_unigram is the share
    of the element's stems that the span has.
    """
    element, reasoning = element.meaningful(), reasoning.meaningful()
    wanted, said = {stem(word) for word in element.words}, [stem(word) for word in reasoning.words]
    best = Match(0.0, "")
    for length in range(1, min(len(element.words), len(said)) + 1):
        unigrams = [len(wanted & {*said[start : start + length]}) for start in range(len(said) - length + 1)]
        scores = (
            _cosines(element.contextual, reasoning.contextual, length)
            * _cosines(element.static, reasoning.static, length)
            * (1 + np.array(unigrams) / len(wanted))
        )
        if scores[start := int(scores.argmax())] > best.score:
            best = Match(float(scores[start]), " ".join(reasoning.words[start : start + length]))
    return best


def is_identified(scores: Sequence[float], threshold: float) -> bool:
    """Whether at least half of a triplet's elements pass the threshold: two of the three."""
    return sum(score > threshold for score in scores) >= SHARE_OF_ELEMENTS * len(scores)


def attribution(triplets: Sequence[Sequence[float]], threshold: float) -> float | None:
    """Return the share of the triplets identified, given their elements' scores; None if there is no triplet."""
    return sum(is_identified(scores, threshold) for scores in triplets) / len(triplets) if triplets else None


def _cosines(element: np.ndarray, reasoning: np.ndarray, length: int) -> np.ndarray:
    spans = np.lib.stride_tricks.sliding_window_view(_unit(reasoning), length, axis=0).sum(axis=-1)
    return (_unit(spans) @ _unit(_unit(element).sum(axis=0))).clip(0, 1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-12)
