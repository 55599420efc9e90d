"""When two triplets say the same thing."""

from annotation.graphs.triplets import Triplet, box_iou

SAME_PLACE_IOU = 0.5
ATTRIBUTE_RELATIONS = ("is", "are", "made of", "is made of", "looks")
"""With these, the object describes the subject and shares its box."""


def labels_of(triplet: Triplet) -> tuple[str, str, str]:
    return triplet.subject, triplet.relation, triplet.object


def same_places(a: Triplet, b: Triplet) -> bool:
    return min(box_iou(a.subject_box, b.subject_box), box_iou(a.object_box, b.object_box)) >= SAME_PLACE_IOU


def same_statement(a: Triplet, b: Triplet) -> bool:
    return labels_of(a) == labels_of(b) and same_places(a, b)


def reversed_triplet(triplet: Triplet) -> Triplet:
    return Triplet(triplet.object, triplet.object_box, triplet.relation, triplet.subject, triplet.subject_box)
