"""Which tasks a participant may be given. Reads only."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery

from annotation.studies.models import Assignment, Participant, Report, Task
from annotation.studies.prepared import prepared

MAX_REPORTS = 5
"""After so many, a participant gets no more samples: one person must not be able to pause a whole study."""


class Progress(NamedTuple):
    done: int
    total: int
    half: bool
    """Whether they have handed in another task on the current sample."""


def next_task(participant: Participant, now: datetime) -> Task | None:
    """More on a sample that they have begun, or else their gold task, or else the first new sample."""
    study, history = participant.study, _history(participant.pk)
    reported = [sample for sample, _, status in history if status == Assignment.Status.REPORTED]
    if len(reported) >= MAX_REPORTS or not (participant.is_preview or (study.is_open and participant.is_counted)):
        return None

    def first_among(samples: list[int]) -> Task | None:
        values = (study.pk, participant.pk, _external_ids(participant), now, reported, samples)
        return next(iter(_first_on_offer(*values, kinds=tuple(study.kinds), preview=participant.is_preview)), None)

    done = list({sample for sample, places, status in history if places and status == Assignment.Status.SUBMITTED})
    if done and (same_sample := first_among(done)):
        return same_sample
    if done and all(places for _, places, _ in history) and (gold := _gold_tasks(study.pk)):
        return gold[participant.pk % len(gold)]
    return first_among([]) if len(done) < participant.quota else None


def has_work_left(participant: Participant) -> bool:
    """Whether any task may yet come free for this person."""
    study = participant.study
    values = (study.pk, participant.pk, _external_ids(participant))
    return study.is_open and bool(_any_unfinished(*values, kinds=tuple(study.kinds)))


def has_free_place(task_id: int, now: datetime) -> bool:
    return _with_free_place(Task.objects.filter(pk=task_id), now).exists()


def may_show(assignment: Assignment) -> bool:
    """A sample that has been reported or screened out since its lease stays only with those who have seen it."""
    return bool(assignment.active_at or _if_usable(assignment.participant.study_id, assignment.task_id))


def progress_of(assignment: Assignment) -> Progress:
    """In samples, counting the gold one."""
    history = _history(assignment.participant_id)
    samples = {sample for sample, _, status in history if status == Assignment.Status.SUBMITTED}
    done = len(samples - {assignment.task.sample_id})
    return Progress(done, max(done + 1, samples_asked_of(assignment.participant)), half=done < len(samples))


def samples_asked_of(participant: Participant) -> int:
    return participant.quota + bool(_gold_tasks(participant.study_id))


@prepared
def _history(participant_id: int) -> QuerySet[Assignment, tuple[int, int, str]]:
    return Assignment.objects.filter(participant=participant_id).values_list("task__sample", "task__places", "status")


@prepared
def _first_on_offer(
    study_id: int,
    participant_id: int,
    external_ids: list[str],
    now: datetime,
    reported: list[int],
    among: list[int],
    *,
    kinds: Sequence[str],
    preview: bool,
) -> QuerySet[Task]:
    tasks = _new_to(participant_id, external_ids, kinds, _usable(study_id).filter(places__gt=0))
    if not preview:
        ready = Q(waits_for=None) | Q(waits_for__missing=0) | Q(waits_for__study__is_open=False)
        tasks = _with_free_place(tasks.filter(ready), now)
    if among:
        tasks = tasks.filter(sample__in=among)
    return tasks.exclude(sample__in=reported).order_by("position", "pk")[:1]


@prepared
def _any_unfinished(
    study_id: int, participant_id: int, external_ids: list[str], *, kinds: Sequence[str]
) -> QuerySet[Task, int]:
    tasks = _new_to(participant_id, external_ids, kinds, _usable(study_id).filter(missing__gt=0))
    return tasks.values_list("pk", flat=True)[:1]


@prepared
def _if_usable(study_id: int, task_id: int) -> QuerySet[Task, int]:
    return _usable(study_id).filter(pk=task_id).values_list("pk", flat=True)


@prepared
def _gold_tasks(study_id: int) -> QuerySet[Task]:
    return _usable(study_id).filter(places=0).order_by("position")


def _usable(study_id: int) -> QuerySet[Task]:
    tasks = Task.objects.filter(study=study_id)
    # Looked up for each of the few open reports. Given a join, PostgreSQL may read every assignment instead.
    sample = Subquery(tasks.filter(assignments=OuterRef("assignment")).values("sample"))
    paused = Report.objects.filter(is_open=True).annotate(sample=sample).filter(sample__isnull=False).values("sample")
    return tasks.filter(sample__screened_out=False, purged=False).exclude(sample__in=paused)


def _external_ids(participant: Participant) -> list[str]:
    return [participant.external_id] if participant.external_id else []


def _new_to(
    participant_id: int, external_ids: list[str], kinds: Sequence[str], tasks: QuerySet[Task]
) -> QuerySet[Task]:
    """One person judges a sample once, even over several submissions or studies."""
    tasks = tasks.exclude(pk__in=Assignment.objects.filter(participant=participant_id).values("task"))
    theirs = Assignment.objects.counted().filter(participant__external_id__in=external_ids)
    for kind in kinds if external_ids else ():
        tasks = tasks.exclude(kind=kind, sample__in=theirs.filter(task__kind=kind).values("task__sample"))
    return tasks


def _with_free_place(tasks: QuerySet[Task], now: datetime) -> QuerySet[Task]:
    leases = Assignment.objects.filter(status=Assignment.Status.OPEN, leased_until__gt=now)
    # Counted once for all tasks: a count for each task would take the square of the crowd's size.
    taken = leases.order_by().values("task").annotate(count=Count("pk")).filter(count__gte=F("task__missing"))
    return tasks.filter(missing__gt=0).exclude(pk__in=taken.values("task"))
