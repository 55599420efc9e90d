import pytest

from annotation.proposing.phrases import concepts_in, label_key, names_a_thing, noun_phrase


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The  Dogs", "a dog"),
        ("women", "woman"),
        ("people", "person"),
        ("benches", "bench"),
        ("gloves", "glove"),
        ("knives", "knife"),
        ("strawberries", "strawberry"),
        ("ties", "tie"),
        ("horses", "horse"),
        ("buses", "bus"),
        ("T-shirts", "t shirt"),
    ],
)
def test_spellings_of_one_label_agree(one, other):
    assert label_key(one) == label_key(other)


@pytest.mark.parametrize(
    ("one", "other"), [("glasses", "glass"), ("shorts", "short"), ("red car", "car"), ("猫", "犬")]
)
def test_other_labels_differ(one, other):
    assert label_key(one) != label_key(other)


@pytest.mark.parametrize(
    ("label", "noun"),
    [
        ("tall men in hats", "man"),
        ("a slice of pizza", "pizza"),
        ("cup of coffee", "cup"),
        ("girl holding a kite", "girl"),
        ("smiling girl", "girl"),
        ("the man's hat", "hat"),
        ("brick building", "building"),
        ("on the table", "table"),
    ],
)
def test_the_noun_says_what_a_thing_is(label, noun):
    assert noun_phrase(label)[-1] == noun


@pytest.mark.parametrize("label", ["white", "Happy", "two", "12", "running", "parked", "dark blue", "it", "the", ""])
def test_qualities_numbers_and_actions_are_not_things(label):
    assert not names_a_thing(label)


@pytest.mark.parametrize("label", ["red helmet", "two dogs", "ceiling", "bed", "butterfly", "narwhal", "shorts"])
def test_things_are_things(label):
    assert names_a_thing(label)


def test_a_question_gives_the_things_that_it_names():
    vocabulary = {"hot dog", "dog", "man", "hand", "white", "color", "room"}

    found = concepts_in("What color are the hot dogs in the man's hand? Is the man's room white?", vocabulary)

    assert found == ["hot dog", "man", "hand"]
