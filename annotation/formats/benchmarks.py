"""The layouts in which benchmarks publish their questions."""

import base64
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple

from annotation.formats.faults import BadValue, shown
from annotation.formats.files import Layout
from annotation.formats.folders import Name
from annotation.formats.records import Record
from annotation.formats.samples import (
    ID_FIELDS,
    IMAGE_FIELDS,
    QUESTION_FIELDS,
    SampleRecord,
    as_category,
    has_several_images,
    lettered_choices,
    lettered_option,
    read_choices,
    read_image,
    read_own_sample,
)
from annotation.formats.values import (
    as_fields,
    as_id,
    as_index,
    as_list,
    as_text,
    as_texts,
    is_blank,
    without_point_zero,
)

MMBENCH_COPY_STEP = 1_000_000
MMBENCH_LONGEST_POINTER = 64
COCO_PREFIXES = ("COCO_val2014_", "COCO_train2014_", "COCO_test2015_", "")
# The single-image dimensions, numbered from 1. Both versions agree on them, and the Parquet copies do not name them.
SEED_CATEGORIES = (
    *("Scene Understanding", "Instance Identity", "Instance Attributes", "Instance Location", "Instances Counting"),
    *("Spatial Relation", "Instance Interaction", "Visual Reasoning", "Text Understanding", "Celebrity Recognition"),
    *("Landmark Recognition", "Chart Understanding", "Visual Referring Expression", "Science Knowledge"),
    *("Emotion Recognition", "Visual Mathematics"),
)
RELEASE_KINDS = {"vqav2": "short", "llava-bench": "open", "mmbench": "open"}


class Skipped(NamedTuple):
    reason: str


class Answers(NamedTuple):
    """A record of a second file, which `give` adds to the question with this id."""

    record: Record
    key: str
    give: Callable[[Record, SampleRecord], None]
    category: str = ""
    """Read at once, since it bears on the selection."""


class Description(NamedTuple):
    text: str


Item = SampleRecord | Skipped | Answers | Description
Reader = Callable[[Iterable[Record]], Iterator[Item]]

SEVERAL_IMAGES = Skipped("with several images")
VIDEO = Skipped("with video")
ROTATED_COPY = Skipped("repeating a question with rotated options")


def _own(record: Record) -> Item:
    if any(has_several_images(record.fields.get(name)) for name in IMAGE_FIELDS):
        return SEVERAL_IMAGES
    if not is_blank(record.fields.get("video")):
        return VIDEO
    return read_own_sample(record)


def _sample(record: Record, key: str, question: str = "question", **fields: Any) -> SampleRecord:
    return SampleRecord(
        record.place,
        key=record.required(as_id, key, default=""),
        question=record.required(as_text, question, default=""),
        problems=record.problems,
        **fields,
    )


def _one_name(value: object) -> tuple[str, ...]:
    return (as_text(value),)


def _image(record: Record, name: str, read: Callable[[Any], tuple[str, ...]] = _one_name) -> dict[str, Any]:
    """The photo that field `name` points to, unless the record embeds it."""
    if "image" not in record.fields:
        return {"image": record.required(read, name, default=())}
    names = record.optional(read, name, default=("",))
    return {"image": record.required(read_image, "image", default=()), "image_name": names[-1]}


def _coco_names(value: object, prefixes: tuple[str, ...] = COCO_PREFIXES) -> tuple[str, ...]:
    """A COCO id stands for the same photo in every split and year."""
    return _numbered_names(as_index(value), prefixes)


@lru_cache(maxsize=256)  # A photo's questions follow one another.
def _numbered_names(number: int, prefixes: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"{prefix}{number:012}.jpg" for prefix in prefixes)


def _by_letter(record: Record, choices: list[str]) -> dict[str, Any]:
    letter = record.optional(as_text, "answer", default="")
    answers = [lettered_option(letter, choices, record.problems)] if letter else []
    return {"kind": "choice", "choices": choices, "answers": answers}


def _picked(record: Record, name: str, options: list[str]) -> list[str]:
    """The option at the position in field `name`, which test splits leave out."""
    index = record.optional(partial(as_index, below=len(options)), name, default=None)
    return [] if index is None else [options[index]]


def _vqa_question(record: Record) -> Item:
    return _sample(record, "question_id", kind="short", **_image(record, "image_id", _coco_names))


def _vqa_annotation(record: Record) -> Item:
    key, category = record.required(as_id, "question_id", default=""), _vqa_category(record)
    record.fields = _vqa_answers(record)  # Eleven objects for each of 214,000 questions are too much to hold.
    return Answers(record, key, _give_vqa_answers, category)


