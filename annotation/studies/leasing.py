"""Handing tasks out. A lease holds one of a task's places, and lapses when its participant falls idle."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce, Greatest

from annotation.datasets.models import Dataset
from annotation.studies.models import Assignment, Participant, Report, Study, Task
from annotation.studies.signals import work_changed

MAX_REPORTS = 5
"""After so many, a participant gets no more samples: one person must not be able to pause a whole study."""


class Progress(NamedTuple):
    done: int
    total: int
    half: bool
    """Whether they have handed in another task on the current sample."""


def lock_work(dataset_id: int) -> None:
    """Take the one lock under which a dataset's places, reviews and SHOULD-KNOWs change."""
    Dataset.objects.select_for_update(no_key=True).only("pk").get(pk=dataset_id)


def lease_task(*, participant: Participant, now: datetime) -> Assignment | None:
    """Return the participant's open assignment, or else lease the next. None if there is nothing for them now."""
    held = participant.assignments.filter(status=Assignment.Status.OPEN).select_related("task__sample__image")
    if (current := held.filter(leased_until__gt=now).first()) and _may_show(current):
        return current
    with transaction.atomic():
        lock_work(participant.study.dataset_id)
        if current := held.first():
            # Work that was begun is finished even if its place has gone.
            if _may_show(current) and (renew_lease(current, now=now) or current.active_at):
                current.save(update_fields=["leased_until"])
                return current
            current.delete()
        return lease_next(participant=participant, now=now)


def lease_next(*, participant: Participant, now: datetime) -> Assignment | None:
    """For someone with no open assignment. The caller holds `lock_work`."""
    task = _next_task(participant, now)
    if task is None:
        return None
    return Assignment.objects.create(task=task, participant=participant, leased_until=_lease_end(participant, now))


def renew_lease(assignment: Assignment, *, now: datetime) -> bool:
    """Extend the lease, unsaved, if its place is still there. For a lapsed one, the caller holds `lock_work`."""
    live = assignment.leased_until is not None and assignment.leased_until > now
    if live or _with_free_place(Task.objects.filter(pk=assignment.task_id), now).exists():
        assignment.leased_until = _lease_end(assignment.participant, now)
        return True
    return False


def free_tasks(participant: Participant) -> None:
    """Give up the participant's place. Their draft stays, and can still be handed in."""
    participant.assignments.filter(status=Assignment.Status.OPEN).update(leased_until=None)


def recount_places(*, dataset: Dataset, task_ids: Sequence[int]) -> None:
    """Follow a change in the counted work on these tasks. The caller holds `lock_work`."""
    tasks = Task.objects.filter(pk__in=task_ids, gold__isnull=True, purged=False)
    tasks.update(missing=Greatest(F("places") - _count_per_task(Assignment.objects.counted()), 0))
    curating = tasks.exclude(kind=Task.Kind.RATE)
    work_changed.send(Task, dataset=dataset, sample_ids=set(curating.values_list("sample_id", flat=True)))


def has_work_left(participant: Participant) -> bool:
    """Whether any task may yet come free for this person."""
    study = participant.study
    return study.is_open and _new_to(participant, _usable(study).filter(missing__gt=0)).exists()


def progress_of(assignment: Assignment) -> Progress:
    """In samples, counting the gold one."""
    participant = assignment.participant
    submitted = participant.assignments.filter(status=Assignment.Status.SUBMITTED)
    samples = set(submitted.values_list("task__sample", flat=True))
    done = len(samples - {assignment.task.sample_id})
    return Progress(done, max(done + 1, samples_asked_of(participant)), half=done < len(samples))


def samples_asked_of(participant: Participant) -> int:
    # Most studies have no gold, and the first query is much the cheaper.
    study = participant.study
    return participant.quota + (study.tasks.filter(places=0).exists() and _gold_tasks(study).exists())


def _next_task(participant: Participant, now: datetime) -> Task | None:
    study = participant.study
    history = list(participant.assignments.values_list("task__sample", "task__places", "status"))
    reported = [sample for sample, _, status in history if status == Assignment.Status.REPORTED]
    if len(reported) >= MAX_REPORTS or not (participant.is_preview or (study.is_open and participant.is_counted)):
        return None
    tasks = _new_to(participant, _usable(study).filter(places__gt=0)).exclude(sample__in=reported)
    if not participant.is_preview:
        ready = Q(waits_for=None) | Q(waits_for__missing=0) | Q(waits_for__study__is_open=False)
        tasks = _with_free_place(tasks.filter(ready), now)
    tasks = tasks.order_by("position", "pk")

    done = {sample for sample, places, status in history if places and status == Assignment.Status.SUBMITTED}
    if done and (same_sample := tasks.filter(sample__in=done).first()):
        return same_sample
    if done and all(places for _, places, _ in history) and (gold := list(_gold_tasks(study))):
        return gold[participant.pk % len(gold)]
    return tasks.first() if len(done) < participant.quota else None


def _may_show(assignment: Assignment) -> bool:
    """A sample that has been reported or screened out since its lease stays only with those who have seen it."""
    return bool(assignment.active_at) or _usable(assignment.participant.study).filter(pk=assignment.task_id).exists()


def _usable(study: Study) -> QuerySet[Task]:
    # Looked up for each of the few open reports. Given a join, PostgreSQL may read every assignment instead.
    sample = Subquery(study.tasks.filter(assignments=OuterRef("assignment")).values("sample"))
    paused = Report.objects.filter(is_open=True).annotate(sample=sample).filter(sample__isnull=False).values("sample")
    return study.tasks.filter(sample__screened_out=False, purged=False).exclude(sample__in=paused)


def _gold_tasks(study: Study) -> QuerySet[Task]:
    return _usable(study).filter(places=0).order_by("position")


def _new_to(participant: Participant, tasks: QuerySet[Task]) -> QuerySet[Task]:
    """One person judges a sample once, even over several submissions or studies."""
    tasks = tasks.exclude(pk__in=participant.assignments.values("task"))
    if participant.external_id:
        theirs = Assignment.objects.counted().filter(participant__external_id=participant.external_id)
        for kind in participant.study.kinds:
            tasks = tasks.exclude(kind=kind, sample__in=theirs.filter(task__kind=kind).values("task__sample"))
    return tasks


def _with_free_place(tasks: QuerySet[Task], now: datetime) -> QuerySet[Task]:
    leases = Assignment.objects.filter(status=Assignment.Status.OPEN, leased_until__gt=now)
    # Counted once for all tasks: a count for each task would take the square of the crowd's size.
    taken = leases.order_by().values("task").annotate(count=Count("pk")).filter(count__gte=F("task__missing"))
    return tasks.filter(missing__gt=0).exclude(pk__in=taken.values("task"))


def _count_per_task(assignments: QuerySet[Assignment]) -> Coalesce:
    counts = assignments.filter(task=OuterRef("pk")).order_by().values("task").annotate(count=Count("pk"))
    return Coalesce(Subquery(counts.values("count")), 0)


def _lease_end(participant: Participant, now: datetime) -> datetime | None:
    return now + timedelta(minutes=participant.study.lease_minutes) if participant.is_counted else None
