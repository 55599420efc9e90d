import json

from annotation.graphs.causal.values import Attribute, CausalGraph, Relation, Thing
from tests.annotation.graphs.wedding import BRIDE, CAKE, CUSTOM, TIERED, VEIL, WEARING, WEDDING, WOMAN


def test_objects_of_one_name_stay_apart_in_json():
    first, second, third = Thing("man", (0, 0, 5, 5)), Thing("man", (5, 5, 9, 9)), Thing("man 2")
    graph = CausalGraph.of([Relation(first, "greeting", second), Attribute(second, "old"), third, *WEDDING.elements])

    assert list(graph.names.values())[:3] == ["man", "man 3", "man 2"]
    assert CausalGraph.from_json(json.loads(json.dumps(graph.as_json()))) == graph


def test_an_object_takes_its_attributes_and_relations_with_it():
    assert WEDDING.without(CAKE).elements == (WOMAN, VEIL, BRIDE, WEARING, CUSTOM)
    assert len(WEDDING.without(TIERED, CUSTOM)) == len(WEDDING) - 2


def test_a_new_box_reaches_every_statement():
    boxed = WEDDING.with_boxes({VEIL: (1, 1, 9, 9)})

    assert boxed.triplets == WEDDING.triplets
    assert WEARING.triplet is None
    assert boxed.relations[1].triplet == ("woman", WOMAN.box, "wearing", "veil", (1, 1, 9, 9))
