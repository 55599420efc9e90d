from diagnosis.method.nouns import noun_outcomes, nouns_of


def test_nouns_are_listed_once_without_those_about_the_picture():
    text = "The image shows two **dogs** on a woman’s red sofa. One dog is asleep in the background."

    assert nouns_of(text) == ["dogs", "woman", "sofa"]


def test_verbs_that_look_like_plurals_are_no_nouns():
    assert nouns_of("A woman rides a bike in front of the shops. It features two bells.") == [
        "woman",
        "bike",
        "shops",
        "bells",
    ]


def test_each_noun_of_the_original_answer_is_an_outcome():
    original = "A man is holding two puppies."

    outcomes = noun_outcomes(original, [original, "A puppy and a woman.", "Men.", ""])

    assert outcomes.nouns == ["man", "puppies"]
    assert outcomes.mentioned.tolist() == [[1, 1], [0, 1], [1, 0], [0, 0]]
    assert outcomes.share.tolist() == [1, 0.5, 0.5, 0]
    assert outcomes.unreadable == 1


def test_an_answer_without_nouns_has_no_outcomes():
    assert noun_outcomes("It is very dark.", ["It is very dark."]) is None
