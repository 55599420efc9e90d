"""How far a job has come."""

import shutil
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.db.models import Count, Q, Sum
from django.db.models.functions import Now
from django.utils import timezone

from annotation.jobs.models import Attendance, Job, Step
from annotation.jobs.outages import DISK_FULL
from annotation.jobs.scheduling import ready_stages

PATIENCE = timedelta(seconds=20)
LEAST_FREE_BYTES = 1_000_000
GOES_ON = "The work goes on by itself once that is mended."


@dataclass(frozen=True)
class StageProgress:
    name: str
    title: str
    total: int
    """Without the items that failed at an earlier stage."""
    done: int
    failed: int
    working: int
    seconds: float

    @property
    def ended(self) -> int:
        return self.done + self.failed


@dataclass(frozen=True)
class JobProgress:
    status: str
    stages: list[StageProgress]
    waiting: str
    """Why nothing is happening, if nothing is."""

    @property
    def active(self) -> bool:
        return self.status in Job.ACTIVE

    @property
    def failed(self) -> int:
        return sum(stage.failed for stage in self.stages)

    @property
    def remaining(self) -> timedelta | None:
        """The work left at the pace so far, in the stages that have shown their pace."""
        timed = [stage for stage in self.stages if stage.done and stage.ended < stage.total]
        if not self.active or not timed:
            return None
        seconds = sum(stage.seconds / stage.done * (stage.total - stage.ended) for stage in timed)
        return timedelta(seconds=round(seconds / max(1, sum(stage.working > 0 for stage in self.stages))))


def job_progress(job: Job) -> JobProgress:
    job.refresh_from_db()
    rows = job.steps.values("stage").annotate(
        total=Count("id"),
        done=Count("id", filter=Q(status=Step.Status.DONE)),
        failed=Count("id", filter=Q(status=Step.Status.FAILED)),
        working=Count("id", filter=Q(status=Step.Status.LEASED)),
        time=Sum("seconds"),
    )
    counts = {row["stage"]: row for row in rows}
    dropped: Counter[str] = Counter()
    stages = []
    for stage in job.stages:
        if row := counts.get(stage.name):
            dropped[stage.name] = dropped[stage.after] + row["failed"]
            total = row["total"] - dropped[stage.after]
            stages.append(
                StageProgress(stage.name, stage.title, total, row["done"], row["failed"], row["working"], row["time"])
            )
    return JobProgress(job.status, stages, _why_waiting(job))


def _why_waiting(job: Job) -> str:
    if not job.active:
        return ""
    # The worker can write nothing then, not even this.
    if settings.EMBEDDED and shutil.disk_usage(settings.HOME).free < LEAST_FREE_BYTES:
        return f"{DISK_FULL} {GOES_ON}"
    troubles = dict(Attendance.objects.filter(seen_at__gt=Now() - PATIENCE).values_list("queue", "trouble"))
    if trouble := next(filter(None, (troubles.get(stage.queue) for stage in job.stages)), ""):
        return f"{trouble} {GOES_ON}"
    if {stage.queue for stage in job.stages} - troubles.keys() and timezone.now() - job.queued_at > PATIENCE:
        # The steps of a worker that died stay leased until someone sweeps.
        lapsed = set(job.steps.filter(leased_until__lt=Now()).values_list("stage", flat=True))
        stalled = [*ready_stages(job), *(stage for stage in job.stages if stage.name in lapsed)]
        if unserved := sorted({stage.queue for stage in stalled} - troubles.keys()):
            option = "" if settings.EMBEDDED or len(unserved) > 1 else f" --queue {unserved[0]}"
            return f"No worker has picked this up. Start one with `diavlo worker{option}`."
    others = Step.objects.filter(leased_until__gt=Now()).exclude(job=job).select_related("job")
    if job.status == Job.Status.QUEUED and (busy := others.first()):
        return f"Waiting for a worker to finish other work: {busy.job.title}."
    return ""
