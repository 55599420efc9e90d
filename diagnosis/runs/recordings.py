"""Reading the file of a run that was recorded elsewhere, or exported from here."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from annotation.datasets.models import Sample
from annotation.formats.boxes import fit_box, read_all, read_box, read_label
from annotation.formats.faults import BadValue, Place
from annotation.formats.records import Record
from annotation.formats.values import as_fields, as_list, as_number, as_text
from annotation.graphs.triplets import Box
from diagnosis.method.answers import parse_answer
from diagnosis.method.designs import MAX_CONCEPTS
from diagnosis.method.statements import Statement, grounded, parse_statements
from diagnosis.runs.models import Result
from diagnosis.runs.statuses import FAILED, PENDING

MAX_COUNTERFACTUALS = 20_000
MAX_ENTRIES = 1000
RECORDED = "recorded"
UNFINISHED = "The recorded run did not finish this sample."

Entry = dict[str, Any]


@dataclass
class Recording:
    result: Result
    """Not yet saved, and without its run."""
    failure: str
    audited: bool
    should_know_marks: list[str] = field(default_factory=list)


def read_recording(record: Record, sample: Sample) -> Recording:
    """Faults are noted on the record."""
    fit = partial(_fitted_box, sample)
    status = record.optional(as_text, "status", default="done")
    if record.fields.get("answer") is None:
        if status == "done":
            record.problems.append("`answer` is missing.")
        reason = record.optional(as_text, "reason", default="The recorded run has no answer.")
        return Recording(Result(sample=sample), reason, audited=False)
    answer = record.optional(as_text, "answer", default="")
    result = Result(
        sample=sample,
        answer=answer,
        parsed_answer=parse_answer(answer, kind=sample.kind, choices=sample.choices),
        probability=record.optional(_probability, "probability", default=None),
        rationale=record.optional(as_text, "rationale", default=""),
        structured=record.optional(as_text, "structured", default=""),
        conversation=record.optional(lambda turns: list(map(as_text, as_list(turns))), "conversation", default=[]),
        counterfactuals=record.optional(_each(_counterfactual, MAX_COUNTERFACTUALS), "counterfactuals", default=[]),
        checks=record.optional(partial(_one, partial(_checks, fit)), "checks", default={}),
    )
    triplets = record.optional(_each(partial(_really_know, fit)), "really_know", default=None)
    if triplets is None and not {"really_know", "structured"} & record.fields.keys():
        record.problems.append("`really_know` or `structured` is missing.")
    result.really_know = _from_text(result) if triplets is None else _without_repeats(triplets)
    listed = record.optional(_each(partial(_concept, fit)), "concepts", default=[])
    result.concepts = listed or _concepts_of(triplets or [])
    if len({name for row in result.counterfactuals for name in row["hidden"]}) > 4 * MAX_CONCEPTS:
        record.problems.append(f"`counterfactuals` names more than {4 * MAX_CONCEPTS} concepts.")
    effects = record.fields.get("effects")
    audited = isinstance(effects, list) and any(isinstance(each, dict) and each.get("verdict") for each in effects)
    unfinished = record.optional(as_text, "reason", default=UNFINISHED) if status in (FAILED, PENDING) else ""
    return Recording(result, unfinished, audited)


def _one(read: Callable[[Record], Entry], value: object) -> Entry:
    record = Record(Place(""), as_fields(value))
    entry = read(record)
    if record.problems:
        raise BadValue(*(problem.removesuffix(".") for problem in record.problems))
    return entry


def _each(read: Callable[[Record], Entry], limit: int = MAX_ENTRIES) -> Callable[[object], list[Entry]]:
    def read_numbered(numbered: tuple[int, object]) -> Entry:
        number, fields = numbered
        try:
            return _one(read, fields)
        except BadValue as error:
            raise BadValue(*(f"entry {number}: {message}" for message in error.args)) from None

    def read_list(value: object) -> list[Entry]:
        if len(listed := as_list(value)) > limit:
            raise BadValue(f"has {len(listed):,} entries; the limit is {limit:,}")
        return read_all(read_numbered, enumerate(listed, 1))

    return read_list


def _fitted_box(sample: Sample, value: object) -> Box:
    return fit_box(read_box(value), sample.image.width, sample.image.height)


def _probability(value: object) -> float:
    if not 0 <= (number := as_number(value)) <= 1:
        raise BadValue(f"must lie between 0 and 1, not at {number}")
    return number


def _reply(record: Record) -> Entry:
    """An empty reply is an unreadable one, but a missing one is a fault."""
    if record.fields.get("answer") is None:
        record.problems.append("`answer` is missing.")
    return {
        "answer": record.optional(as_text, "answer", default=""),
        "probability": record.optional(_probability, "probability", default=None),
    }


def _counterfactual(record: Record) -> Entry:
    hidden = record.required(lambda names: list(dict.fromkeys(map(read_label, as_list(names)))), "hidden", default=[])
    purpose = record.optional(as_text, "purpose", default="")
    return {"hidden": hidden, **({"purpose": purpose} if purpose else {}), **_reply(record)}


def _checks(fit: Callable[[object], Box], record: Record) -> Entry:
    def placebo(check: Record) -> Entry:
        return {"box": check.optional(fit, "box", default=None), **_reply(check)}

    checks = {
        "blind": record.optional(partial(_one, _reply), "blind", default=None),
        "placebo": record.optional(partial(_one, placebo), "placebo", default=None),
    }
    return checks if any(checks.values()) else {}


def _really_know(fit: Callable[[object], Box], record: Record) -> Entry:
    return {
        "subject": record.required(read_label, "subject", default=""),
        "relation": record.required(read_label, "relation", "predicate", default=""),
        "object": record.required(read_label, "object", default=""),
        "route": record.optional(as_text, "route", default=RECORDED),
        "sentence": record.optional(as_text, "sentence", default=None),
        "boxes": [record.optional(fit, name, default=None) for name in ("subject_box", "object_box")],
    }


def _concept(fit: Callable[[object], Box], record: Record) -> Entry:
    def detection(found: Record) -> Entry:
        box = found.required(lambda corners: list(map(as_number, as_list(corners))), "box", default=[0] * 4)
        found.problems += [] if len(box) == 4 else ["`box` must be four numbers."]
        return {"box": box, "score": found.required(as_number, "score", default=0)}

    boxes = record.optional(lambda listed: list(map(fit, as_list(listed))), "boxes", default=[])
    return {
        "concept": record.required(read_label, "concept", default=""),
        "route": record.optional(as_text, "route", default=RECORDED if boxes else None),
        "boxes": boxes,
        "nearest": record.optional(read_label, "nearest", default=None),
        "detections": record.optional(_each(detection), "detections", default=[]),
        "own_share": record.optional(_probability, "own_share", default=None),
    }


def _without_repeats(triplets: list[Entry]) -> list[Entry]:
    distinct: dict[Statement, Entry] = {}
    for each in triplets:
        statement = Statement(each["subject"], each["relation"], each["object"])
        distinct.setdefault(statement, {name: value for name, value in each.items() if name != "boxes"})
    return list(distinct.values())


def _from_text(result: Result) -> list[Entry]:
    statements = grounded(parse_statements(result.structured), result.rationale)
    return [{**each._asdict(), "route": "free-form", "sentence": None} for each in statements]


def _concepts_of(triplets: list[Entry]) -> list[Entry]:
    boxes: dict[str, dict[Box, None]] = {}
    for each in triplets:
        for name, box in zip((each["subject"], each["object"]), each["boxes"], strict=True):
            if box:
                boxes.setdefault(name, {})[box] = None
    unknown: Entry = {"nearest": None, "detections": [], "own_share": None}
    return [{"concept": name, "route": RECORDED, "boxes": list(found), **unknown} for name, found in boxes.items()]
