"""The one Celery task: wake up, and do the steps that the database holds."""

from typing import Any

from celery import shared_task, signals
from django.db import close_old_connections

from annotation.jobs.waking import TASK_NAME
from annotation.jobs.working import Worker
from workers.handlers import HANDLERS

worker = Worker(HANDLERS)


@shared_task(name=TASK_NAME)
def work() -> None:
    close_old_connections()
    worker.drain()


@signals.worker_shutting_down.connect
def stop_working(**kwargs: Any) -> None:
    worker.stop()
