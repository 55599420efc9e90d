"""Samples in DiaVLo's own layout, which is also that of users' tables."""

import re
import string
from dataclasses import dataclass, field
from functools import partial
from statistics import median
from typing import Any

from annotation.formats.boxes import Entry, read_entries
from annotation.formats.faults import Place, shown
from annotation.formats.records import Record
from annotation.formats.values import as_flag, as_id, as_text, as_texts, is_blank

KINDS = ("choice", "short", "open")
LETTERS = string.ascii_lowercase
MAX_CATEGORY_LENGTH = 200
MAX_WORDS_IN_SHORT_ANSWER = 3

ID_FIELDS = ("id", "question_id", "sample_id", "qid")
IMAGE_FIELDS = ("image", "image_path", "image_file", "file_name", "filename", "img", "photo")
QUESTION_FIELDS = ("question", "prompt")
COLUMNS = (
    *("id", "image", "question", "kind", "choices", "answers", "category", "rationales", "credit"),
    *("image_name", "screened_out", "should_know", "candidates"),
)

as_category = partial(as_text, limit=MAX_CATEGORY_LENGTH)


@dataclass(slots=True)
class SampleRecord:
    place: Place
    key: str
    question: str
    image: tuple[str, ...] | bytes
    """The names that the photo's file may have, or its content."""
    kind: str = ""
    choices: list[str] = field(default_factory=list)
    answers: list[str] = field(default_factory=list)
    category: str = ""
    rationales: list[str] = field(default_factory=list)
    credit: str = ""
    image_name: str = ""
    screened_out: bool = False
    should_know: list[Entry] = field(default_factory=list)
    candidates: list[Entry] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def as_fields(self) -> dict[str, Any]:
        """The inverse of `read_own_sample`, for a record whose image is named."""
        fields = {name: getattr(self, name) for name in COLUMNS[2:-2]}
        graphs = {name: [entry.as_fields() for entry in getattr(self, name)] for name in COLUMNS[-2:]}
        return {"id": self.key, "image": self.image[0] if self.image else "", **fields, **graphs}


def read_own_sample(record: Record) -> SampleRecord:
    choices = record.optional(as_texts, "choices", "options", default=[]) or lettered_choices(record)
    answers = record.optional(as_texts, "answers", default=[]) or _single(record, "answer", "correct_answer")
    path = record.required(as_text, *IMAGE_FIELDS, default="")
    return SampleRecord(
        record.place,
        key=record.required(as_id, *ID_FIELDS, default=""),
        question=record.required(as_text, *QUESTION_FIELDS, default=""),
        image=(path,) if path else (),
        kind=record.optional(as_text, "kind", default="").lower(),
        choices=choices,
        answers=[right_option(answer, choices, record.problems) for answer in answers] if choices else answers,
        category=record.optional(as_category, "category", default=""),
        rationales=record.optional(as_texts, "rationales", default=[]) or _single(record, "rationale"),
        credit=record.optional(as_text, "credit", default=""),
        image_name=record.optional(as_text, "image_name", default=""),
        screened_out=record.optional(as_flag, "screened_out", default=False),
        should_know=record.optional(read_entries, "should_know", default=[]),
        candidates=record.optional(read_entries, "candidates", default=[]),
        problems=record.problems,
    )


def lettered_choices(record: Record) -> list[str]:
    """Read columns such as A, B, C or choice_a, choice_b."""
    prefix = next((each for each in ("", "choice_", "option_") if f"{each}b" in record.fields), None)
    if prefix is None:
        return []
    choices = [record.optional(as_text, prefix + letter, default="") for letter in LETTERS]
    while choices and not choices[-1]:
        choices.pop()
    if "" in choices:
        record.problems.append(f"Option {LETTERS[choices.index('')].upper()} is empty, though a later one is not.")
    return choices


def right_option(answer: str, choices: list[str], problems: list[str]) -> str:
    """Return the option that an answer names by its text, or else by its letter."""
    if answer in choices:
        return answer
    if len(same := [choice for choice in choices if choice.casefold() == answer.casefold()]) == 1:
        return same[0]
    return lettered_option(answer, choices, problems)


def lettered_option(answer: str, choices: list[str], problems: list[str]) -> str:
    letter = re.fullmatch(r"\(?([a-z])[.)]?", answer.lower())
    if letter and LETTERS.index(letter[1]) < len(choices):
        return choices[LETTERS.index(letter[1])]
    problems.append(f"The answer {shown(answer)} is neither the text nor the letter of one of {shown(choices)}.")
    return answer


def settle_kind(sample: SampleRecord, default: str = "") -> None:
    """Fill in a missing kind from the choices and answers, and check a given one against them."""
    if not sample.kind:
        brief = sample.answers and median(len(each.split()) for each in sample.answers) <= MAX_WORDS_IN_SHORT_ANSWER
        sample.kind = "choice" if sample.choices else default or ("short" if brief else "open")
    if sample.kind not in KINDS:
        sample.problems.append(f"`kind` is {shown(sample.kind)}; it must be one of: {', '.join(KINDS)}.")
    elif sample.kind == "choice" and not 2 <= len(sample.choices) <= len(LETTERS):
        sample.problems.append(
            f"A choice question needs 2 to {len(LETTERS)} `choices`, as a list or parted by |; "
            f"this has {len(sample.choices)}."
        )


def _single(record: Record, *names: str) -> list[str]:
    """One text, in which `|` is just a character; or a list after all."""
    texts = record.optional(
        lambda value: as_texts(value) if isinstance(value, list) else [as_text(value)], *names, default=[]
    )
    return [text for text in texts if not is_blank(text)]
