import shutil
from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import connection

from annotation.jobs.checkup import Finding, ask_workers
from annotation.jobs.waking import broker_fault
from diavlo_site.needs import add_helper_arguments, models_needed
from diavlo_site.supervisor import embedded_worker, worker_log

LEAST_FREE_BYTES = 10**9


class Command(BaseCommand):
    help = "Check the database, broker, storage, workers, device and models."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--model", dest="models", action="append", default=[], metavar="NAME", help="check this too"
        )
        add_helper_arguments(parser)
        parser.add_argument("--wait", type=float, default=30, metavar="SECONDS", help="for a worker to answer")

    def handle(self, *, wait: float, **chosen: Any) -> None:
        faults = 0
        for subject, state, remedy in _findings(models_needed(chosen), wait):
            self.stdout.write(f"{'FAULT' if remedy else 'ok':<6}{subject}: {state}" + (remedy and f"\n      {remedy}"))
            faults += bool(remedy)
        if faults:
            raise CommandError(f"Checks failed: {faults}.")


def _findings(models: list[str], wait: float) -> Iterator[Finding]:
    # A database that is out of reach or out of date stops every command, with its own remedy.
    yield Finding("Database", f"{connection.display_name}, up to date")
    yield _broker()
    yield (storage := _storage())
    if storage.remedy:
        return
    with embedded_worker():
        for finding in ask_workers(models=models, patience=wait):
            silent = settings.EMBEDDED and "diavlo worker" in finding.remedy
            yield finding._replace(remedy=f"Read {worker_log()}.") if silent else finding


def _broker() -> Finding:
    kind = "Redis" if settings.REDIS_URL else "SQLite"
    if fault := broker_fault():
        return Finding("Broker", f"{kind} cannot be reached ({fault})", "Start Redis, or mend REDIS_URL.")
    return Finding("Broker", kind)


def _storage() -> Finding:
    try:
        default_storage.delete(default_storage.save("checkups/trial", ContentFile(b"trial")))
    except Exception as error:
        remedy = "Check the rights and space of DIAVLO_HOME, or DIAVLO_S3_BUCKET and the AWS_* variables."
        return Finding("Storage", f"cannot be written ({error})", remedy)
    free = shutil.disk_usage(settings.HOME).free
    remedy = "Free some space, or move DIAVLO_HOME." if free < LEAST_FREE_BYTES else ""
    return Finding("Storage", f"can be written; {free / 1e9:.1f} GB free in {settings.HOME}", remedy)
