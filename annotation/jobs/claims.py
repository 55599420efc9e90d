"""Leases on steps."""

import time
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import timedelta
from threading import Event

from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from annotation.jobs import scheduling
from annotation.jobs.errors import Interrupted
from annotation.jobs.models import Job, Step
from annotation.jobs.stages import Stage
from annotation.jobs.storable import storable_text

LEASE_DURATION = timedelta(seconds=30)


class Claim:
    """Steps of one stage that one worker holds. A handler writes its results inside `finishing`."""

    def __init__(self, job: Job, stage: Stage, items: list[int], lease: uuid.UUID, queues: Collection[str]) -> None:
        self.queues = queues
        self.job, self.stage, self.items, self.lease = job, stage, items, lease
        self.unfinished = set(items)
        self.lost = Event()
        self._clock = time.monotonic()

    def check(self) -> None:
        """Raise Interrupted if the job was cancelled or the worker must stop. Cheap enough for any loop."""
        if self.lost.is_set():
            raise Interrupted

    def make_way(self) -> None:
        """Raise Interrupted if a shorter job is waiting. For long steps, at points where nothing would be lost."""
        for job in scheduling.active_jobs().filter(priority__lt=self.job.priority):
            if any(stage.queue in self.queues for stage in scheduling.ready_stages(job)):
                raise Interrupted

    @contextmanager
    def finishing(self, *items: int) -> Iterator[None]:
        """Commit the block's writes together with these steps (default: all that remain), or not at all."""
        ending = set(items or self.unfinished)
        with self._ending(ending) as (job, steps):
            yield
            seconds = (time.monotonic() - self._clock) / len(ending)
            steps.update(status=Step.Status.DONE, seconds=seconds, **scheduling.NO_LEASE)
            following = [stage.name for stage in job.stages if stage.after == self.stage.name]
            job.steps.filter(stage__in=following, item__in=ending, status=Step.Status.BLOCKED).update(
                status=Step.Status.PENDING
            )
        self._clock = time.monotonic()

    def fail(self, item: int, reason: str) -> None:
        """Give up on one item, for a reason that another attempt would meet again."""
        with self._ending({item}) as (_, steps):
            steps.update(status=Step.Status.FAILED, reason=storable_text(reason), **scheduling.NO_LEASE)

    def retry(self, reason: str) -> None:
        with self._ending(set(self.unfinished)) as (_, steps):
            scheduling.retry_or_fail(steps, storable_text(reason))

    def fail_job(self, error: str) -> None:
        with self._ending(set(self.unfinished)) as (job, _):
            scheduling.end_job(job, Job.Status.FAILED, error=storable_text(error))

    def renew(self) -> None:
        if not self._held().update(leased_until=Now() + LEASE_DURATION):
            self.lost.set()

    @transaction.atomic
    def hand_back(self) -> None:
        # The job may have been deleted.
        Job.objects.select_for_update().filter(pk=self.job.pk).first()
        scheduling.hand_back(self._held())

    def _held(self) -> QuerySet[Step]:
        return Step.objects.filter(lease=self.lease)

    @contextmanager
    def _ending(self, items: set[int]) -> Iterator[tuple[Job, QuerySet[Step]]]:
        with transaction.atomic():
            job = Job.objects.select_for_update().filter(pk=self.job.pk).first()
            steps = self._held().filter(item__in=items)
            if job is None or steps.count() != len(items):
                raise Interrupted
            yield job, steps
            scheduling.settle(job)
        self.unfinished -= items


def claim_steps(queues: Collection[str]) -> Claim | None:
    """Lease the next batch of steps on these queues; return None if there is none."""
    for job_id in scheduling.active_jobs().values_list("pk", flat=True):
        with transaction.atomic():
            job = scheduling.active_jobs().select_for_update().filter(pk=job_id).first()
            if job is None:
                continue
            if ready := [stage for stage in scheduling.ready_stages(job) if stage.queue in queues]:
                stage = next((stage for stage in ready[:-1] if not scheduling.is_filling(job, stage)), ready[-1])
                return _lease(job, stage, queues)
    return None


def _lease(job: Job, stage: Stage, queues: Collection[str]) -> Claim:
    steps = list(job.steps.filter(stage=stage.name, status=Step.Status.PENDING).order_by("id")[: stage.batch])
    # A step that has gone wrong before runs alone, so that it cannot take others down with it.
    steps = steps[:1] if steps[0].attempts else [step for step in steps if not step.attempts]
    lease = uuid.uuid4()
    # The database's clock, since workers' clocks may differ.
    Step.objects.filter(pk__in=[step.pk for step in steps]).update(
        status=Step.Status.LEASED, lease=lease, leased_until=Now() + LEASE_DURATION, attempts=F("attempts") + 1
    )
    if job.status == Job.Status.QUEUED:
        job.status = Job.Status.RUNNING
        job.save(update_fields=["status"])
    return Claim(job, stage, [step.item for step in steps], lease, queues)
