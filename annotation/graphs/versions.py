"""Changing a dataset's SHOULD-KNOWs. Every change makes a numbered version."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from django.db import transaction
from django.db.models import Max, QuerySet
from django.dispatch import Signal

from annotation.accounts.models import User
from annotation.datasets.locking import lock_dataset
from annotation.datasets.models import Dataset
from annotation.graphs.models import GraphVersion, ShouldKnow
from annotation.graphs.triplets import Triplet
from annotation.jobs.batching import batched

should_knows_changed = Signal()
"""Sent inside the change's transaction, with `dataset`, `version` (its number) and `sample_ids`."""


class Approved(NamedTuple):
    triplet: Triplet
    origin: str
    source: str = ""
    seed_id: int | None = None


def current_version(dataset: Dataset) -> int:
    return dataset.versions.aggregate(latest=Max("number"))["latest"] or 0


def should_knows_of(sample_ids: Iterable[int], *, version: int | None = None) -> dict[int, list[ShouldKnow]]:
    """Return each sample's SKs in this version, or else the current one."""
    rows = ShouldKnow.objects.current() if version is None else ShouldKnow.objects.at(version)
    found: dict[int, list[ShouldKnow]] = defaultdict(list)
    for batch in batched(sample_ids):
        for row in rows.filter(sample_id__in=batch):
            found[row.sample_id].append(row)
    return found


@transaction.atomic
def revise_should_knows(
    *, dataset: Dataset, approved: Mapping[int, Sequence[Approved]], note: str, author: User | None = None
) -> GraphVersion | None:
    """Make these the SKs of the samples with these ids. One that stays keeps its row and its origin.

    Return None, and make no version, if nothing differs.
    """
    number = lock_next_number(dataset)
    current = should_knows_of(approved)
    added, removed = [], []
    for sample_id, entries in approved.items():
        wanted = {entry.triplet: entry for entry in entries}
        held = {row.triplet for row in current[sample_id]}
        removed += [row for row in current[sample_id] if row.triplet not in wanted]
        added += [
            ShouldKnow(
                sample_id=sample_id,
                origin=entry.origin,
                source=entry.source,
                seed_id=entry.seed_id,
                added_in=number,
                **triplet._asdict(),
            )
            for triplet, entry in wanted.items()
            if triplet not in held
        ]
    if not added and not removed:
        return None
    for batch in batched(row.pk for row in removed):
        ShouldKnow.objects.filter(pk__in=batch).update(removed_in=number)
    ShouldKnow.objects.bulk_create(added, batch_size=2000)
    return publish_version(dataset, number, {row.sample_id for row in added + removed}, note, author)


@transaction.atomic
def purge_should_knows(*, dataset: Dataset, rows: QuerySet[ShouldKnow], note: str) -> GraphVersion | None:
    """Delete SKs from every version, as a withdrawal demands."""
    number = lock_next_number(dataset)
    sample_ids = set(rows.values_list("sample_id", flat=True))
    if not sample_ids:
        return None
    rows.delete()
    return publish_version(dataset, number, sample_ids, note, None)


def lock_next_number(dataset: Dataset) -> int:
    """Hold off other changes of the SKs until this transaction ends, and return the next version's number."""
    lock_dataset(dataset.pk)
    return current_version(dataset) + 1


def publish_version(
    dataset: Dataset, number: int, sample_ids: Collection[int], note: str, author: User | None
) -> GraphVersion:
    version = GraphVersion.objects.create(dataset=dataset, number=number, note=note, author=author)
    should_knows_changed.send(GraphVersion, dataset=dataset, version=number, sample_ids=sample_ids)
    return version
