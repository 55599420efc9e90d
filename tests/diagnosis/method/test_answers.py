import pytest
from hypothesis import given
from hypothesis import strategies as st

from diagnosis.method.answers import parse_answer, score_answer
from diagnosis.method.outcomes import closed_outcomes

PETS = ["a cat", "a dog", "a horse", "a hot dog"]


@pytest.mark.parametrize(
    "reply",
    [
        "B",
        " b. ",
        "(B)",
        "[b]",
        "**B**",
        "Answer: B",
        "Answer: B.",
        "Answer:\nB",
        "answer: b",
        "B. dog",
        "B dog",
        "B) a dog",
        "b) dog",
        "B: A dog",
        "B - dog",
        "Option B",
        "Dog.",
        "A dog",
        "Answer: A dog.",
        "The answer is B.",
        "The correct answer is (B) a dog.",
        "The answer is B because it barks.",
        "B is correct.",
        "I would choose option B here.",
        "It is:\n\n- B: a dog",
        "B\nThe cat and the horse are elsewhere.",
        "B. A dog, not a cat.",
        "A dog is lying on the rug.",
        "It is not a cat but a dog.",
        "It is a dog, not a horse.",
        "The animal is a dog. A cat and a horse stand behind it.",
        "A. a cat\nB. a dog\nC. a horse\nAnswer: B",
        "It might be a cat. On a closer look, the answer is a dog.",
        "Answer: B\nExplanation: option A is too small, and option C too large.",
        "B\u200b",
    ],
)
def test_a_choice_is_read_by_letter_or_by_text(reply):
    assert parse_answer(reply, kind="choice", choices=PETS) == "B"


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "\u200b",
        "Answer:",
        "E",
        "Answer: F. a cow",
        "A cow",
        "A dogged pursuit",
        "A or B",
        "A, B",
        "A and B",
        "A. dog",
        "A cat or a dog",
        "A. a cat\nB. a dog\nC. a horse",
        "cat\ndog\nhorse",
        "Cat. Dog. Horse.",
        "It is not a dog.",
        "There is no dog.",
        "There is no cat, dog or horse.",
        "It is not A.",
        "The dog isn't visible.",
        "Is it a dog?",
        "I cannot tell whether it is a dog.",
        "It looks like a cat. However, it is a dog.",
        "None of the above.",
        "I see an animal.",
    ],
)
def test_a_choice_is_never_guessed(reply):
    assert parse_answer(reply, kind="choice", choices=PETS) is None


@pytest.mark.parametrize(
    ("reply", "choices", "expected"),
    [
        ("He is eating a hot dog.", PETS, "D"),
        ("There are two birds.", ["1", "2", "3"], "B"),
        ("One of them is hidden.", ["1", "2", "3"], None),
        ("None of the above", ["red", "none of the above"], "B"),
        ("-1", ["1", "-1"], "B"),
        ("<", [">", "<"], "B"),
        ("X", ["Y", "X"], "B"),
        ("No, it is dry.", ["yes", "no"], "B"),
        ("There is no way to tell.", ["yes", "no"], None),
        ("It is not raining.", ["raining", "not raining"], "B"),
        ("They are red, white and blue.", ["red", "red, white and blue"], "B"),
        ("Vitamin A.", ["vitamin C", "vitamin A"], "B"),
        ("dog", ["dog", "dog", "cat"], "A"),
        ("Un café", ["un thé", "un café"], "B"),
        ("狗", ["猫", "狗"], "B"),
    ],
)
def test_awkward_options(reply, choices, expected):
    assert parse_answer(reply, kind="choice", choices=choices) == expected


@given(st.text() | st.text("ABab.:()\n ,or"), st.lists(st.text(max_size=6), max_size=5))
def test_any_reply_gives_an_offered_letter_or_nothing(reply, choices):
    assert parse_answer(reply, kind="choice", choices=choices) in (None, *"ABCDE"[: len(choices)])


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Dog.", "dog"),
        ("Answer: The dog!", "dog"),
        ("The answer is **two**.", "2"),
        ("None", "0"),
        ("3.5", "3.5"),
        ("1,000", "1000"),
        ("T-shirt", "t shirt"),
        ("black, white", "black white"),
        ("10:30", "10:30"),
        ("dont know", "don't know"),
        ("Don’t know", "don't know"),
        ("A", "a"),
        ("answering machine", "answering machine"),
        ("Answer:", None),
        ("...", None),
    ],
)
def test_a_short_answer_is_normalised(reply, expected):
    assert parse_answer(reply, kind="short", choices=None) == expected


def test_an_open_answer_stays_as_written():
    assert parse_answer(" The Dog sleeps.\n", kind="open", choices=None) == "The Dog sleeps."
    assert parse_answer("\u200b ", kind="open", choices=None) is None


@pytest.mark.parametrize(("agreeing", "expected"), [(0, 0), (1, 0.3), (2, 0.6), (3, 0.9), (4, 1), (10, 1)])
def test_ten_references_give_vqa_accuracy(agreeing, expected):
    answers = ["Two"] * agreeing + ["3"] * (10 - agreeing)

    assert score_answer("2", kind="short", choices=None, answers=answers) == expected


def test_fewer_references_need_an_exact_match():
    assert score_answer("dog", kind="short", choices=None, answers=["puppy", "A dog"]) == 1
    assert score_answer("hot dog", kind="short", choices=None, answers=["dog"]) == 0


def test_a_choice_is_scored_by_the_options_text():
    assert [score_answer(letter, kind="choice", choices=PETS, answers=["A dog"]) for letter in "ABD"] == [0, 1, 0]
    assert score_answer("A", kind="choice", choices=["1", "-1"], answers=["-1"]) == 0


def test_an_unreadable_answer_scores_zero_but_no_reference_gives_no_score():
    assert score_answer(None, kind="choice", choices=PETS, answers=["a dog"]) == 0
    assert score_answer(None, kind="short", choices=None, answers=[]) is None


def test_outcomes_compare_parsed_answers_and_count_the_unreadable():
    outcomes = closed_outcomes("Answer: B", ["Dog.", "A", "No idea", "No idea", "B"], kind="choice", choices=PETS)

    assert outcomes.same.tolist() == [1, 0, 0, 0, 1]
    assert outcomes.unreadable == 2
    assert closed_outcomes("No idea", ["No idea"], kind="choice", choices=PETS) is None
