"""Taking a withdrawn participant's triplets out of the causal graphs that they seeded."""

from collections.abc import Collection

from django.db.models import F

from annotation.graphs.causal.parts import Part, graph_of, seed_of
from annotation.graphs.causal.storing import graphs_of, graphs_purged
from annotation.graphs.models import SampleGraph
from annotation.studies.models import Assignment, Task


def purge_seeds(*, sample_ids: Collection[int], should_know_ids: Collection[int]) -> None:
    """Remove the parts that began as these SHOULD-KNOWs, however they were edited since. The caller holds the lock."""

    def remaining(parts: list[Part] | None) -> list[Part]:
        return [part for part in parts or () if seed_of(part) not in should_know_ids]

    if not should_know_ids:
        return
    for row in graphs_of(sample_ids).values():
        if row.parts and (parts := remaining(row.parts)) != row.parts:
            _shrink(row, parts)
    for task in Task.objects.filter(sample__in=sample_ids, kind=Task.Kind.RATE):
        if (parts := remaining(task.graph)) != task.graph:
            _retire(task, parts)
    graphs_purged.send(SampleGraph, sample_ids=sample_ids)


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
