"""Boxes and triplets in users' files."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, TypeVar

from annotation.formats.faults import BadValue, Place, shown
from annotation.formats.records import Record
from annotation.formats.values import as_fields, as_list, as_number, as_text
from annotation.graphs.triplets import MAX_LABEL_LENGTH, Box, Triplet, as_box, clean_label

MAX_TRIPLETS = 1000
ORIGINS = ("imported", "model-labelled", "verified", "expanded", "reviewer", "causal-graph")
OVERHANG_PIXELS = 10
OVERHANG_SHARE = 0.02
NO_BOX: Box = (0, 0, 0, 0)

Item = TypeVar("Item")
Read = TypeVar("Read")


class Entry(NamedTuple):
    """A triplet with what its file says about it."""

    triplet: Triplet
    origin: str = ""
    source: str = ""
    score: float | None = None

    def as_fields(self) -> dict[str, Any]:
        notes = {"origin": self.origin, "source": self.source, "score": self.score}
        return self.triplet._asdict() | {name: note for name, note in notes.items() if note not in ("", None)}


def read_box(value: object) -> Box:
    corners = [as_number(corner) for corner in as_list(value)]
    if len(corners) != 4:
        raise BadValue(f"must be four numbers, [x0, y0, x1, y1], not {shown(value)}")
    box = as_box(corners)
    if box[2] < box[0] or box[3] < box[1]:
        raise BadValue(f"{corners} is inverted; a box is [x0, y0, x1, y1], not x, y, width, height")
    if box[2] == box[0] or box[3] == box[1]:
        raise BadValue(f"{corners} has no area")
    return box


def fit_box(box: Box, width: int, height: int) -> Box:
    """Clip a box that hangs a little over the image's edge. One further out was drawn on another image."""
    x0, y0, x1, y1 = box
    if max(box) <= 1 < min(width, height) and any(corner % 1 for corner in box):
        raise BadValue(f"{list(box)} is in fractions of the image; give it in pixels")
    clipped = (max(x0, 0), max(y0, 0), min(x1, width), min(y1, height))
    if clipped == box:
        return box
    slack_x, slack_y = (max(OVERHANG_PIXELS, OVERHANG_SHARE * side) for side in (width, height))
    too_far = max(-x0, x1 - width) > slack_x or max(-y0, y1 - height) > slack_y
    if too_far or clipped[2] <= clipped[0] or clipped[3] <= clipped[1]:
        raise BadValue(f"{list(box)} reaches outside the image, which is {width} by {height} when upright")
    return clipped


def fit_entry(entry: Entry, width: int, height: int) -> Entry:
    subject, subject_box, relation, object_, object_box = entry.triplet
    try:
        boxes = fit_box(subject_box, width, height), fit_box(object_box, width, height)
    except BadValue as error:
        raise BadValue(f'has "{entry.triplet}", whose box {error}') from None
    return entry._replace(triplet=Triplet(subject, boxes[0], relation, object_, boxes[1]))


def read_label(value: object) -> str:
    if not (label := clean_label(as_text(value, MAX_LABEL_LENGTH))):
        raise BadValue("is empty")
    return label[:MAX_LABEL_LENGTH]


def read_entry(record: Record) -> Entry:
    triplet = Triplet(
        record.required(read_label, "subject", default=""),
        record.required(read_box, "subject_box", default=NO_BOX),
        record.required(read_label, "relation", "predicate", default=""),
        record.required(read_label, "object", default=""),
        record.required(read_box, "object_box", default=NO_BOX),
    )
    return Entry(
        triplet,
        record.optional(read_origin, "origin", default=""),
        record.optional(as_text, "source", default=""),
        record.optional(as_number, "score", default=None),
    )


def read_entries(value: object) -> list[Entry]:
    """Read a `should_know` or `candidates` list."""
    listed = as_list(value)
    if len(listed) > MAX_TRIPLETS:
        raise BadValue(f"has {len(listed):,} triplets; the limit is {MAX_TRIPLETS:,}")

    def read(numbered: tuple[int, object]) -> Entry:
        number, fields = numbered
        record = Record(Place(""), as_fields(fields))
        entry = read_entry(record)
        if record.problems:
            raise BadValue(*(f"triplet {number}: {problem.removesuffix('.')}" for problem in record.problems))
        return entry

    return read_all(read, enumerate(listed, 1))


def read_all(read: Callable[[Item], Read], items: Iterable[Item]) -> list[Read]:
    """Read every item, and raise one BadValue with all that is wrong."""
    entries: list[Read] = []
    messages: list[str] = []
    for item in items:
        try:
            entries.append(read(item))
        except BadValue as error:
            messages += error.args
    if messages:
        raise BadValue(*messages)
    return entries


def read_origin(value: object) -> str:
    if (origin := as_text(value).lower()) not in ORIGINS:
        raise BadValue(f"is {shown(value)}; it must be one of: {', '.join(ORIGINS)}")
    return origin
