import pytest

from diagnosis.method.behaviour import Thresholds
from diagnosis.method.contradictions import contradicts, entailment_queries
from diagnosis.method.relations import as_sentence
from diagnosis.method.statements import Statement


def statements(text):
    return [Statement(*part.split(", ")) for part in text.split(" | ")]


def verdict(text, model):
    first, second = statements(text)
    probabilities = [model(*query) for query in entailment_queries(first, second)]
    return contradicts(first, second, probabilities, thresholds=Thresholds())


@pytest.mark.parametrize(
    "pair",
    [
        "dog, chasing, cat | cat, chases, dog",
        "dogs, chase, cats | dog, is being chased by, cat",
        "man, carries, boy | man, carried by, boy",
        "man, feeding, boy | man, fed by, boy",
        "cup, on, book | book, resting on top of, cup",
        "cup, on, book | cup, beneath, book",
        "bike, left of, car | car, to the left of, bike",
        "brown dog, biting, black dog | black dog, biting, brown dog",
        "snow, covered with, leaves | leaves, covered with, snow",
    ],
)
def test_swapped_roles_contradict_even_if_the_model_misses_them(pair):
    assert verdict(pair, lambda *_: 0)


@pytest.mark.parametrize(
    "pair",
    [
        "dogs, chasing, cat | cat, chased by, dog",
        "man, wears, hat | hat, worn by, man",
        "cup, on, table | table, under, cup",
        "cup, on, table | table, on, floor",
        "car, behind, bus | bus, parked in front of, car",
        "man, has on, cap | cap, on, man",
        "car, parked by, bus | bus, parked by, car",
        "person, watching, person | person, watches, person",
    ],
)
def test_passives_and_converses_are_no_swap(pair):
    assert not verdict(pair, lambda *_: 0)


@pytest.mark.parametrize(
    "pair",
    [
        "dog, chasing, cat | cat, chased by, dog",
        "knife, right of, plate | plate, left of, knife",
        "man, riding, horse | horse, carries, man",
    ],
)
def test_the_same_thing_from_the_other_end_holds_even_if_the_model_objects(pair):
    assert not verdict(pair, lambda *_: 1)


def test_postures_are_left_to_the_model():
    assert verdict("woman, sitting on, bench | woman, standing on, bench", lambda *_: 1)


@pytest.mark.parametrize("relation", ["next to", "standing by", "is near", "playing with", "talking to", "hugging"])
def test_a_mutual_relation_holds_both_ways_even_if_the_model_objects(relation):
    assert not verdict(f"man, {relation}, woman | woman, {relation}, man", lambda *_: 1)


def test_a_mutual_relation_is_turned_to_face_the_other_statement():
    assert entailment_queries(*statements("cat, near, door | door, far from, cat")) == [
        ("The door is near the cat.", "The door is far from the cat."),
        ("The door is far from the cat.", "The door is near the cat."),
    ]
    assert len(entailment_queries(*statements("guy, near, lady | woman, beside, man"))) == 4


def test_the_model_must_see_a_contradiction_both_ways():
    pair = "glass, is, full | glass, is, empty"

    assert verdict(pair, lambda *_: 0.9)
    assert not verdict(pair, lambda premise, _: 1 if "full" in premise else 0.89)
    assert not verdict("glass, is, full | glass, is, full", lambda *_: 1)


@pytest.mark.parametrize(
    ("statement", "sentence"),
    [
        ("glass, is not, full", "The glass is not full."),
        ("man, holds, cup", "The man holds the cup."),
        ("man, crosses, road", "The man crosses the road."),
        ("man, is holding, cup", "The man is holding the cup."),
        ("bank, across from, park", "The bank is across from the park."),
    ],
)
def test_statements_are_written_out_as_sentences(statement, sentence):
    assert as_sentence(*statements(statement)) == sentence
