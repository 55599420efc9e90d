"""Finding the boxes of the concepts that a model names."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from annotation.graphs.triplets import Box, Triplet, as_box, box_area, box_iou
from annotation.jobs.profiles import Profile
from annotation.proposing.detections import accepted, clipped
from annotation.proposing.phrases import label_key, names_a_thing
from annotation.proposing.protocols import Detection, Detector, Embedder

if TYPE_CHECKING:
    import PIL.Image

SHOULD_KNOW, DETECTOR, NEAREST, NOT_FOUND = "should-know", "detector", "nearest", ""
SAME_INSTANCE_IOU = 0.9
SAME_OBJECT_IOU = 0.7
"""From this overlap, a detector's "man" is taken for the SKs' "person"."""
_COPULAS = {"is", "are", "be", "looks", "has attribute", "has color", "has colour", "made of", "is made of"}


class Location(NamedTuple):
    concept: str
    route: str
    boxes: list[Box]
    """Every instance that the route found."""
    nearest: str
    """The SK concept whose boxes it took, on that route."""
    detections: list[dict[str, Any]]
    """`{"box", "score"}`, best first, before any threshold; empty where the detector was not asked."""


def locate_concepts(
    *,
    pixels: "PIL.Image.Image",
    concepts: Sequence[str],
    should_know: Sequence[Triplet],
    profile: Profile,
    detector: Callable[[], Detector],
    embedder: Callable[[], Embedder],
) -> list[Location]:
    """Locate each concept by the first route that finds it: an SK of the same label, the detector, the nearest SK.

    A model is loaded only if some concept needs it.
    """
    known = _inside(should_know_boxes(should_know), pixels.size)
    by_key = {label_key(label): boxes for label, boxes in known.items()}
    sought = [each for each in dict.fromkeys(concepts) if label_key(each) not in by_key and names_a_thing(each)]

    stored: dict[str, list[dict[str, Any]]] = {concept: [] for concept in concepts}
    for found in sorted(detector().detect(pixels, sought) if sought else [], key=lambda found: -found.score):
        stored[found.label].append({"box": list(clipped(found.box, pixels.size)), "score": found.score})
    detected = {
        concept: detected_boxes(stored[concept], threshold=profile.detector_threshold, overlap=profile.detector_overlap)
        for concept in sought
    }
    missing = [concept for concept in sought if not detected[concept]]
    nearest = _nearest(missing, list(known), embedder(), profile.nearest_concept_threshold) if missing and known else {}

    def location(concept: str) -> Location:
        if boxes := by_key.get(label_key(concept)):
            return Location(concept, SHOULD_KNOW, boxes, "", [])
        if boxes := detected.get(concept):
            return Location(concept, DETECTOR, boxes, "", stored[concept])
        if label := nearest.get(concept):
            return Location(concept, NEAREST, known[label], label, stored[concept])
        return Location(concept, NOT_FOUND, [], "", stored[concept])

    return [location(concept) for concept in concepts]


def detected_boxes(detections: Sequence[Mapping[str, Any]], *, threshold: float, overlap: float) -> list[Box]:
    """Return the boxes that a `Location`'s stored detections give at these thresholds."""
    found = (Detection("", as_box(each["box"]), each["score"]) for each in detections)
    return [each.box for each in accepted(found, threshold=threshold, overlap=overlap) if box_area(each.box)]


def should_know_boxes(should_know: Sequence[Triplet]) -> dict[str, list[Box]]:
    """Return each SK concept's instances, under its first spelling.

    An attribute is no concept: the box of "white" in "mug, is, white" is the mug's, and hiding it hides the mug.
    """
    spellings: dict[str, str] = {}
    boxes: dict[str, list[Box]] = {}
    for label, box in _concepts(should_know):
        instances = boxes.setdefault(spellings.setdefault(label_key(label), label), [])
        if all(box_iou(box, other) < SAME_INSTANCE_IOU for other in instances):
            instances.append(box)
    return boxes


def _concepts(triplets: Sequence[Triplet]) -> Iterator[tuple[str, Box]]:
    for each in triplets:
        yield each.subject, as_box(each.subject_box)
        one_box = as_box(each.subject_box) == as_box(each.object_box)
        if not one_box or (each.relation not in _COPULAS and names_a_thing(each.object)):
            yield each.object, as_box(each.object_box)


def _inside(boxes: Mapping[str, list[Box]], size: tuple[int, int]) -> dict[str, list[Box]]:
    inside = {label: [cut for box in found if box_area(cut := clipped(box, size))] for label, found in boxes.items()}
    return {label: found for label, found in inside.items() if found}


def _nearest(concepts: Sequence[str], labels: Sequence[str], embedder: Embedder, threshold: float) -> dict[str, str]:
    vectors = embedder.embed([label_key(text) for text in (*concepts, *labels)])
    cosines = vectors[: len(concepts)] @ vectors[len(concepts) :].T
    return {
        concept: labels[row.argmax()] for concept, row in zip(concepts, cosines, strict=True) if row.max() >= threshold
    }
