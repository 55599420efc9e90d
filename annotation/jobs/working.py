"""The loop of a worker process."""

import logging
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from threading import Event, Thread

from django.db import Error as DatabaseError
from django.db import connection

from annotation.jobs.claims import Claim, claim_steps
from annotation.jobs.errors import Interrupted, JobError
from annotation.jobs.scheduling import ready_queues
from annotation.jobs.stages import QUEUES
from annotation.jobs.sweeping import SWEEP_SECONDS, sweep
from annotation.jobs.waking import wake_workers

HEARTBEAT_SECONDS = 2

Handler = Callable[[Claim], None]

logger = logging.getLogger(__name__)


class Worker:
    def __init__(self, handlers: Mapping[str, Handler], queues: Collection[str] = QUEUES) -> None:
        self.handlers, self.queues = handlers, queues
        self.claim: Claim | None = None
        self.stopping = False

    def drain(self) -> None:
        """Do steps until none is ready."""
        phase = None
        while not self.stopping and (claim := claim_steps(self.queues)):
            if phase != (phase := (claim.job.pk, claim.stage.phase)):
                wake_workers(ready_queues())  # Idle workers can share a new phase.
            self._perform(claim)
            if others := set(QUEUES) - set(self.queues):
                wake_workers(ready_queues() & others)

    def keep_sweeping(self) -> None:
        while not self.stopping:
            sweep(wake=() if self.claim else self.queues)
            time.sleep(SWEEP_SECONDS)

    def stop(self) -> None:
        """Have the handler stop at its next check."""
        self.stopping = True
        if claim := self.claim:
            claim.lost.set()

    def hand_back(self) -> None:
        """Give up the current steps at once, from any thread."""
        claim = self.claim
        self.stop()
        if claim:
            claim.hand_back()

    def _perform(self, claim: Claim) -> None:
        self.claim, began = claim, time.monotonic()
        try:
            with _heartbeat(claim):
                self._handle(claim)
        except Interrupted:
            claim.hand_back()
        finally:
            self.claim = None
        seconds = time.monotonic() - began
        logger.info("Job %d, %s, %d item(s): %.1f s", claim.job.pk, claim.stage.name, len(claim.items), seconds)

    def _handle(self, claim: Claim) -> None:
        try:
            self.handlers[claim.stage.name](claim)
            if claim.unfinished:
                raise RuntimeError(f"The handler of {claim.stage.name} left steps unfinished.")
        except JobError as error:
            logger.warning("Job %d cannot go on: %s", claim.job.pk, error)
            claim.fail_job(str(error))
        except Exception as error:
            logger.exception("Job %d, %s went wrong.", claim.job.pk, claim.stage.name)
            claim.retry(f"{type(error).__name__}: {error}"[:500])


@contextmanager
def _heartbeat(claim: Claim) -> Iterator[None]:
    ended = Event()

    def beat() -> None:
        while not ended.wait(HEARTBEAT_SECONDS):
            try:
                claim.renew()
            except DatabaseError as error:
                logger.warning("A lease could not be renewed: %s", error)
                connection.close()
        connection.close()

    thread = Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
