"""Making sure that the database is there and up to date, before a command uses it."""

import sys

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock


def prepare_database() -> None:
    if settings.EMBEDDED:
        with FileLock(settings.HOME / "migrate.lock"):
            if _needs_migrating():
                call_command("migrate", verbosity=0, skip_checks=True)
        return
    try:
        if _needs_migrating():
            sys.exit("diavlo: the database is not up to date. Run `diavlo migrate` first.")
    except OperationalError as error:
        sys.exit(f"diavlo: cannot reach the database that DATABASE_URL names: {error}")


def _needs_migrating() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))
