"""Stage 3: keeping what independent models can see in the photo."""

from collections.abc import Sequence
from typing import NamedTuple

import PIL.Image

from annotation.graphs.causal.values import Attribute, CausalGraph, Element, Thing, things_in
from annotation.graphs.triplets import Box, box_iou
from annotation.jobs.profiles import Profile
from annotation.proposing.detections import accepted
from annotation.proposing.phrases import SETTINGS, names_a_thing, noun_phrase
from annotation.proposing.protocols import Detector, ImageTextScorer
from diagnosis.method.pruning import unlinked_assumptions
from diagnosis.reasoning.thresholds import DETECTOR_SHARE, LEAST_FIT

UNDETECTED = "The detector did not find it."
POOR_FIT = "Its image-text score is too low."
ORPHANED = "Its object was removed."
UNLINKED = "It names nothing that is in the graph."


class Dropped(NamedTuple):
    element: Element
    reason: str
    score: float | None = None


def ground(
    graph: CausalGraph, pixels: PIL.Image.Image, detector: Detector, scorer: ImageTextScorer, profile: Profile
) -> tuple[CausalGraph, list[Dropped]]:
    """Return the graph with its boxes, and what was dropped. A place or an idea has no box: its name is scored."""
    sought = [thing for thing in graph.objects if names_a_thing(thing.name) and not _is_setting(thing)]
    found = detector.detect(pixels, [thing.name for thing in sought])
    sure = accepted(found, threshold=DETECTOR_SHARE * profile.detector_threshold, overlap=profile.detector_overlap)
    instances = {thing: [each.box for each in sure if each.label == thing.name] for thing in sought}
    dropped = [
        Dropped(thing, UNDETECTED, max((each.score for each in found if each.label == thing.name), default=0))
        for thing in sought
        if not instances[thing]
    ]
    graph = _less(graph, dropped)
    graph = graph.with_boxes({thing: _instance(thing, graph, instances) for thing in graph.objects if thing in sought})

    claims: list[Element] = [*(thing for thing in graph.objects if not thing.box), *graph.attributes, *graph.relations]
    fits = zip(claims, fits_of(claims, pixels, scorer), strict=True)
    doubted = [Dropped(claim, POOR_FIT, fit) for claim, fit in fits if fit < LEAST_FIT]
    graph = _less(graph, doubted)
    unlinked = [Dropped(assumption, UNLINKED) for assumption in unlinked_assumptions(graph)]
    return _less(graph, unlinked), dropped + doubted + unlinked


def fits_of(claims: Sequence[Element], pixels: PIL.Image.Image, scorer: ImageTextScorer) -> list[float]:
    """Score each on the part of the photo that holds its objects, and on the whole; the better counts."""
    whole = (0, 0, *pixels.size)
    regions = [_around([thing.box or whole for thing in things_in(claim)]) for claim in claims]
    rows = {region: row for row, region in enumerate(dict.fromkeys([whole, *regions]))}
    scores = scorer.score([pixels.crop(region) for region in rows] if claims else [], [*map(_caption, claims)])
    return [float(max(scores[0, column], scores[rows[region], column])) for column, region in enumerate(regions)]


def _less(graph: CausalGraph, dropped: list[Dropped]) -> CausalGraph:
    """Add to `dropped` whatever goes with its objects."""
    gone = [each.element for each in dropped]
    rest = graph.without(*gone)
    dropped += [Dropped(each, ORPHANED) for each in graph.elements if each not in (*gone, *rest.elements)]
    return rest


def _is_setting(thing: Thing) -> bool:
    return noun_phrase(thing.name)[-1] in SETTINGS


def _instance(thing: Thing, graph: CausalGraph, instances: dict[Thing, list[Box]]) -> Box:
    """Of several men, the one in "man wearing vest" is he who overlaps the vest. Otherwise the surest."""
    partners = [other for each in graph.relations if thing in things_in(each) for other in things_in(each)]
    theirs = [box for other in partners if other != thing for box in instances.get(other, [])[:1]]
    return max(instances[thing], key=lambda box: sum(box_iou(box, other) for other in theirs))


def _around(boxes: Sequence[Box]) -> tuple[int, int, int, int]:
    x0, y0, x1, y1 = zip(*boxes, strict=True)
    return int(min(x0)), int(min(y0)), int(max(x1) + 0.99), int(max(y1) + 0.99)


def _caption(claim: Element) -> str:
    if isinstance(claim, Attribute) and claim.relation == "is" and " " not in claim.value:
        return f"a photo of {claim.value} {claim.subject}."
    return f"a photo of {claim}."
