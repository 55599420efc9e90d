"""Samples in DiaVLo's own layout, which is also that of users' tables."""

import re
import string
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from statistics import median

from annotation.formats.boxes import Entry, read_entries
from annotation.formats.causal_graphs import CausalEntry, read_causal_graph
from annotation.formats.faults import BadValue, Place, shown
from annotation.formats.folders import Folder
from annotation.formats.records import Record
from annotation.formats.values import (
    as_flag,
    as_id,
    as_text,
    as_texts,
    as_texts_with_blanks,
    field_name,
    is_blank,
    without_point_zero,
)

KINDS = ("choice", "short", "open")
LETTERS = string.ascii_lowercase
MAX_CATEGORY_LENGTH = 200
MAX_PATH_LENGTH = 1000
MAX_WORDS_IN_SHORT_ANSWER = 3

ID_FIELDS = ("id", "question_id", "sample_id", "qid")
IMAGE_FIELDS = ("image", "image_path", "image_file", "file_name", "filename", "img", "photo")
QUESTION_FIELDS = ("question", "prompt")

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
    causal_graph: CausalEntry | None = None
    problems: list[str] = field(default_factory=list)
    folders: Sequence[Folder] = field(default=(), compare=False)
    """Where to look for the photo."""
    photo: int | None = None
    """Once found, its number among the import's photos."""


def read_own_sample(record: Record) -> SampleRecord:
    listed = record.optional(read_choices, "choices", "options", default=[])
    choices = listed or lettered_choices(record)
    answers = record.optional(as_texts, "answers", default=[]) or _single(record, "answer", "correct_answer")
    if not choices and answers and answers[0] in (record.fields.get("answers"), record.fields.get("answer")):
        answers = [without_point_zero(answers[0])]  # A bare cell; within a list, "3.0" is meant as text.
    if choices:
        # Under lettered columns a letter is a letter, even where it is also some option's text.
        answers = [(_named_option if listed else lettered_option)(each, choices, record.problems) for each in answers]
    return SampleRecord(
        record.place,
        key=record.required(as_id, *ID_FIELDS, default=""),
        question=record.required(as_text, *QUESTION_FIELDS, default=""),
        image=record.required(read_image, *IMAGE_FIELDS, default=()),
        kind=record.optional(as_text, "kind", default="").lower(),
        choices=choices,
        answers=answers,
        category=record.optional(as_category, "category", default=""),
        rationales=record.optional(as_texts, "rationales", default=[]) or _single(record, "rationale"),
        credit=record.optional(as_text, "credit", default=""),
        image_name=record.optional(as_text, "image_name", default=""),
        screened_out=record.optional(as_flag, "screened_out", default=False),
        should_know=record.optional(read_entries, "should_know", default=[]),
        candidates=record.optional(read_entries, "candidates", default=[]),
        causal_graph=record.optional(read_causal_graph, "causal_graph", default=None),
        problems=record.problems,
    )


def lettered_choices(record: Record) -> list[str]:
    """Read columns such as A, B, C or choice_a, choice_b."""
    prefix = next((each for each in ("", "choice_", "option_") if f"{each}b" in record.fields), None)
    if prefix is None:
        return []
    choices = [record.optional(as_text, prefix + letter, default="") for letter in LETTERS]
    try:
        return _without_gaps(choices)
    except BadValue as error:
        record.problems.append(f"The question {error}.")
        return choices


def read_choices(value: object) -> list[str]:
    """A list of options, or options by their letters or other names."""
    if isinstance(value, dict):
        lettered = {field_name(name): option for name, option in value.items()}
        value = list(map(lettered.get, LETTERS) if lettered.keys() <= set(LETTERS) else value.values())
    return _without_gaps(as_texts_with_blanks(value))


def lettered_option(answer: str, choices: list[str], problems: list[str]) -> str:
    """Return the option that an answer names by its letter, or else by its text."""
    letter = re.fullmatch(r"\(?([a-z])[.)]?", answer.lower())
    if letter and LETTERS.index(letter[1]) < len(choices):
        return choices[LETTERS.index(letter[1])]
    if (option := _option_with_text(answer, choices)) is None:
        problems.append(f"The answer {shown(answer)} is neither the text nor the letter of one of {shown(choices)}.")
    return option or answer


def read_image(value: object) -> tuple[str, ...] | bytes:
    """A path, or a photo as Hugging Face datasets embed one: {bytes, path}, perhaps in a list of one."""
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if isinstance(value, dict):
        value = value.get("bytes") or value.get("path")
    return value if isinstance(value, bytes) else (as_text(value, MAX_PATH_LENGTH),)


def has_several_images(value: object) -> bool:
    if isinstance(value, str):
        return value.startswith("[") and value.endswith("]") and "," in value
    return isinstance(value, list) and len(value) > 1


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


def _without_gaps(choices: list[str]) -> list[str]:
    """Closing a gap would give a later option the letter, or the position, by which the answer names another."""
    filled = [choice for choice in choices if choice]
    if filled != choices[: len(filled)]:
        gap = choices.index("")
        raise BadValue(f"has no option {LETTERS[gap : gap + 1].upper() or gap + 1}, though it has a later one")
    return filled


def _named_option(answer: str, choices: list[str], problems: list[str]) -> str:
    return _option_with_text(answer, choices) or lettered_option(answer, choices, problems)


def _option_with_text(answer: str, choices: list[str]) -> str | None:
    alike = [choice for choice in choices if choice.casefold() == answer.casefold()]
    return answer if answer in choices else alike[0] if len(alike) == 1 else None


def _single(record: Record, *names: str) -> list[str]:
    """One text, in which `|` is just a character; or a list after all."""
    texts = record.optional(
        lambda value: as_texts(value) if isinstance(value, list) else [as_text(value)], *names, default=[]
    )
    return [text for text in texts if not is_blank(text)]
