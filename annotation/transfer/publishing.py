"""Carrying out a plan: rows are staged in short transactions, and one more makes them all visible."""

from collections.abc import Iterator
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Q

from annotation.accounts.models import User
from annotation.datasets.models import Dataset, Image, Sample
from annotation.datasets.removal import ids_in_use
from annotation.formats.boxes import Entry
from annotation.graphs.batching import batched
from annotation.graphs.causal.storing import put_graphs
from annotation.graphs.models import Candidate, ShouldKnow
from annotation.graphs.staging import publish_candidates, publish_should_knows, stage_candidates, stage_should_knows
from annotation.graphs.versions import lock_next_number
from annotation.transfer.causal_graphs import overtaken
from annotation.transfer.models import ImportedGraph, Workspace
from annotation.transfer.plans import NOTES, Plan
from annotation.transfer.reading import Reading

ROWS_PER_BATCH = 1000


class Overtaken(Exception):
    def __init__(self) -> None:
        super().__init__("The dataset changed during the import, so nothing was stored. Import again.")


def rows_to_stage(plan: Plan) -> int:
    return len(plan.new) + sum(len(change.added) for change in plan.graphs)


def stage(plan: Plan, workspace: Workspace) -> Iterator[int]:
    """Write the plan's new rows unseen, and yield the size of each batch. Its photos must be stored already."""
    if plan.dataset is None:
        plan.dataset = Dataset.with_staged.create(name=str(workspace.pk), staging=workspace.pk)
    for images in batched(plan.images.values(), ROWS_PER_BATCH):
        Image.objects.bulk_create(images, ignore_conflicts=True)
    for samples in batched(plan.new, ROWS_PER_BATCH):
        for sample in samples:
            sample.dataset, sample.staging = plan.dataset, workspace.pk
        yield len(Sample.with_staged.bulk_create(samples))
    for batch in batched(_added(plan, curated=False), ROWS_PER_BATCH):
        stage_candidates([Candidate(score=entry.score, **fields) for entry, fields in batch], workspace.pk)
        yield len(batch)
    for batch in batched(_added(plan, curated=True), ROWS_PER_BATCH):
        rows = [ShouldKnow(origin=entry.origin or ShouldKnow.Origin.IMPORTED, **fields) for entry, fields in batch]
        stage_should_knows(rows, workspace.pk)
        yield len(batch)


@transaction.atomic
def publish(plan: Plan, workspace: Workspace, reading: Reading, *, author: User | None = None) -> Dataset:
    dataset = plan.dataset
    assert dataset is not None, "stage() comes first"
    try:
        if dataset.staging:
            dataset.name, dataset.staging = plan.dataset_name, None
            dataset.save()
        _check_not_overtaken(plan, dataset)
        for ids in batched(plan.replaced_ids):
            Sample.objects.filter(pk__in=ids).delete()
        Sample.with_staged.filter(staging=workspace.pk).update(staging=None)
    except IntegrityError:
        raise Overtaken from None
    Dataset.objects.filter(pk=dataset.pk, description="").update(description=reading.description)
    Sample.objects.bulk_create(plan.updated, update_conflicts=True, unique_fields=["id"], update_fields=NOTES)
    publish_candidates(staging=workspace.pk, sample_ids=[each.sample.pk for each in plan.graphs if not each.curated])
    if curated := [change for change in plan.graphs if change.curated]:
        publish_should_knows(
            dataset=dataset,
            staging=workspace.pk,
            sample_ids={change.sample.pk for change in curated},
            removed_ids=[pk for change in curated for pk in change.removed_ids],
            note=f"Imported {', '.join(name for name, _ in reading.layouts)}",
            author=author,
        )
    for each in plan.causal:
        each.row.sample_id = each.sample.pk
    put_graphs(each.row for each in plan.causal)
    ImportedGraph.objects.bulk_create(
        (
            ImportedGraph(sample_id=each.sample.pk, curated=each.curated, fingerprint=each.fingerprint)
            for each in plan.graphs
        ),
        update_conflicts=True,
        unique_fields=["sample", "curated"],
        update_fields=["fingerprint"],
        batch_size=ROWS_PER_BATCH,
    )
    return dataset


def _added(plan: Plan, *, curated: bool) -> Iterator[tuple[Entry, dict[str, Any]]]:
    for change in plan.graphs:
        if change.curated == curated:
            for entry in change.added:
                yield entry, {"sample_id": change.sample.pk, "source": entry.source, **entry.triplet._asdict()}


def _check_not_overtaken(plan: Plan, dataset: Dataset) -> None:
    if lock_next_number(dataset) > plan.version + 1:
        since = Q(added_in__gt=plan.version) | Q(removed_in__gt=plan.version)
        revised = set(ShouldKnow.objects.filter(since, sample__dataset=dataset).values_list("sample_id", flat=True))
        if revised & {*plan.replaced_ids, *(change.sample.pk for change in plan.graphs if change.curated)}:
            raise Overtaken
    if overtaken(plan.causal):
        raise Overtaken
    for ids in batched(plan.replaced_ids):
        if len(Sample.objects.select_for_update().filter(pk__in=ids)) < len(ids) or ids_in_use(Sample, ids):
            raise Overtaken
