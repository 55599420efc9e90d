"""Starting, cancelling and resuming jobs."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.utils import timezone

from annotation.jobs.models import Job, Step
from annotation.jobs.scheduling import end_job, lock_job, ready_queues, settle
from annotation.jobs.stages import Stage
from annotation.jobs.waking import wake_workers


@transaction.atomic
def start_job(
    *, title: str, steps: Mapping[Stage, Sequence[int]], parameters: Mapping[str, Any], priority: Job.Priority
) -> Job:
    """Queue a job. `steps` gives each stage's items, with the stages in the order in which an item meets them."""
    job = Job.objects.create(
        title=title, parameters=dict(parameters), plan=[asdict(stage) for stage in steps], priority=priority
    )
    for stage, items in steps.items():
        status = Step.Status.BLOCKED if stage.after else Step.Status.PENDING
        Step.objects.bulk_create(
            (Step(job=job, stage=stage.name, item=item, status=status) for item in items), batch_size=2000
        )
    settle(job)
    transaction.on_commit(lambda: wake_workers(ready_queues()))
    return job


@transaction.atomic
def cancel_job(job: Job) -> None:
    """Stop the job. What is finished stays, and `resume_job` takes up the rest."""
    locked = lock_job(job.pk)
    if locked.active:
        end_job(locked, Job.Status.CANCELLED)
    job.refresh_from_db()


@transaction.atomic
def resume_job(job: Job, *, repeat: Sequence[Stage] = ()) -> None:
    """Reopen a job's unfinished and failed steps, and do the stages in `repeat` again."""
    locked = lock_job(job.pk)
    fresh = {"status": Step.Status.PENDING, "attempts": 0, "reason": ""}
    locked.steps.filter(status=Step.Status.FAILED).update(**fresh)
    locked.steps.filter(status=Step.Status.DONE, stage__in=[stage.name for stage in repeat]).update(**fresh)
    if not locked.active:
        locked.status, locked.error, locked.finished_at = Job.Status.QUEUED, "", None
        locked.queued_at = timezone.now()
        locked.save()
    settle(locked)
    job.refresh_from_db()
    transaction.on_commit(lambda: wake_workers(ready_queues()))
