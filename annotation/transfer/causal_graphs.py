"""Causal graphs between files and samples."""

from collections.abc import Iterable
from copy import copy
from datetime import datetime
from typing import NamedTuple

from django.utils import timezone

from annotation.datasets.models import Sample
from annotation.formats.causal_graphs import CausalEntry
from annotation.formats.faults import BadValue, Place, shown
from annotation.graphs.models import SampleGraph
from annotation.jobs.batching import batched

_NOTES = ("rung", "sufficient", "origin", "drafted_by", "source", "edited_at", "approved_at")


class CausalChange(NamedTuple):
    sample: Sample
    row: SampleGraph
    """Unsaved. A new sample has no id yet."""
    replaces: datetime | None
    """When the graph that it replaces was last changed."""


def entry_of(row: SampleGraph) -> CausalEntry:
    return CausalEntry(row.graph, approved=bool(row.approved_at), **{name: getattr(row, name) for name in _NOTES})


def causal_change(
    sample: Sample, entry: CausalEntry, held: SampleGraph | None, place: Place, *, replace: bool
) -> CausalChange | None:
    """The file wins, unless it is the one imported before or would undo people's work."""
    fingerprint = _fingerprint(entry)
    approved_at = (entry.approved_at or timezone.now()) if entry.approved else None
    if held:
        present = entry_of(held)
        if fingerprint == _fingerprint(present) or (fingerprint == held.imported and not replace):
            return None
        if entry.graph.digest == present.graph.digest and (not held.rung or entry.rung in ("", held.rung)):
            return _noted(sample, held, entry.rung, approved_at, replace=replace)
        if held.is_protected and held.imported != _fingerprint(present) and not replace:
            raise BadValue(
                f"Sample {shown(sample.key)} has a causal graph that people seeded, edited or approved, "
                "and this file would replace it. To let the file win, choose to replace (--replace)."
            )
    row = SampleGraph(content=entry.graph.as_json(), **{name: getattr(entry, name) for name in _NOTES})
    row.approved_at, row.source, row.imported = approved_at, entry.source or place.file, fingerprint
    row.revision = held.revision + 1 if held else 1
    return CausalChange(sample, row, held.changed_at if held else None)


def overtaken(changes: Iterable[CausalChange]) -> bool:
    """Whether any of these samples' graphs has changed since the plan was made."""
    for batch in batched(changes):
        rows = SampleGraph.objects.filter(pk__in=[change.sample.pk for change in batch])
        present = dict(rows.values_list("pk", "changed_at"))
        if any(present.get(change.sample.pk) != change.replaces for change in batch):
            return True
    return False


def _noted(
    sample: Sample, held: SampleGraph, rung: str, approved_at: datetime | None, *, replace: bool
) -> CausalChange | None:
    """The same graph keeps its history, and takes a rung or an approval that it lacked."""
    row = copy(held)
    row.rung = held.rung or rung
    if bool(approved_at) != bool(held.approved_at) and (approved_at or replace):
        row.approved_at, row.approved_by = approved_at, None
    changed = (row.rung, row.approved_at) != (held.rung, held.approved_at)
    return CausalChange(sample, row, held.changed_at) if changed else None


def _fingerprint(entry: CausalEntry) -> str:
    return f"{entry.graph.digest} {entry.rung} {entry.approved}"
