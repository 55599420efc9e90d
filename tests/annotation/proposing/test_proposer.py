import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.datasets.models import Label
from annotation.datasets.vocabulary import shipped_labels
from annotation.graphs.triplets import Triplet
from annotation.jobs.profiles import PROFILES
from annotation.proposing.experience import Experience
from annotation.proposing.kinds import SOUGHT, UNKNOWN, kind_of
from annotation.proposing.priors import RULES
from annotation.proposing.proposer import Proposer
from tests.annotation.proposing.scenes import (
    CUP,
    KITCHEN,
    PERSON,
    SHIRT,
    TABLE,
    FondScorer,
    ListedDetector,
    TopicEmbedder,
)

PIXELS = PIL.Image.new("RGB", (160, 120))


def proposer(found, scorer=None, embedder=None, taught=()):
    helpers = ListedDetector(*found), scorer or FondScorer(), embedder or TopicEmbedder()
    return Proposer(PROFILES["compact"], *helpers, {"cup", "mug", "woman", "animal", "shirt"}, Experience(taught))


def texts(found, question="", **options):
    return [str(each.triplet) for each in proposer(found, **options).propose(PIXELS, [question])[0]]


def test_things_are_related_by_where_they_are():
    [proposals] = proposer(KITCHEN).propose(PIXELS, [""])

    assert [each.triplet for each in proposals[:2]] == [
        Triplet("person", PERSON, "wearing", "shirt", SHIRT),
        Triplet("cup", CUP, "on", "table", TABLE),
    ]
    assert "cup on table" not in texts([("table", TABLE, 1), ("cup", (100, 0, 115, 20), 1)])


def test_each_question_has_its_own_order_from_one_detection():
    shared = proposer(KITCHEN)

    about_cup, about_shirt = shared.propose(PIXELS, ["Where are the cups?", "What colour is the shirt?"])

    assert (str(about_cup[0].triplet), str(about_shirt[0].triplet)) == ("cup on table", "person wearing shirt")
    assert shared.detector.calls == 1


def test_a_thing_on_the_questions_topic_rises_unnamed():
    assert texts(KITCHEN, "Is there anything to drink?", embedder=TopicEmbedder("drink", "cup"))[0] == "cup on table"


def test_the_questions_word_names_a_thing_unless_it_is_vague():
    found = [*KITCHEN, ("mug", CUP, 0.9), ("cat", (120, 40, 150, 75), 0.9), ("animal", (120, 40, 150, 75), 0.95)]

    about_both, plain = proposer(found).propose(PIXELS, ["Is the animal by the mug?", ""])

    assert {each.triplet.subject for each in about_both if each.triplet.relation == "on"} == {"mug", "cat"}
    assert "mug" not in str(plain)


def test_a_garment_has_one_name_and_one_wearer():
    found = [*KITCHEN, ("jacket", (12, 30, 48, 70), 0.8), ("person", (0, 0, 75, 120), 0.99)]

    worn = [each.triplet for each in proposer(found).propose(PIXELS, [""])[0] if each.triplet.relation == "wearing"]

    assert worn == [Triplet("person", PERSON, "wearing", "shirt", SHIRT)]


def test_a_person_wears_one_pair_of_trousers():
    found = [("person", PERSON, 1), ("jeans", (12, 65, 48, 105), 0.95), ("pants", (12, 90, 30, 105), 0.8)]

    assert texts(found) == ["person wearing jeans"]


@pytest.mark.parametrize("verb", ["holding", "eating"])
def test_the_image_decides_between_actions(verb):
    found = [("person", PERSON, 1), ("sandwich", (25, 25, 40, 40), 1)]

    assert texts(found, scorer=FondScorer(verb)) == [f"person {verb} sandwich"]


def test_curated_graphs_teach_relations_and_new_things():
    found = [*KITCHEN, ("teapot", (125, 62, 150, 90), 0.9)]
    lessons = [
        Triplet("Cups", CUP, "standing on", "table", TABLE),
        Triplet("teapot", (80, 70, 95, 90), "sitting on", "table", TABLE),
    ]

    assert "teapot" not in str(texts(found))
    assert "cup on table" in texts(found, taught=lessons)
    assert {"cup standing on table", "teapot sitting on table"} <= set(texts(found, taught=lessons * 6))


def test_a_lesson_holds_only_where_things_are_arranged_alike():
    lessons = [Triplet("cup", (100, 119, 115, 140), "under", "table", TABLE)] * 20

    assert "cup on table" in texts(KITCHEN, taught=lessons)


def test_rules_use_the_vocabularys_relations_and_kinds_that_exist():
    kinds = {kind_of(label) for label in [*SOUGHT, "wheel"]}

    assert {rule.relation for rule in RULES} <= set(shipped_labels(Label.Kind.RELATION))
    assert {kind for rule in RULES for kind in f"{rule.subjects} {rule.objects}".split()} == kinds | {UNKNOWN}
    assert UNKNOWN not in kinds


boxes = st.tuples(st.integers(0, 100), st.integers(0, 60), st.integers(1, 60), st.integers(1, 60)).map(
    lambda box: (box[0], box[1], box[0] + box[2], box[1] + box[3])
)


@given(st.lists(st.tuples(st.sampled_from(SOUGHT), boxes, st.floats(0.5, 1)), max_size=30))
def test_any_scene_gives_at_most_15_distinct_pairs_best_first(found):
    [proposals] = proposer(found).propose(PIXELS, ["What is this?"])

    pairs = {frozenset([each.triplet[:2], each.triplet[3:]]) for each in proposals}
    scores = [each.score for each in proposals]
    assert len(pairs) == len(proposals) <= 15
    assert scores == sorted(scores, reverse=True)
    assert all(0 < score < 1 for score in scores)
