from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.graphs.causal.values import Attribute, CausalGraph, Relation, Thing
from diagnosis.method.graph_elements import elements_of, things_cited
from diagnosis.method.leakage import spells_out, with_answer_blanked
from diagnosis.method.overlap import bleu, rouge
from diagnosis.method.pruning import GUESSABLE, INSUFFICIENT, MINIMAL, Reading, prune
from diagnosis.method.splits import lenders, split_images
from diagnosis.method.statements import Statement

ROAD, WOMAN, UMBRELLA, DOG = map(Thing, ("road", "woman", "umbrella", "dog"))
WET, HOLDING, BROWN = Attribute(ROAD, "wet"), Relation(WOMAN, "holding", UMBRELLA), Attribute(DOG, "brown")
RULE = "If a road is wet, it has rained."
GRAPH = CausalGraph.of([WET, HOLDING, BROWN, RULE])


def pruned(support):
    return prune(GRAPH, lambda graph: Reading("", support(graph) > 0.5, support(graph)), topic="Has it rained?")


def test_pruning_keeps_what_the_answer_needs_and_says_what_went():
    found = pruned(lambda graph: {WET, HOLDING} <= set(graph.elements))

    assert (found.outcome, found.graph) == (MINIMAL, CausalGraph.of([WET, HOLDING, RULE]))
    assert {cut.element for cut in found.cuts} == {DOG, BROWN}


def test_an_assumption_that_suffices_alone_keeps_its_evidence():
    assert pruned(lambda graph: RULE in graph.elements).graph == CausalGraph.of([WET, RULE])


def test_what_was_needed_only_beside_something_misleading_goes_too():
    found = pruned(lambda graph: WET in graph.elements and (HOLDING not in graph.elements or BROWN in graph.elements))

    assert found.graph == CausalGraph.of([WET, RULE])


@pytest.mark.parametrize(("support", "outcome"), [(0.2, INSUFFICIENT), (0.9, GUESSABLE)])
def test_a_graph_that_makes_no_difference_is_marked_and_stays_whole(support, outcome):
    assert pruned(lambda graph: support)[:3] == (outcome, GRAPH, [])


def test_where_the_reader_can_guess_what_makes_it_surer_stays():
    found = pruned(lambda graph: 0.6 + 0.3 * (HOLDING in graph.elements) + 0.05 * (BROWN in graph.elements))

    assert (found.outcome, found.graph) == (MINIMAL, CausalGraph.of([WET, HOLDING, RULE]))


@pytest.mark.parametrize(
    ("statement", "elements"),
    [
        ("woman, holding, red umbrella", ["umbrella is red", "woman holding umbrella"]),
        ("roads, are, wet", ["roads is wet"]),
        ("man, eating, hot dog", ["man eating hot dog"]),
        ("meal, taking, place", []),
        ("clues, point to, answer", []),
        ("no people, on, road", []),
    ],
)
def test_statements_become_elements(statement, elements):
    assert list(map(str, elements_of(Statement(*statement.split(", "))))) == elements


def test_a_material_is_an_attribute_and_no_object():
    assert elements_of(Statement("table", "made of", "wood")) == [Attribute(Thing("table"), "wood", "made of")]


@pytest.mark.parametrize(
    ("kind", "choices", "answers", "expected"),
    [
        ("choice", ["rain", "snow"], ["rain"], True),
        ("choice", ["rain", "snow"], ["snow"], False),
        ("choice", ["black dog", "white dog"], ["white dog"], False),
        ("short", [], ["umbrellas"], True),
        ("short", [], ["blue umbrella"], False),
        ("short", [], ["yes"], False),
        ("open", [], ["The road is wet from rain."], True),
        ("open", [], ["A lorry spilled milk on the road."], False),
    ],
)
def test_a_graph_spells_out_an_answer_by_its_telling_words(kind, choices, answers, expected):
    assert spells_out(GRAPH, question="What happened?", kind=kind, choices=choices, answers=answers) is expected


def test_the_answer_is_blanked_in_assumptions_and_not_in_what_was_seen():
    graph = CausalGraph.of([Attribute(Thing("food"), "japanese"), "A food from Japan, a Japanese dish."])

    blanked = with_answer_blanked(graph, choices=["Japanese food", "Italian food"], answers=["Japanese food"])

    assert blanked == CausalGraph.of([*graph.attributes, "A food from _, _ dish."])


def test_an_assumptions_evidence_is_what_it_names_before_its_conclusion():
    cited = things_cited("The presence of a yellow safety vest and a truck in the image suggests that he is a builder.")

    assert cited == [Thing("safety vest"), Thing("truck")]


def test_overlap_scores_are_the_usual_ones_on_a_scale_to_one():
    references = ["Nothing alike here.", "the cat sat on the red mat"]

    assert bleu("The cat sat on the mat", references[1:]) == pytest.approx(
        2.718281828 ** (1 - 7 / 6) * (6 / 6 * 4 / 5 * 3 / 4 * 2 / 3) ** 0.25
    )
    assert rouge("The cats sat on the mat", references) == pytest.approx(2 * 6 / (6 + 7))
    assert bleu("", references) == rouge("", references) == 0


def test_the_split_is_80_10_10_by_samples_and_depends_on_the_seed_alone():
    images = [f"image {number}" for number in range(500) for _ in range(1 + number % 3)]

    splits = split_images(images, seed=0)

    shares = {split: count / len(images) for split, count in Counter(map(splits.get, images)).items()}
    assert shares == pytest.approx({"train": 0.8, "validation": 0.1, "test": 0.1}, abs=0.004)
    assert splits == split_images(images[::-1], seed=0) != split_images(images, seed=1)


@given(st.lists(st.sampled_from("abcd")).filter(lambda images: len(set(images)) > 1), st.integers(0, 9))
def test_a_control_graph_never_comes_from_the_same_image(images, seed):
    assert all(images[place] != image for image, place in zip(images, lenders(images, seed), strict=True))
