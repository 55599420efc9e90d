"""Worked examples of formula 1, on vectors whose cosines are known."""

import numpy as np
import pytest

from annotation.graphs.causal.values import Attribute, CausalGraph, Thing
from diagnosis.method.attribution import Phrase, attribution, best_match, claims_of, is_identified

# A word's contextual and static vectors. cos(cake, pastry) is 0.8 and 0.6; cos(cake, steel) is negative in both.
VECTORS = {
    "cake": ([1, 0, 0, 0], [1, 0, 0, 0]),
    "cakes": ([1, 0, 0, 0], [0.96, 0.28, 0, 0]),
    "pastry": ([0.8, 0.6, 0, 0], [0.6, 0.8, 0, 0]),
    "steel": ([-1, 0, 0, 0], [-1, 0, 0, 0]),
    "wedding": ([0, 0, 3, 0], [0, 0, 2, 0]),
}


def phrase(text):
    pairs = [VECTORS.get(word, ([0, 0, 0, 1], [0, 0, 0, 1])) for word in text.split()]
    return Phrase(text.split(), np.array([each[0] for each in pairs]), np.array([each[1] for each in pairs]))


@pytest.mark.parametrize(
    ("element", "reasoning", "score", "words"),
    [
        ("cake", "a cake", 1 * 1 * (1 + 1), "cake"),
        ("cake", "two cakes", 1 * 0.96 * (1 + 1), "cakes"),
        ("cake", "a pastry", 0.8 * 0.6 * (1 + 0), "pastry"),
        ("cake", "pastry or cake", 2, "cake"),
        ("wedding cake", "a cake", 0.5**0.5 * 0.5**0.5 * (1 + 1 / 2), "cake"),
        ("wedding cake", "the cake of a wedding", 2, "cake wedding"),
        ("wedding cake", "a wedding pastry", (1 + 0.8) / 2 * (1 + 0.6) / 2 * (1 + 1 / 2), "wedding pastry"),
        ("cake", "steel", 0, ""),
        ("is", "it is cake", 0, ""),
        ("cake", "", 0, ""),
    ],
)
def test_an_element_scores_by_its_best_span(element, reasoning, score, words):
    assert best_match(phrase(element), phrase(reasoning)) == (pytest.approx(score), words)


def test_a_triplet_needs_two_of_its_three_elements_above_the_threshold():
    assert is_identified([0.5, 0.1, 0.9], 0.4)
    assert not is_identified([2, 0.1, 0.1], 0.4)
    assert not is_identified([0.4, 0.4, 0.4], 0.4)


def test_attribution_is_the_share_of_triplets_identified():
    reasoning = phrase("a pastry for the wedding")
    triplets = [("cake", "typical", "wedding"), ("cake", "is", "steel")]

    scores = [[best_match(phrase(element), reasoning).score for element in triplet] for triplet in triplets]

    assert scores == [pytest.approx([0.48, 0, 2]), pytest.approx([0.48, 0, 0])]
    assert attribution(scores, 0.4) == 0.5
    assert attribution(scores, 0.5) == 0
    assert attribution([], 0.4) is None


def test_an_object_in_no_triplet_is_a_claim_of_its_own():
    graph = CausalGraph.of([Thing("veil"), Attribute(Thing("cake"), "tiered")])

    assert claims_of(graph) == [("cake", "is", "tiered"), ("veil",)]
