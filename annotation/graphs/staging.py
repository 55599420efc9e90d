"""Writing many triplets without holding the database: in batches that nobody sees, then published at once."""

from collections.abc import Collection, Iterable
from uuid import UUID

from django.db import transaction
from django.dispatch import Signal

from annotation.accounts.models import User
from annotation.datasets.models import Dataset
from annotation.graphs.models import Candidate, GraphVersion, ShouldKnow
from annotation.graphs.versions import lock_next_number, publish_version
from annotation.jobs.batching import batched

should_knows_overruled = Signal()
"""A file has removed some SKs. Sent inside its transaction, with `dataset`, `removed_ids`, `note` and `author`."""


def stage_candidates(rows: list[Candidate], staging: UUID) -> None:
    for row in rows:
        row.retired, row.staging = True, staging
    Candidate.objects.bulk_create(rows)


def stage_should_knows(rows: list[ShouldKnow], staging: UUID) -> None:
    for row in rows:
        row.added_in, row.removed_in, row.staging = 0, 0, staging
    ShouldKnow.objects.bulk_create(rows)


@transaction.atomic
def publish_candidates(*, staging: UUID, sample_ids: Iterable[int]) -> None:
    """Put the staged candidates in place of these samples' present ones."""
    for batch in batched(sample_ids):
        Candidate.objects.filter(sample_id__in=batch, retired=False).update(retired=True)
    Candidate.objects.filter(staging=staging).update(retired=False, staging=None)


@transaction.atomic
def publish_should_knows(
    *,
    dataset: Dataset,
    staging: UUID,
    sample_ids: Collection[int],
    removed_ids: Collection[int],
    note: str,
    author: User | None,
) -> GraphVersion:
    """Make a version with the staged SKs and without the rows in `removed_ids`."""
    number = lock_next_number(dataset)
    for batch in batched(removed_ids):
        ShouldKnow.objects.filter(pk__in=batch).update(removed_in=number)
    ShouldKnow.objects.filter(staging=staging).update(added_in=number, removed_in=None, staging=None)
    version = publish_version(dataset, number, sample_ids, note, author)
    should_knows_overruled.send(GraphVersion, dataset=dataset, removed_ids=removed_ids, note=note, author=author)
    return version
