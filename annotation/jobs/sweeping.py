"""Recovering the steps of workers that died, and showing who is alive."""

import logging
import time
from collections.abc import Callable, Collection
from pathlib import Path

from django.db import connection, transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from annotation.jobs import scheduling
from annotation.jobs.models import Attendance, Job, Step
from annotation.jobs.outages import outage_behind
from annotation.jobs.waking import broker_fault, wake_workers

SWEEP_SECONDS = 5
WORKER_DIED = "Its worker died on every attempt, perhaps for lack of memory."

logger = logging.getLogger(__name__)


def keep_watch(look: Callable[[], None], *, health_file: Path | None) -> None:
    """Call `look` for ever, whatever goes wrong. The file is touched while it works and the broker answers."""
    while True:
        try:
            look()
            if health_file and not broker_fault():
                health_file.touch()
        except Exception as error:
            outage = outage_behind(error)
            logger.warning("The sweep failed. %s", outage, exc_info=not outage)
            connection.close()
        time.sleep(SWEEP_SECONDS)


def sweep(*, wake: Collection[str]) -> None:
    """Reopen lapsed steps, and wake those of the queues in `wake` that have work."""
    _release(Step.objects.filter(leased_until__lt=Now()))
    if wake:
        wake_workers(scheduling.ready_queues() & set(wake))


def attend(queues: Collection[str], *, trouble: str = "") -> None:
    rows = [Attendance(queue=queue, seen_at=Now(), trouble=trouble) for queue in sorted(queues)]
    Attendance.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["queue"], update_fields=["seen_at", "trouble"]
    )


def release_all_leases() -> None:
    """For a worker that knows that it is the only one, and so need not wait for leases to lapse."""
    _release(Step.objects.filter(lease__isnull=False))


def _release(steps: QuerySet[Step]) -> None:
    for job_id in set(steps.values_list("job_id", flat=True)):
        with transaction.atomic():
            # The job may have been deleted.
            if job := Job.objects.select_for_update().filter(pk=job_id).first():
                scheduling.retry_or_fail(steps.filter(job=job), WORKER_DIED)
                scheduling.settle(job)
