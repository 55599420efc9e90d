"""Starting, cancelling and resuming jobs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from django.db import connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from annotation.jobs.batching import batched
from annotation.jobs.models import Job, Step
from annotation.jobs.scheduling import NO_LEASE, end_job, lock_job, ready_queues, settle
from annotation.jobs.stages import Stage
from annotation.jobs.waking import wake_workers

Items = Sequence[int] | QuerySet
"""Numbers, or rows whose ids they are."""


@transaction.atomic
def start_job(
    *, title: str, steps: Mapping[Stage, Items], parameters: Mapping[str, Any], priority: Job.Priority
) -> Job:
    """Queue a job. `steps` gives each stage's items, with the stages in the order in which an item meets them."""
    job = Job.objects.create(
        title=title, parameters=dict(parameters), plan=[asdict(stage) for stage in steps], priority=priority
    )
    for stage, items in steps.items():
        add_steps(job, stage, items)
    settle(job)
    transaction.on_commit(lambda: wake_workers(ready_queues()))
    return job


def add_steps(job: Job, stage: Stage, items: Items) -> None:
    """Given rows, the database makes the steps, in a tenth of the time that building so many models takes."""
    status = Step.Status.BLOCKED if stage.after else Step.Status.PENDING
    if not isinstance(items, QuerySet):
        steps = (Step(job=job, stage=stage.name, item=item, status=status) for item in items)
        Step.objects.bulk_create(steps, batch_size=2000)
        return
    rows, parameters = items.order_by().values(item=F("pk")).query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {Step._meta.db_table} (job_id, stage, item, status, attempts, seconds, reason)"
            f" SELECT %s, %s, item, %s, 0, 0, '' FROM ({rows}) AS items ORDER BY item",
            [job.pk, stage.name, status.value, *parameters],
        )


@transaction.atomic
def cancel_job(job: Job) -> None:
    """Stop the job. What is finished stays, and `resume_job` takes up the rest."""
    locked = lock_job(job.pk)
    if locked.active:
        end_job(locked, Job.Status.CANCELLED)
    job.refresh_from_db()


@transaction.atomic
def resume_job(job: Job) -> None:
    """Reopen a job's unfinished and failed steps. Those that failed before any worker saw them stay failed."""
    locked = lock_job(job.pk)
    failed = locked.steps.filter(status=Step.Status.FAILED, attempts__gt=0)
    failed.update(status=Step.Status.PENDING, attempts=0, reason="")
    _reopen(locked)
    job.refresh_from_db()


@transaction.atomic
def repeat_steps(job: Job, *, stages: Sequence[Stage], items: Iterable[int]) -> None:
    """Take these items through these stages again. Each stage must come after the one before it."""
    locked = lock_job(job.pk)
    unready = locked.steps.filter(stage=stages[0].name, status=Step.Status.BLOCKED).values_list("item", flat=True)
    for steps in _steps_of(locked, stages, set(items).difference(unready)):
        steps.update(status=Step.Status.BLOCKED, attempts=0, reason="", **NO_LEASE)
        steps.filter(stage=stages[0].name).update(status=Step.Status.PENDING)
    _reopen(locked)
    job.refresh_from_db()


@transaction.atomic
def fail_steps(job: Job, *, stage: Stage, reasons: Mapping[int, str]) -> None:
    """Record items that are known to have failed before any worker saw them."""
    locked = lock_job(job.pk)
    by_reason = defaultdict(list)
    for item, reason in reasons.items():
        by_reason[reason].append(item)
    for reason, items in by_reason.items():
        for steps in _steps_of(locked, [stage], items):
            steps.update(status=Step.Status.FAILED, reason=reason, **NO_LEASE)
    settle(locked)


def _steps_of(job: Job, stages: Sequence[Stage], items: Iterable[int]) -> Iterator[QuerySet[Step]]:
    for batch in batched(sorted(items)):
        yield job.steps.filter(stage__in=[stage.name for stage in stages], item__in=batch)


def _reopen(job: Job) -> None:
    if not job.active:
        job.status, job.error, job.finished_at = Job.Status.QUEUED, "", None
    job.queued_at = timezone.now()
    job.save()
    settle(job)
    transaction.on_commit(lambda: wake_workers(ready_queues()))
