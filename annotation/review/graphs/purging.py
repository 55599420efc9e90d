"""Taking a withdrawn participant's triplets out of the causal graphs that they seeded."""

from collections.abc import Collection
from uuid import uuid4

from django.db.models import F

from annotation.graphs.causal.parts import Part, graph_of, seed_of
from annotation.graphs.causal.storing import graphs_of, graphs_purged
from annotation.graphs.models import SampleGraph, ShouldKnow
from annotation.studies.models import Assignment, Task


def purge_seeds(*, sample_ids: Collection[int], should_know_ids: Collection[int]) -> None:
    """Remove the parts that began as these SHOULD-KNOWs, however they were edited since. The caller holds the lock."""

    def remaining(parts: list[Part] | None) -> list[Part]:
        kept = [part for part in parts or () if seed_of(part) not in should_know_ids]
        return [_with_own_boxes(part, seeds.get(seed_of(part) or 0), gone_boxes) for part in kept]

    if not should_know_ids:
        return
    seeds = {row.pk: row for row in ShouldKnow.objects.filter(sample__in=sample_ids)}
    gone_boxes = [box for pk in should_know_ids for box in (seeds[pk].subject_box, seeds[pk].object_box)]
    for row in graphs_of(sample_ids).values():
        if row.parts and (parts := remaining(row.parts)) != row.parts:
            _shrink(row, parts)
    for task in Task.objects.filter(sample__in=sample_ids, kind=Task.Kind.RATE):
        if (parts := remaining(task.graph)) != task.graph:
            _retire(task, parts)
    graphs_purged.send(SampleGraph, sample_ids=sample_ids)


def _with_own_boxes(part: Part, seed: ShouldKnow | None, gone_boxes: list[list[float]]) -> Part:
    """Seeding gave each object one box, which may have been the withdrawn participant's."""
    if not seed or not (value := part["value"]):
        return part
    own = {seed.object: seed.object_box, seed.subject: seed.subject_box}
    borrowed = {
        f"{role}_box": own.get(value[role])
        for role in ("subject", "object")
        if value.get(f"{role}_box") in gone_boxes and value[f"{role}_box"] not in (seed.subject_box, seed.object_box)
    }
    return {**part, "version": uuid4().hex, "value": value | borrowed} if borrowed else part


def _shrink(row: SampleGraph, parts: list[Part]) -> None:
    graph, row.parts = graph_of(parts), parts
    if not graph:
        row.delete()
        return
    if graph.digest != row.graph.digest:
        row.content, row.revision = graph.as_json(), row.revision + 1
        row.sufficient = row.approved_at = row.approved_by = None
    row.save()


def _retire(task: Task, parts: list[Part]) -> None:
    """Its ratings are other people's work, and stay. Nobody is given what is left of the graph."""
    task.assignments.filter(status=Assignment.Status.OPEN).delete()
    Task.objects.filter(pk=task.pk).update(graph=parts, purged=True, places=F("places") - F("missing"), missing=0)
