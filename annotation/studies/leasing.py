"""Handing tasks out. A lease holds one of a task's places, and lapses when its participant falls idle."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Count, OuterRef, QuerySet, Subquery

from annotation.datasets.locking import lock_dataset
from annotation.datasets.models import Dataset
from annotation.jobs.batching import batched
from annotation.studies.models import Assignment, Participant, Task
from annotation.studies.offering import has_free_place, may_show, next_task
from annotation.studies.prepared import prepared
from annotation.studies.signals import work_changed


def lease_task(*, participant: Participant, now: datetime) -> Assignment | None:
    """Return the participant's open assignment, or else lease the next. None if there is nothing for them now."""
    if (current := _held_by(participant)) and current.holds_place(now) and may_show(current):
        return current
    with transaction.atomic():
        lock_dataset(participant.study.dataset_id)
        if current := _held_by(participant):
            # Work that was begun is finished even if its place has gone.
            if may_show(current) and (renew_lease(current, now=now) or current.active_at):
                current.save(update_fields=["leased_until"])
                return current
            current.delete()
        return lease_next(participant=participant, now=now)


def lease_next(*, participant: Participant, now: datetime) -> Assignment | None:
    """For someone with no open assignment. The caller holds `lock_dataset`."""
    task = next_task(participant, now)
    if task is None:
        return None
    return Assignment.objects.create(task=task, participant=participant, leased_until=_lease_end(participant, now))


def renew_lease(assignment: Assignment, *, now: datetime) -> bool:
    """Extend the lease, unsaved, if its place is still there. For a lapsed one, the caller holds `lock_dataset`."""
    if assignment.holds_place(now) or has_free_place(assignment.task_id, now):
        assignment.leased_until = _lease_end(assignment.participant, now)
        return True
    return False


def free_tasks(participant: Participant) -> None:
    """Give up the participant's place. Their draft stays, and can still be handed in."""
    participant.assignments.filter(status=Assignment.Status.OPEN).update(leased_until=None)


def recount_places(*, dataset: Dataset, task_ids: Iterable[int]) -> None:
    """Follow a change in the counted work on these tasks. The caller holds `lock_dataset`."""
    sample_ids = set()
    for batch in batched(task_ids):
        by_missing = defaultdict(list)
        for pk, sample_id, kind, places, filled in _filled_places(batch):
            by_missing[max(places - (filled or 0), 0)].append(pk)
            if kind != Task.Kind.RATE:
                sample_ids.add(sample_id)
        for missing, ids in by_missing.items():
            Task.objects.filter(pk__in=ids).update(missing=missing)
    work_changed.send(Task, dataset=dataset, sample_ids=sample_ids)


def _held_by(participant: Participant) -> Assignment | None:
    for assignment in _open_assignments(participant.pk):
        assignment.participant = participant
        return assignment
    return None


@prepared
def _open_assignments(participant_id: int) -> QuerySet[Assignment]:
    theirs = Assignment.objects.filter(participant=participant_id, status=Assignment.Status.OPEN)
    return theirs.select_related("task__sample__image").order_by()


@prepared
def _filled_places(task_ids: list[int]) -> QuerySet[Task, tuple[int, int, str, int, int | None]]:
    counts = Assignment.objects.counted().filter(task=OuterRef("pk")).order_by().values("task").annotate(n=Count("pk"))
    tasks = Task.objects.filter(pk__in=task_ids, gold__isnull=True, purged=False)
    return tasks.values_list("pk", "sample", "kind", "places", Subquery(counts.values("n")))


def _lease_end(participant: Participant, now: datetime) -> datetime | None:
    return now + timedelta(minutes=participant.study.lease_minutes) if participant.is_counted else None
