"""The loop of a worker process."""

import logging
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from threading import Event, Thread

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection

from annotation.jobs.claims import Claim, claim_steps
from annotation.jobs.errors import Interrupted, reason_to_end_job
from annotation.jobs.outages import outage_behind
from annotation.jobs.scheduling import ready_queues
from annotation.jobs.stages import QUEUES
from annotation.jobs.sweeping import attend, sweep
from annotation.jobs.waking import broker_fault, wake_workers

HEARTBEAT_SECONDS = 2
LONGEST_PAUSE_SECONDS = 16

Handler = Callable[[Claim], None]

logger = logging.getLogger(__name__)


class Worker:
    def __init__(self, handlers: Mapping[str, Handler], queues: Collection[str] = QUEUES) -> None:
        self.handlers, self.queues = handlers, queues
        self.claim: Claim | None = None
        self.stopping = False
        self.outage = ""

    def drain(self) -> None:
        """Do steps until none is ready, and wait out any outage on the way."""
        pause = 1
        while not self.stopping:
            try:
                if not self._take_turn():
                    break
                self.outage, pause = "", 1
            except Exception as error:
                if not (outage := outage_behind(error)):
                    self.claim = None
                    raise
                logger.warning("%s The worker tries again in %d s.", outage, pause)
                self.outage = outage
                connection.close()
                time.sleep(pause)
                pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
        self.outage = ""

    def look_around(self) -> None:
        """Sweep, and say that these queues have a worker. For a thread of its own."""
        sweep(wake=() if self.claim else self.queues)
        deaf = not self.claim and broker_fault()
        attend(self.queues, trouble=self.outage or ("The broker cannot be reached." if deaf else ""))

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

    def _take_turn(self) -> bool:
        if self.claim:  # An outage cut it short.
            self.claim.hand_back()
        self.claim = None
        self.claim = claim = claim_steps(self.queues)
        if claim:
            self._wake(set(self.queues))
            self._perform(claim)
            self.claim = None
            self._wake(set(QUEUES) - set(self.queues))
        return claim is not None

    def _wake(self, queues: set[str]) -> None:
        """Call idle workers to what is left. Each calls the next, and the embedded default has no other."""
        if queues and not settings.EMBEDDED:
            wake_workers(ready_queues() & queues)

    def _perform(self, claim: Claim) -> None:
        began = time.monotonic()
        try:
            with _heartbeat(claim):
                self._handle(claim)
        except Interrupted:
            claim.hand_back()
        seconds = time.monotonic() - began
        logger.info("Job %d, %s, %d item(s): %.1f s", claim.job.pk, claim.stage.name, len(claim.items), seconds)

    def _handle(self, claim: Claim) -> None:
        try:
            self.handlers[claim.stage.name](claim)
            if claim.unfinished:
                raise RuntimeError(f"The handler of {claim.stage.name} left steps unfinished.")
        except Exception as error:
            if reason := reason_to_end_job(error):
                logger.warning("Job %d cannot go on: %s", claim.job.pk, reason)
                claim.fail_job(reason)
            elif outage_behind(error):
                raise
            else:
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
