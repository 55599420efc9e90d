"""Triplets and boxes as plain values."""

from typing import NamedTuple
from unicodedata import normalize

Box = tuple[float, float, float, float]
"""x0, y0, x1, y1 in pixels of the stored image."""

MAX_LABEL_LENGTH = 200


class Triplet(NamedTuple):
    """An attribute ("mug, is, white") has the same box twice."""

    subject: str
    subject_box: Box
    relation: str
    object: str
    object_box: Box

    def __str__(self) -> str:
        return f"{self.subject} {self.relation} {self.object}"


def clean_label(text: str) -> str:
    """The one spelling under which a label is stored: lower case, with single spaces and composed accents."""
    return " ".join(normalize("NFC", text.replace("\x00", " ").lower()).split())


def as_box(corners: "list[float] | Box") -> Box:
    x0, y0, x1, y1 = corners
    return (x0, y0, x1, y1)


def stored_triplet(
    subject: str, subject_box: list[float], relation: str, object_: str, object_box: list[float]
) -> Triplet:
    """From the columns of a row, where boxes are lists."""
    return Triplet(subject, as_box(subject_box), relation, object_, as_box(object_box))


def box_area(box: Box) -> float:
    return max(0.0, box[2] - box[0]) * max(0.0, box[3] - box[1])


def box_iou(a: Box, b: Box) -> float:
    shared = box_area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])))
    return shared / (box_area(a) + box_area(b) - shared) if shared else 0.0
