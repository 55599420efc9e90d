"""Messages to workers. A message carries no state, so a lost or repeated one does no harm."""

import logging
from collections.abc import Iterable

from celery import current_app

TASK_NAME = "diavlo.work"
MESSAGE_LIFETIME_SECONDS = 60

logger = logging.getLogger(__name__)


def wake_workers(queues: Iterable[str]) -> None:
    for queue in queues:
        try:
            current_app.send_task(TASK_NAME, queue=queue, expires=MESSAGE_LIFETIME_SECONDS, retry=False)
        except Exception as error:
            logger.warning("The broker took no message (%s); the sweeper will send another.", type(error).__name__)


def broker_fault() -> str:
    """Name the kind of error that keeps the broker from answering, if any. Its text could hold the password."""
    try:
        with current_app.connection_for_write() as broker:
            broker.ensure_connection(max_retries=0)
    except Exception as error:
        return type(error).__name__
    return ""
