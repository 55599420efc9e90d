"""The embedded default's one worker: started for the user, and kept single by a file lock."""

import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from filelock import FileLock, Timeout

WATCH_SECONDS = 1.0


def worker_lock() -> FileLock:
    return FileLock(settings.HOME / "worker.lock", thread_local=False)


def worker_log() -> Path:
    return settings.HOME / "worker.log"


class Supervisor(threading.Thread):
    """Starts a worker whenever none holds the lock, so it also takes over from one that dies."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.stopping = threading.Event()
        self.child: subprocess.Popen[bytes] | None = None
        self.failed_starts = 0

    def run(self) -> None:
        started = 0.0
        while not self.stopping.is_set():
            if self.child and self.child.poll() is not None:
                crashed_at_once = self.child.returncode > 0 and time.monotonic() - started < 20
                self.failed_starts = self.failed_starts + 1 if crashed_at_once else 0
                self._dismiss_child()
            with suppress(OSError):  # Out of disk or memory, which may pass.
                if self.child is None and not _worker_is_running():
                    self.child, started = _start_worker(), time.monotonic()
            self.stopping.wait(WATCH_SECONDS)
        self._dismiss_child()

    def _dismiss_child(self) -> None:
        if self.child is not None:
            try:
                self.child.communicate(timeout=10)
            except subprocess.TimeoutExpired:
                self.child.kill()
                self.child.wait()
            self.child = None


@contextmanager
def embedded_worker() -> Iterator[Supervisor]:
    """Keep a worker running until the outermost such block ends. On a server, the operator runs the workers."""
    supervisor = next((each for each in threading.enumerate() if isinstance(each, Supervisor)), None) or Supervisor()
    if not settings.EMBEDDED or supervisor.is_alive():
        yield supervisor
        return
    supervisor.start()
    try:
        yield supervisor
    finally:
        supervisor.stopping.set()
        supervisor.join()


def _worker_is_running() -> bool:
    try:
        with worker_lock().acquire(blocking=False):
            return False
    except Timeout:
        return True


def _start_worker() -> subprocess.Popen[bytes]:
    # The worker ends when its standard input closes, which happens even if this process is killed.
    # Without -P, it would import the user's own workers.py or csv.py from the current folder.
    with worker_log().open("ab") as log:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "diavlo_site", "worker", "--supervised"],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
