"""Keeping drafts, and taking work in."""

from copy import copy
from datetime import datetime, timedelta
from typing import Any

from django.db import connection, transaction

from annotation.datasets.locking import lock_dataset
from annotation.studies.changes import RefusedSave, Save
from annotation.studies.gold import gold_score
from annotation.studies.kinds import KINDS
from annotation.studies.leasing import lease_next, recount_places, renew_lease
from annotation.studies.models import Assignment, Judgement, Rating, Report, Task

LONGEST_PAUSE = timedelta(minutes=2)
"""A longer gap between two actions adds only this much to the time on task."""
_ABOUT_TO_LAPSE = timedelta(minutes=1)
_DRAFT_FIELDS = ["status", "draft", "leased_until", "active_at", "seconds"]
_DRAFT_COLUMNS = [field for field in Assignment._meta.fields if field.name in _DRAFT_FIELDS]
_EACH_COLUMN = [f"{field.column} = %s" for field in _DRAFT_COLUMNS]
# By hand, since Django would take a quarter of the request's time to build it.
_SWAP_DRAFT = (
    f"UPDATE {Assignment._meta.db_table} SET {', '.join(_EACH_COLUMN)} WHERE id = %s AND {' AND '.join(_EACH_COLUMN)}"
)


def note_shown(assignment: Assignment, *, now: datetime) -> None:
    if not assignment.active_at:
        Assignment.objects.filter(pk=assignment.pk, active_at=None).update(active_at=now)


def save_work(*, assignment: Assignment, save: Save, now: datetime) -> None:
    """Apply the changes that are neither repeats nor stale, and hand the task in if asked and complete.

    Raise Assignment.DoesNotExist if its participant has just withdrawn.
    """
    # Most saves touch no place, and so need not wait for each other.
    locked = save.submit or not assignment.holds_place(now + _ABOUT_TO_LAPSE)
    if not locked and _saved_undisturbed(assignment, save, now):
        return
    with transaction.atomic():
        if locked:
            lock_dataset(assignment.participant.study.dataset_id)
        _lock_draft(assignment)
        if assignment.status != Assignment.Status.OPEN:
            return
        all_applied = _apply(assignment, save, now)
        lapsed = not assignment.holds_place(now)
        if locked or not lapsed:
            renew_lease(assignment, now=now)
        if save.submit and all_applied:
            _hand_in(assignment, late=lapsed, now=now)
        else:
            assignment.save(update_fields=_DRAFT_FIELDS)


def _saved_undisturbed(assignment: Assignment, save: Save, now: datetime) -> bool:
    """One statement, which takes effect only if the row is still as it was read. A crowd sends little else."""
    if assignment.status != Assignment.Status.OPEN:
        return False
    as_read = _column_values(assignment)
    _apply(assignment, save, now)
    renew_lease(assignment, now=now)
    with connection.cursor() as cursor:
        cursor.execute(_SWAP_DRAFT, [*_column_values(assignment), assignment.pk, *as_read])
        return bool(cursor.rowcount)


def _column_values(assignment: Assignment) -> list[Any]:
    return [field.get_db_prep_save(copy(getattr(assignment, field.name)), connection) for field in _DRAFT_COLUMNS]


@transaction.atomic
def report_sample(*, assignment: Assignment, reason: str, details: str) -> None:
    """Take the sample from its participant, and pause it until someone on the team has looked."""
    _lock_draft(assignment)
    if assignment.status == Assignment.Status.OPEN:
        assignment.status = Assignment.Status.REPORTED
        assignment.save(update_fields=["status"])
        if not assignment.participant.is_preview:
            Report.objects.create(assignment=assignment, reason=reason, details=details)


def _lock_draft(assignment: Assignment) -> None:
    assignment.refresh_from_db(fields=_DRAFT_FIELDS, from_queryset=Assignment.objects.select_for_update())


def _apply(assignment: Assignment, save: Save, now: datetime) -> bool:
    """Return whether the draft now holds every change."""
    all_applied = True
    for change in save.changes:
        KINDS[assignment.task.kind].check(assignment, change)
        stored = assignment.draft.get(change.item, {}).get("version", "")
        if stored in change.replaces:
            assignment.draft[change.item] = {"version": change.version, "value": change.value}
        elif stored != change.version:
            all_applied = False
    assignment.seconds += max(timedelta(0), min(now - (assignment.active_at or now), LONGEST_PAUSE)).total_seconds()
    assignment.active_at = now
    return all_applied


def _hand_in(assignment: Assignment, *, late: bool, now: datetime) -> None:
    task, participant = assignment.task, assignment.participant
    judgements: list[Any] | None = KINDS[task.kind].judgements(assignment)
    if judgements is None:
        raise RefusedSave("Every statement needs a verdict first.")
    assignment.status, assignment.submitted_at, assignment.late = Assignment.Status.SUBMITTED, now, late
    assignment.draft = {}
    if task.gold:
        assignment.gold_score = gold_score(kind=task.kind, gold=task.gold, judgements=judgements)
    assignment.save()
    if not participant.is_preview:
        (Rating if task.kind == Task.Kind.RATE else Judgement).objects.bulk_create(judgements)
        recount_places(dataset=participant.study.dataset, task_ids=[task.pk])
    # Under the same lock, so that whoever verified a sample is the first in line to expand it.
    lease_next(participant=participant, now=now)
