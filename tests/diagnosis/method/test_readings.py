import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diagnosis.method.readings import readings_of, with_pronouns_resolved
from diagnosis.method.sentences import in_template, keeps_to_sentence, pattern_of, rationale_sentences


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("The goat is standing in a barn.", {"goat|standing in|barn"}),
        ("A girl holds a kite.", {"girl|holds|kite"}),
        ("A cat rests on the sofa.", {"cat|rests on|sofa"}),
        ("Behind the shed, there are horses.", {"horses|behind|shed"}),
        (
            "In this image I can see few people standing in front of the building.",
            {"people|standing in front of|building"},
        ),
        (
            "The shelf is filled with books, jars, and boxes.",
            {f"shelf|filled with|{each}" for each in ("books", "jars", "boxes")},
        ),
        ("The cows are grazing in a field, and the sky is clear.", {"cows|grazing in|field", "sky|is|clear"}),
        ("The bus is red and white in color.", {"bus|is|red and white"}),
        ("The rider is not wearing a helmet.", {"rider|not wearing|helmet"}),
        ("There are no people on the beach.", {"no people|on|beach"}),
        ("The boy is skiing.", {"boy|is|skiing"}),
        ("The image shows a yellow taxi.", {"taxi|is|yellow"}),
        ("In the background there are trees, poles and sky.", set()),
        ("A girl is standing and holding a kite.", {"girl|holding|kite"}),
        ("The vase is placed in the center of the image.", set()),
        ("Answer: B", set()),
    ],
)
def test_readings_keep_the_sentences_order_and_sense(sentence, expected):
    assert {"|".join(each) for each in readings_of(sentence)} == expected


def test_an_opening_pronoun_stands_for_the_last_subject():
    sentences = ["It is day.", "In the picture, a woman is on a boat.", "She is rowing.", "There is a gull above her."]

    assert with_pronouns_resolved(sentences) == [
        *sentences[:2],
        "The woman is rowing.",
        "There is a gull above the woman.",
    ]


def test_a_rationale_is_split_without_headings_repeats_or_a_cut_off_end():
    rationale = "**Reasons:**\n1. A cup is full. It is hot.\n* A cup is full.\n- The spoon is on the"

    assert rationale_sentences(rationale, cut_off=True) == ["A cup is full.", "It is hot."]


_WORDS = "the a no red cup dogs is are not on next to of and , ; that he it holding has there image shows x-0 é".split()  # noqa: SIM905


@given(st.lists(st.sampled_from(_WORDS) | st.text(max_size=4), max_size=14).map(" ".join))
def test_any_reading_matches_its_pattern(text):
    for sentence in with_pronouns_resolved(rationale_sentences(text)):
        readings = readings_of(sentence)
        assert all(re.fullmatch(pattern_of(readings), in_template(each)) for each in readings)


def test_a_statement_in_other_words_does_not_keep_to_the_sentence():
    [reading] = readings_of("A cup is on the table.")

    assert keeps_to_sentence(reading, "A cup is on the table.")
    assert not keeps_to_sentence(reading._replace(relation="under"), "A cup is on the table.")
