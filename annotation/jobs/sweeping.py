"""Recovering the steps of workers that died."""

import logging
from collections.abc import Collection

from django.db import Error as DatabaseError
from django.db import connection, transaction
from django.db.models import QuerySet
from django.db.models.functions import Now

from annotation.jobs import scheduling
from annotation.jobs.models import Step
from annotation.jobs.waking import wake_workers

SWEEP_SECONDS = 5
WORKER_DIED = "Its worker died on every attempt, perhaps for lack of memory."

logger = logging.getLogger(__name__)


def sweep(*, wake: Collection[str]) -> None:
    """Reopen lapsed steps, and wake those of the queues in `wake` that have work."""
    try:
        _release(Step.objects.filter(leased_until__lt=Now()))
        if wake:
            wake_workers(scheduling.ready_queues() & set(wake))
    except DatabaseError as error:
        logger.warning("The sweep could not use the database: %s", error)
        connection.close()


def release_all_leases() -> None:
    """For a worker that knows that it is the only one, and so need not wait for leases to lapse."""
    _release(Step.objects.filter(lease__isnull=False))


def _release(steps: QuerySet[Step]) -> None:
    for job_id in set(steps.values_list("job_id", flat=True)):
        with transaction.atomic():
            job = scheduling.lock_job(job_id)
            scheduling.retry_or_fail(steps.filter(job=job), WORKER_DIED)
            scheduling.settle(job)