def _vqa_joined(record: Record) -> Item:
    image = _image(record, "image_id", _coco_names)
    sample = _sample(record, "question_id", kind="short", category=_vqa_category(record), **image)
    record.fields = _vqa_answers(record)
    _give_vqa_answers(record, sample)
    return sample


def _vqa_category(record: Record) -> str:
    return record.optional(as_category, "question_type", default="")


def _vqa_answers(record: Record) -> dict[str, Any]:
    if isinstance(answers := record.fields.get("answers"), list):
        answers = [each.get("answer") if isinstance(each, dict) else each for each in answers]
    return {"answers": answers}


def _give_vqa_answers(record: Record, sample: SampleRecord) -> None:
    sample.answers = record.optional(as_texts, "answers", default=[])


def _aokvqa(record: Record) -> Item:
    choices = record.required(read_choices, "choices", default=[])
    return _sample(
        record,
        "question_id",
        kind="choice",
        choices=choices,
        answers=_picked(record, "correct_choice_idx", choices),
        rationales=record.optional(as_texts, "rationales", default=[]),
        **_image(record, "image_id", partial(_coco_names, prefixes=("", *COCO_PREFIXES))),
    )


def _seed(record: Record) -> Item:
    medium = record.optional(as_text, "data_type", default="image").lower()
    if "video" in medium:
        return VIDEO
    if "image" not in medium:
        record.problems.append(f"`data_type` is {shown(medium)}, which is neither an image nor a video.")
    elif medium not in ("image", "single image") or any(
        has_several_images(record.fields.get(n)) for n in ("data_id", "image")
    ):
        return SEVERAL_IMAGES
    number = record.optional(as_index, "question_type_id", default=0)
    return _sample(
        record,
        "question_id",
        category=SEED_CATEGORIES[number - 1] if 0 < number <= len(SEED_CATEGORIES) else str(number or ""),
        **_by_letter(record, lettered_choices(record)),
        **_image(record, "data_id", lambda value: tuple(as_texts(value)) or ("",)),
    )


def _llava_question(record: Record) -> Item:
    embedded = "question" in record.fields
    return _sample(
        record,
        "question_id",
        "question" if embedded else "text",
        kind="open",
        category=record.optional(as_category, "category", default=""),
        answers=record.optional(lambda value: [as_text(value)], "gpt_answer", default=[]),
        **_image(record, "image_id"),
    )


def _llava_answer(record: Record) -> Item:
    return Answers(record, record.required(as_id, "question_id", default=""), _give_llava_answer)


def _give_llava_answer(record: Record, sample: SampleRecord) -> None:
    sample.answers = record.required(lambda value: [as_text(value)], "text", default=[])


def _vcr(record: Record) -> Item:
    objects = record.required(as_texts, "objects", default=[])

    def word(token: object) -> str:
        if not isinstance(token, list):
            return as_text(token)
        indices = [as_index(index, below=len(objects)) for index in token]
        return " and ".join(f"{objects[index]} {index + 1}" for index in indices)

    def sentence(tokens: object) -> str:
        text = re.sub(r" ([.,?!:;])", r"\1", " ".join(map(word, as_list(tokens))))
        return as_text(re.sub(r" ' (s|t|re|ve|ll|d|m)\b", r"'\1", text))

    def sentences(value: object) -> list[str]:
        return [sentence(tokens) for tokens in as_list(value)]

    choices = record.required(sentences, "answer_choices", default=[])
    return SampleRecord(
        record.place,
        key=record.required(as_id, "annot_id", default=""),
        question=record.required(sentence, "question", default=""),
        kind="choice",
        choices=choices,
        answers=_picked(record, "answer_label", choices),
        rationales=_picked(record, "rationale_label", record.optional(sentences, "rationale_choices", default=[])),
        problems=record.problems,
        **_image(record, "img_fn"),
    )


def _release_question(record: Record) -> Item:
    """`is_open` is often wrong, so the options and the benchmark in the path give the kind."""
    names = record.required(_one_name, "img_path", default=())
    benchmark = next((each for name in names for each in Name.of(name).folders if each in RELEASE_KINDS), "")
    if benchmark == "vqav2":
        names += record.optional(_coco_names, "img", default=())
    if options := record.optional(as_fields, "options", default={}):
        fields = _by_letter(record, lettered_choices(Record(record.place, options, record.problems)))
    else:
        answers = record.optional(lambda value: [as_text(value)], "answer", default=[])
        fields = {"kind": RELEASE_KINDS.get(benchmark, ""), "answers": answers}
    return _sample(
        record, "question_id", image=names, category=record.optional(as_category, "class", default=""), **fields
    )


