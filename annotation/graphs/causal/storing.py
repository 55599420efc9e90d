"""Reading and replacing samples' causal graphs. Every change holds the dataset's lock."""

from collections.abc import Iterable
from enum import StrEnum

from django.db import transaction
from django.dispatch import Signal

from annotation.datasets.locking import lock_dataset
from annotation.datasets.models import Sample
from annotation.graphs.causal.values import CausalGraph
from annotation.graphs.models import SampleGraph
from annotation.jobs.batching import batched

graphs_purged = Signal()
"""Sent inside a withdrawal's transaction, with the `sample_ids` whose seeded graphs lost a participant's work."""

REPLACED_FIELDS = [field.name for field in SampleGraph._meta.fields if not field.primary_key]


class Saved(StrEnum):
    CREATED = "created"
    REPLACED = "replaced"
    KEPT = "kept"
    """The sample's graph is protected, so it stays and the new one is not stored."""


def graphs_of(sample_ids: Iterable[int]) -> dict[int, SampleGraph]:
    return {row.pk: row for batch in batched(sample_ids) for row in SampleGraph.objects.filter(pk__in=batch)}


@transaction.atomic
def save_built_graph(
    *,
    sample: Sample,
    graph: CausalGraph,
    drafted_by: str,
    rung: str = "",
    sufficient: bool | None = None,
    source: str = "",
    replace: bool = False,
) -> Saved:
    """Store a model's graph. Unless told to replace, it takes the place only of another untouched draft."""
    if graph.excess:
        raise ValueError(f"The graph {graph.excess}.")
    lock_dataset(sample.dataset_id)
    old = SampleGraph.objects.filter(sample=sample).first()
    if old and old.is_protected and not replace:
        return Saved.KEPT
    row = SampleGraph(
        sample=sample,
        content=graph.as_json(),
        revision=old.revision + 1 if old else 1,
        origin=SampleGraph.Origin.DRAFTED,
        drafted_by=drafted_by,
        source=source,
        rung=rung,
        sufficient=sufficient,
    )
    put_graphs([row])
    return Saved.REPLACED if old else Saved.CREATED


@transaction.atomic
def discard_built_graph(sample: Sample) -> bool:
    """Delete the sample's graph if it is an untouched draft, as when a new build leaves its question out."""
    lock_dataset(sample.dataset_id)
    row = SampleGraph.objects.filter(sample=sample).first()
    return bool(row and not row.is_protected and row.delete())


def put_graphs(rows: Iterable[SampleGraph]) -> None:
    """Store these in place of their samples' graphs. The caller holds the lock, and has numbered the revisions."""
    SampleGraph.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["sample"], update_fields=REPLACED_FIELDS, batch_size=500
    )
