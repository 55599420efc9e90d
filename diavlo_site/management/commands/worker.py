import argparse
import os
import sys
from pathlib import Path
from threading import Thread
from typing import Any

from celery import signals
from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser
from filelock import Timeout

from annotation.jobs.stages import QUEUES
from annotation.jobs.sweeping import keep_watch, release_all_leases
from diavlo_site.celery import app
from diavlo_site.supervisor import worker_lock


class Command(BaseCommand):
    help = "Do background work: runs, proposals and imports."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--queue", action="append", choices=QUEUES, help="take only this queue (default: all)")
        parser.add_argument("--health-file", type=Path, metavar="FILE", help="touch this every 5 s while all is well")
        parser.add_argument("--supervised", action="store_true", help=argparse.SUPPRESS)

    def handle(self, *, queue: list[str] | None, health_file: Path | None, supervised: bool, **options: Any) -> None:
        queues = queue or list(QUEUES)
        if not settings.EMBEDDED:
            _work(queues, health_file)
            return
        if set(queues) != set(QUEUES):
            raise CommandError("The embedded default has one worker for all queues. --queue needs DATABASE_URL.")
        try:
            lock = worker_lock().acquire(timeout=1)
        except Timeout:
            if supervised:
                return
            raise CommandError(f"A worker is already running for {settings.HOME}.") from None
        with lock:
            release_all_leases()
            app.control.purge()  # SQLite's broker keeps delivered messages until they are purged.
            if supervised:
                Thread(target=_end_with_parent, daemon=True).start()
            _work(queues, health_file)


def _work(queues: list[str], health_file: Path | None) -> None:
    # Bars would fill the log; the job shows its own progress.
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    from workers.tasks import worker

    worker.queues = queues
    watch = Thread(target=keep_watch, args=[worker.look_around], kwargs={"health_file": health_file}, daemon=True)
    signals.worker_ready.connect(lambda **signal: watch.start(), weak=False)
    # The solo pool never forks, so CUDA is safe, and models stay loaded between steps.
    app.Worker(
        pool_cls="solo", concurrency=1, queues=queues, quiet=True, without_gossip=True, without_mingle=True
    ).start()


def _end_with_parent() -> None:
    from workers.tasks import worker

    while os.read(sys.stdin.fileno(), 1):
        pass
    try:
        worker.hand_back()
    finally:
        os._exit(0)
