"""Starting causal graphs from SHOULD-KNOWs."""

from collections import Counter
from collections.abc import Iterable, Sequence

from annotation.datasets.models import Dataset
from annotation.graphs.causal.parts import SEED_PREFIX, Part, graph_of, new_part
from annotation.graphs.causal.storing import put_graphs
from annotation.graphs.causal.values import Attribute, Relation, Thing
from annotation.graphs.models import SampleGraph, ShouldKnow
from annotation.graphs.triplets import Box, box_iou
from annotation.graphs.versions import current_version, should_knows_of
from annotation.review.turns import take_turns
from annotation.studies.matching import ATTRIBUTE_RELATIONS, SAME_PLACE_IOU

SEEDED, TOO_LARGE = "seeded", "too large"


def seed_graphs(*, dataset: Dataset, sample_ids: Iterable[int]) -> Counter[str]:
    """Give a graph to each of these samples that has SHOULD-KNOWs and no graph. Return how many were seeded."""
    counts = Counter[str]()

    def seed(batch: list[int]) -> None:
        taken = set(SampleGraph.objects.filter(pk__in=batch).values_list("pk", flat=True))
        common = {"origin": SampleGraph.Origin.SEEDED, "source": f"version {current_version(dataset)}"}
        rows = []
        for sample_id, should_knows in should_knows_of(set(batch) - taken).items():
            graph = graph_of(parts := _parts(should_knows))
            counts[TOO_LARGE if graph.excess else SEEDED] += 1
            if not graph.excess:
                rows.append(SampleGraph(sample_id=sample_id, content=graph.as_json(), parts=parts, **common))
        put_graphs(rows)

    take_turns(dataset, sample_ids, seed)
    return counts


def _parts(should_knows: Sequence[ShouldKnow]) -> list[Part]:
    """People box one thing a little differently each time, so boxes of one name that overlap well are one object."""
    things: list[Thing] = []

    def thing(name: str, box: Box, other_than: Thing | None = None) -> Thing:
        for each in things:
            if each != other_than and each.name == name and each.box and box_iou(each.box, box) >= SAME_PLACE_IOU:
                return each
        things.append(Thing(name, box))
        return things[-1]

    parts = {}
    for row in should_knows:
        name, box, relation, other, other_box = row.triplet
        subject = thing(name, box)
        describes = box == other_box or (relation in ATTRIBUTE_RELATIONS and box_iou(box, other_box) >= SAME_PLACE_IOU)
        element = (
            Attribute(subject, other, relation)
            if describes
            else Relation(subject, relation, thing(other, other_box, other_than=subject))
        )
        parts[element] = new_part(f"{SEED_PREFIX}{row.seed_id or row.pk}", element)
    return list({part["id"]: part for part in parts.values()}.values())
