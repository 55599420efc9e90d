"""Carrying out a plan: rows are staged in short transactions, and one more makes them all visible."""

from collections.abc import Iterator
from typing import Any

from django.db import IntegrityError, connection, transaction
from django.db.models import Model, Q
from django.utils import timezone

from annotation.accounts.models import User
from annotation.datasets.models import Dataset, Image, Sample
from annotation.datasets.removal import ids_in_use
from annotation.formats.boxes import Entry
from annotation.graphs.causal.storing import REPLACED_FIELDS
from annotation.graphs.models import Candidate, SampleGraph, ShouldKnow
from annotation.graphs.staging import publish_candidates, publish_should_knows, stage_candidates, stage_should_knows
from annotation.graphs.versions import lock_next_number
from annotation.jobs.batching import batched
from annotation.jobs.errors import JobError
from annotation.transfer.causal_graphs import overtaken
from annotation.transfer.holding import HoldingTable
from annotation.transfer.models import ImportedGraph, Workspace
from annotation.transfer.plans import NOTES, Plan
from annotation.transfer.reading import Reading

ROWS_PER_BATCH = 1000

_NOTES = HoldingTable(Sample, ["id"], NOTES)
_CAUSAL_GRAPHS = HoldingTable(SampleGraph, ["sample"], REPLACED_FIELDS)
_FINGERPRINTS = HoldingTable(ImportedGraph, ["sample", "curated"], ["fingerprint"])


class Overtaken(JobError):
    def __init__(self) -> None:
        super().__init__("The dataset changed during the import, so nothing was stored. Import again.")


def rows_to_stage(plan: Plan) -> int:
    return len(plan.new) + sum(len(change.added) for change in plan.graphs)


def stage(plan: Plan, workspace: Workspace) -> Iterator[int]:
    """Write the plan's new rows unseen, and yield the size of each batch. Its photos must be stored already."""
    if plan.dataset is None:
        plan.dataset = Dataset.with_staged.create(name=str(workspace.pk), staging=workspace.pk)
    _tell_planner(Image, len(plan.images))
    for samples in batched(plan.new, ROWS_PER_BATCH):
        for sample in samples:
            sample.dataset, sample.staging = plan.dataset, workspace.pk
        yield len(Sample.with_staged.bulk_create(samples))
    _tell_planner(Sample, len(plan.new))
    for batch in batched(_added(plan, curated=False), ROWS_PER_BATCH):
        stage_candidates([Candidate(score=entry.score, **fields) for entry, fields in batch], workspace.pk)
        yield len(batch)
    for batch in batched(_added(plan, curated=True), ROWS_PER_BATCH):
        rows = [ShouldKnow(origin=entry.origin or ShouldKnow.Origin.IMPORTED, **fields) for entry, fields in batch]
        stage_should_knows(rows, workspace.pk)
        yield len(batch)
    for model, curated in ((Candidate, False), (ShouldKnow, True)):
        _tell_planner(model, sum(len(change.added) for change in plan.graphs if change.curated == curated))
    for each in plan.causal:
        each.row.sample_id = each.sample.pk
    _CAUSAL_GRAPHS.hold(each.row for each in plan.causal)
    _NOTES.hold(plan.updated)
    _FINGERPRINTS.hold(
        ImportedGraph(sample_id=each.sample.pk, curated=each.curated, fingerprint=each.fingerprint)
        for each in plan.graphs
    )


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
        _NOTES.put_in_place()
    except (IntegrityError, Dataset.DoesNotExist):
        raise Overtaken from None
    Dataset.objects.filter(pk=dataset.pk, description="").update(description=reading.description)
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
    _CAUSAL_GRAPHS.put_in_place(changed_at=timezone.now())
    _FINGERPRINTS.put_in_place()
    return dataset


def _tell_planner(model: type[Model], new_rows: int) -> None:
    """PostgreSQL keeps plans from when a table was small, and would scan all of it for each row that refers to it."""
    if connection.vendor == "postgresql" and new_rows >= ROWS_PER_BATCH:
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {model._meta.db_table}")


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
