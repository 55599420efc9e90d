"""Comprehension and attention checks, within Prolific's policy on both."""

import math
import random
from typing import NamedTuple

from annotation.studies.models import Participant, Study, Task

COMPREHENSION_TRIES = 2
SHORT_STUDY_MINUTES = 5


class Question(NamedTuple):
    name: str
    text: str
    options: list[str]
    answer: str


_VERDICTS = ["Keep", "Not relevant", "Wrong"]
_COMPREHENSION = {
    Task.Kind.VERIFY.value: [
        Question(
            "true_but_useless",
            "A statement is true in the photo, but it does not help to answer the question. What do you choose?",
            _VERDICTS,
            "Not relevant",
        ),
        Question(
            "untrue",
            "A statement says “dog on sofa”, but there is no dog in the photo. What do you choose?",
            _VERDICTS,
            "Wrong",
        ),
    ],
    Task.Kind.EXPAND.value: [
        Question(
            "what_to_add",
            "Which statements should you add?",
            ["Everything that I can see", "True ones that help to answer the question", "Guesses about the photo"],
            "True ones that help to answer the question",
        ),
    ],
    Task.Kind.RATE.value: [
        Question(
            "one_is_untrue",
            "The objects are “dog” and “sofa”, but the photo has no dog. "
            "Do you agree that these objects are all in the photo?",
            ["Agree", "Disagree"],
            "Disagree",
        ),
        Question(
            "true_but_unhelpful",
            "Every object is in the photo, but one has nothing to do with the question. What do you disagree with?",
            ["That they are all in the photo", "That they all help to answer the question", "Nothing"],
            "That they all help to answer the question",
        ),
    ],
}
_ATTENTION_WORDS = ["Apple", "Bridge", "Candle", "Feather", "Ladder", "Pebble", "River", "Window"]


def comprehension_questions(study: Study) -> list[Question]:
    return [question for kind in study.kinds for question in _COMPREHENSION[kind]]


def attention_question(participant: Participant) -> Question:
    """The participant's next check. It says what to answer, and needs no memory."""
    number = len(participant.attention)
    chance = random.Random(f"{participant.pseudonym} {number}")
    options = chance.sample(_ATTENTION_WORDS, 5)
    answer = chance.choice(options[1:])
    return Question(f"attention_{number}", f"To show that you are reading, please choose “{answer}”.", options, answer)


def attention_owed(participant: Participant) -> bool:
    """Prolific needs two failed checks for a rejection, so those that found no place earlier come at the end."""
    return len(participant.attention) < participant.study.attention_checks


def attention_due(participant: Participant, *, samples_done: int, halfway: bool) -> bool:
    """Checks are spread evenly between the samples. With one sample, the first comes between its two tasks."""
    number, wanted = len(participant.attention) + 1, participant.study.attention_checks
    if halfway and participant.quota == number == 1:
        return number <= wanted
    after = min(math.ceil(participant.quota * number / (wanted + 1)), participant.quota - 1)
    return number <= wanted and samples_done >= max(after, 1)


def failed_attention(participant: Participant) -> bool:
    """Whether Prolific would accept the failed checks as a ground for rejection."""
    allowed = 0 if participant.study.estimated_minutes < SHORT_STUDY_MINUTES else 1
    return bool(participant.attention.count(False) > allowed)