def _mmbench(records: Iterable[Record]) -> Iterator[Item]:
    """An `image` cell holds base64, or the index of the row that does. A rotated copy adds millions to its index."""
    contents: dict[str, object] = {}
    questions, pointing = set(), []
    for record in records:
        key, image = without_point_zero(str(record.fields.get("index")).strip()), record.fields.get("image")
        points = isinstance(image, int) or (isinstance(image, str) and _is_pointer(image))
        if isinstance(image, str) and not points:
            contents[key] = image
        family = int(key) % MMBENCH_COPY_STEP if key.isdecimal() and len(key) < 10 else key
        question = (family, str(record.fields.get("question")))
        if key != str(family) and question in questions:
            yield ROTATED_COPY
        elif points:
            pointing.append(record)
        else:
            yield _mmbench_row(record)
        questions.add(question)
    for record in pointing:
        pointer = without_point_zero(str(record.fields["image"]).strip())
        record.fields["image"] = contents.get(pointer, pointer)
        yield _mmbench_row(record)


def _is_pointer(cell: str) -> bool:
    return len(cell) <= MMBENCH_LONGEST_POINTER and not Name.of(cell).suffix and not is_blank(cell)


def _mmbench_row(record: Record) -> Item:
    # The Parquet copy spells an empty cell "nan".
    record.fields = {name: None if value == "nan" else value for name, value in record.fields.items()}
    if has_several_images(record.fields.get("image")):
        return SEVERAL_IMAGES
    choices = lettered_choices(record)
    sample = _sample(
        record,
        "index",
        image=record.required(_read_base64, "image", default=()),
        category=record.optional(as_category, "category", default=""),
        **_by_letter(record, choices) if choices else {"answers": record.optional(as_texts, "answer", default=[])},
    )
    if hint := record.optional(as_text, "hint", default=""):
        sample.question = f"{hint}\n{sample.question}"
    return sample


def _read_base64(value: object) -> tuple[str, ...] | bytes:
    if not isinstance(value, str) or Name.of(value[-20:]).suffix:
        return read_image(value)
    if _is_pointer(value):
        raise BadValue(f"points to the row with index {shown(value)}, which holds no image")
    try:
        return base64.b64decode(value)
    except ValueError:
        raise BadValue("is not whole base64; a spreadsheet cuts cells off at 32,767 characters") from None


def _each(read: Callable[[Record], Item]) -> Reader:
    return partial(map, read)


_ID, _IMAGE, _QUESTION = ("|".join(names) for names in (ID_FIELDS, IMAGE_FIELDS, QUESTION_FIELDS))
_OWN = "choices|answers|should_know|candidates|causal_graph"

VQA_QUESTIONS = Layout("VQA v2 questions", f"question_id image_id question -{_IMAGE}", _each(_vqa_question))
LLAVA_QUESTIONS = Layout("LLaVA-Bench questions", "question_id image text -question", _each(_llava_question))
ANSWERED_ELSEWHERE = (VQA_QUESTIONS, LLAVA_QUESTIONS)

SAMPLE_LAYOUTS: tuple[Layout[Reader], ...] = (
    Layout("VCR", "img_fn objects answer_choices", _each(_vcr)),
    Layout("SEED-Bench", "question_id data_id choice_a", _each(_seed)),
    Layout("A-OKVQA", "question_id choices correct_choice_idx|difficult_direct_answer", _each(_aokvqa)),
    Layout("DiaVLo release questions", "question_id question img_path", _each(_release_question)),
    Layout("MMBench", f"index question image -{_ID} -{_OWN}", _mmbench),
    Layout("LLaVA-Bench", "question_id question image gpt_answer", _each(_llava_question)),
    Layout("VQA v2", "question_id question image|image_id multiple_choice_answer", _each(_vqa_joined)),
    Layout("VQA v2 annotations", "question_id image_id answers -question", _each(_vqa_annotation)),
    VQA_QUESTIONS,
    LLAVA_QUESTIONS,
    Layout("LLaVA-Bench answers", f"question_id text -{_IMAGE}", _each(_llava_answer)),
    Layout("DiaVLo samples", f"{_ID} {_IMAGE}|video {_QUESTION}", _each(_own)),
    Layout(
        "DiaVLo bundle",
        "dataset description",
        _each(lambda record: Description(record.optional(as_text, "description", default=""))),
    ),
)
