"""The things in an image, each once and under one name."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from annotation.graphs.triplets import Box, box_iou
from annotation.proposing.kinds import UNKNOWN, kind_of
from annotation.proposing.phrases import words_of
from annotation.proposing.protocols import Detection

SAME_THING_IOU = 0.7
SAME_KIND_IOU = 0.5
"""Two names of one kind, such as shirt and jacket, are rivals at a smaller overlap."""
_VAGUE = words_of("animal pet vehicle food fruit vegetable furniture appliance utensil dessert drink person people")
_LAYERED = words_of("ground water sky wall table")


class Thing(NamedTuple):
    label: str
    box: Box
    kind: str
    confidence: float
    """Beside the image's surest detection, since each detector has its own scale."""
    asked: bool = False
    """The question names it."""


def distinct_things(detections: Sequence[Detection], asked: Collection[str]) -> list[Thing]:
    """Merge accepted detections that name one region. The question's word for it wins, unless it is vague."""
    surest = max((found.score for found in detections), default=1)
    things: list[Thing] = []
    for found in sorted(detections, key=lambda found: (found.label in asked, -found.score)):
        thing = Thing(found.label, found.box, kind_of(found.label), found.score / surest, found.label in asked)
        twins = [index for index, other in enumerate(things) if _same(thing, other)]
        if not twins:
            # The detector is least sure of things that it has no class for, and may see one in several pieces.
            if thing.kind != UNKNOWN or all(other.label != thing.label for other in things):
                things.append(thing)
        elif thing.asked:
            index = max(twins, key=lambda index: box_iou(thing.box, things[index].box))
            label = things[index].label if thing.label in _VAGUE or things[index].asked else thing.label
            things[index] = things[index]._replace(label=label, asked=True)
    return things


def _same(a: Thing, b: Thing) -> bool:
    overlap = box_iou(a.box, b.box)
    if a.kind == b.kind:
        return overlap > (SAME_THING_IOU if a.label == b.label or a.kind == "person" else SAME_KIND_IOU)
    # A wall may span the frame as a floor does, and a jacket as its wearer.
    kinds = {a.kind, b.kind}
    return overlap > SAME_THING_IOU and not kinds & _LAYERED and ("person" not in kinds or UNKNOWN in kinds)
