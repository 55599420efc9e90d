"""Which steps may start, and what follows when steps end. Callers that write hold the job's row lock."""

from collections.abc import Iterable

from django.db.models import F, QuerySet
from django.utils import timezone

from annotation.jobs.models import Job, Step
from annotation.jobs.stages import Stage

MAX_ATTEMPTS = 3
NO_LEASE = {"lease": None, "leased_until": None}


def lock_job(job_id: int) -> Job:
    return Job.objects.select_for_update().get(pk=job_id)


def active_jobs() -> QuerySet[Job]:
    return Job.objects.filter(status__in=Job.ACTIVE).order_by("priority", "id")


def ready_stages(job: Job) -> list[Stage]:
    """Return the stages with steps to claim, latest first, so that started items finish before new ones begin."""
    ready = []
    for phase in sorted({stage.phase for stage in job.stages}):
        stages = [stage for stage in job.stages if stage.phase == phase]
        ready = [stage for stage in stages if _has_steps(job, [stage], [Step.Status.PENDING])]
        if ready or _has_steps(job, stages, [Step.Status.LEASED]):
            break
    return ready[::-1]


def is_filling(job: Job, stage: Stage) -> bool:
    """The stage has less than a batch, and other workers are about to add to it. Small batches waste the model."""
    if not job.steps.filter(stage=stage.after, status=Step.Status.LEASED).exists():
        return False
    return job.steps.filter(stage=stage.name, status=Step.Status.PENDING)[: stage.batch].count() < stage.batch


def ready_queues() -> set[str]:
    return {stage.queue for job in active_jobs() for stage in ready_stages(job)}


def settle(job: Job) -> None:
    """End the job if an essential step has failed, or if no step is open."""
    if not job.active:
        return
    essential = [stage.name for stage in job.stages if stage.essential]
    if failed := job.steps.filter(stage__in=essential, status=Step.Status.FAILED).first():
        end_job(job, Job.Status.FAILED, error=failed.reason)
    elif not _has_steps(job, job.stages, Step.OPEN):
        end_job(job, Job.Status.DONE)


def end_job(job: Job, status: Job.Status, *, error: str = "") -> None:
    hand_back(job.steps.filter(status=Step.Status.LEASED))
    job.status, job.error, job.finished_at = status, error, timezone.now()
    job.save(update_fields=["status", "error", "finished_at"])


def hand_back(steps: QuerySet[Step]) -> None:
    """Reopen leased steps that were stopped through no fault of their own."""
    steps.update(status=Step.Status.PENDING, attempts=F("attempts") - 1, **NO_LEASE)


def retry_or_fail(steps: QuerySet[Step], reason: str) -> None:
    steps.filter(attempts__gte=MAX_ATTEMPTS).update(status=Step.Status.FAILED, reason=reason, **NO_LEASE)
    steps.filter(status=Step.Status.LEASED).update(status=Step.Status.PENDING, **NO_LEASE)


def _has_steps(job: Job, stages: Iterable[Stage], statuses: Iterable[Step.Status]) -> bool:
    return job.steps.filter(stage__in=[stage.name for stage in stages], status__in=statuses).exists()
