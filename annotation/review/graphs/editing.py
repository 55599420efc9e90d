"""Editing and approving a causal graph. Changes come part by part, as studies/changes.py describes."""

import zlib
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from rest_framework import serializers

from annotation.accounts.models import User
from annotation.datasets.locking import lock_dataset
from annotation.datasets.models import Dataset, Sample
from annotation.graphs.causal.parts import ASSUMPTION, ATTRIBUTE, OBJECT, RELATION, Part, graph_of, parts_of
from annotation.graphs.causal.values import MAX_ASSUMPTION_LENGTH, RUNGS, CausalGraph, clean_assumption
from annotation.graphs.models import SampleGraph
from annotation.graphs.triplets import Triplet
from annotation.review.deciding import open_to
from annotation.review.graphs.serving import serve_relations, serving, stop_serving
from annotation.review.models import GraphStep
from annotation.studies.changes import NEW_ITEM_PREFIX, BoxField, Change, LabelField, RefusedSave, Save

RUNG = "rung"
MAX_PARTS = 2000
"""Removed ones included: they stay until the graph is approved, so that a removal can be undone."""

_LABELS = {
    OBJECT: ["subject"],
    ATTRIBUTE: ["subject", "relation", "object"],
    RELATION: ["subject", "relation", "object"],
}


class PartValue(serializers.Serializer[Any]):
    kind = serializers.ChoiceField([*_LABELS, ASSUMPTION, RUNG])
    subject, relation, object = (LabelField(default="") for _ in range(3))
    subject_box, object_box = (BoxField(default=None) for _ in range(2))
    text = serializers.CharField(max_length=MAX_ASSUMPTION_LENGTH, allow_blank=True, default="")

    def validate(self, value: dict[str, Any]) -> dict[str, Any]:
        kind = value["kind"]
        if kind == RUNG and value["text"] not in ("", *RUNGS):
            raise serializers.ValidationError("The ladder has no such rung.")
        if kind not in _LABELS:
            return {"kind": kind, "text": clean_assumption(value["text"])}
        if not all(value[field] for field in _LABELS[kind]):
            raise serializers.ValidationError(f"This {kind} lacks a label.")
        return {field: value[field] for field in ("kind", *Triplet._fields)}


def graph_row(sample: Sample) -> SampleGraph:
    """The sample's graph, or else an empty one that is not saved."""
    found = SampleGraph.objects.filter(sample=sample).first()
    return found or SampleGraph(
        sample=sample, content=CausalGraph().as_json(), revision=0, origin=SampleGraph.Origin.WRITTEN
    )


def editor_items(row: SampleGraph) -> list[Part]:
    """The rung is the row's own field, so only its version is kept among the parts."""
    parts = _by_id(row)
    return list((parts | {RUNG: {**parts[RUNG], "value": {"kind": RUNG, "text": row.rung}}}).values())


def stamp_of(row: SampleGraph) -> int:
    """Names what a page showed. The revision alone would not do: it starts again after a graph is deleted."""
    return zlib.crc32(f"{row.revision} {row.graph.digest} {row.rung}".encode())


@transaction.atomic
def edit_graph(*, sample: Sample, reviewer: User, save: Save) -> tuple[SampleGraph, bool]:
    """Apply the changes that were made to what is still current. Return the graph, and whether it was approved.

    Any edit takes an approval back. Approval needs the reviewer to have seen the present revision.
    """
    lock_dataset(sample.dataset_id)
    row = graph_row(sample)
    up_to_date, parts, rung = save.seen == stamp_of(row), _by_id(row), row.rung
    for change in save.changes:
        _check(change)
        stored = parts.get(change.item, {}).get("version", "")
        if stored in change.replaces and (change.item in parts or change.item.startswith(NEW_ITEM_PREFIX)):
            value = None if change.item == RUNG else change.value
            parts[change.item] = {"id": change.item, "version": change.version, "value": value}
            rung = change.value["text"] if change.item == RUNG and change.value else rung
        elif stored != change.version:
            up_to_date = False
    if parts != _by_id(row):
        _store(row, list(parts.values()), rung, reviewer)
    if approved := save.submit and up_to_date:
        _approve(row, reviewer)
    return row, approved


@transaction.atomic
def take_back_approval(*, sample: Sample, reviewer: User) -> None:
    """The SHOULD-KNOWs that rested on the approval go too."""
    lock_dataset(sample.dataset_id)
    approved = SampleGraph.objects.filter(sample=sample).approved()
    if approved.update(approved_at=None, approved_by=None, changed_at=timezone.now()):
        _note(sample.pk, reviewer, GraphStep.Action.UNAPPROVE)
        stop_serving(dataset=sample.dataset, sample_ids=[sample.pk], author=reviewer)


@transaction.atomic
def delete_graph(*, sample: Sample, reviewer: User) -> None:
    lock_dataset(sample.dataset_id)
    SampleGraph.objects.filter(sample=sample).delete()
    sample.graph_steps.all().delete()
    stop_serving(dataset=sample.dataset, sample_ids=[sample.pk], author=reviewer)


def unapproved(dataset: Dataset) -> QuerySet[SampleGraph]:
    return SampleGraph.objects.of(dataset).filter(approved_at=None, sample__screened_out=False)


def next_graph(*, dataset: Dataset, reviewer: User, after: int | None) -> int | None:
    """The sample of the next graph to approve that nobody else is on."""
    return open_to(reviewer, unapproved(dataset)).filter(pk__gt=after or 0).values_list("pk", flat=True).first()


def _by_id(row: SampleGraph) -> dict[str, Part]:
    return {RUNG: {"id": RUNG, "version": "", "value": None}} | {part["id"]: part for part in parts_of(row)}


def _check(change: Change) -> None:
    if (change.item == RUNG) != (change.value is not None and change.value["kind"] == RUNG):
        raise RefusedSave("A graph has one rung.")


def _store(row: SampleGraph, parts: list[Part], rung: str, reviewer: User) -> None:
    graph = graph_of(parts)
    if graph.excess or len(parts) > MAX_PARTS:
        raise RefusedSave(f"The graph {graph.excess or 'has too many changes. Approve it before you go on'}.")
    reworded = graph.digest != row.graph.digest
    if reworded or rung != row.rung:
        row.content, row.rung, row.revision = graph.as_json(), rung, row.revision + 1
        row.sufficient = None if reworded else row.sufficient
        row.edited_at, row.edited_by, row.approved_at, row.approved_by = timezone.now(), reviewer, None, None
        _note(row.sample_id, reviewer, GraphStep.Action.EDIT)
    row.parts = parts
    row.save()


def _approve(row: SampleGraph, reviewer: User) -> None:
    if not row.graph.objects:
        raise RefusedSave("A graph needs at least one object.")
    if not row.approved_at:
        row.approved_at, row.approved_by = timezone.now(), reviewer
        row.parts = row.parts and [part for part in row.parts if part["value"] or part["id"] == RUNG]
        row.save()
        _note(row.sample_id, reviewer, GraphStep.Action.APPROVE)
    if serving([row.sample_id]):
        serve_relations(dataset=row.sample.dataset, sample_ids=[row.sample_id], author=reviewer)


def _note(sample_id: int, reviewer: User, action: str) -> None:
    """A run of edits by one person is one step."""
    last = GraphStep.objects.filter(sample=sample_id).last()
    if last and (last.reviewer_id, last.action) == (reviewer.pk, action):
        last.save()
    else:
        GraphStep.objects.create(sample_id=sample_id, reviewer=reviewer, action=action)
