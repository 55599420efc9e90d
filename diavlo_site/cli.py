"""The `diavlo` command: manage.py, with a database that prepares itself."""

import os
import sys
from importlib.metadata import version

import django
from django.apps import apps
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command, execute_from_command_line, get_commands, load_command_class
from django.db import OperationalError, connection
from filelock import FileLock

OUR_PACKAGES = ("annotation", "diagnosis", "diavlo_site")
DJANGO_COMMANDS_ON_DATA = {"changepassword", "dumpdata", "loaddata", "shell", "runserver"}


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "diavlo_site.settings")
    arguments = sys.argv[1:]
    if arguments == ["--version"]:
        print(version("diavlo"))
        return
    try:
        django.setup()
    except ImproperlyConfigured as error:
        sys.exit(f"diavlo: {error}")
    if arguments in ([], ["-h"], ["--help"], ["help"]):
        print(_overview())
        return
    command = arguments[0]
    if command != "help" and command not in get_commands():
        print(f"diavlo: there is no command {command!r}.\n\n{_overview()}", file=sys.stderr)
        sys.exit(2)
    uses_data = command in _our_commands() or command in DJANGO_COMMANDS_ON_DATA
    if uses_data and not {"-h", "--help"} & set(arguments):
        _prepare_database()
    execute_from_command_line(["diavlo", *arguments])


def _our_commands() -> dict[str, str]:
    ours = {app.name for app in apps.get_app_configs() if app.name.startswith(OUR_PACKAGES)}
    return {name: app for name, app in sorted(get_commands().items()) if app in ours}


def _overview() -> str:
    rows = [f"  {name:<20}{load_command_class(app, name).help}" for name, app in _our_commands().items()]
    ending = "`diavlo COMMAND --help` lists a command's options. Django's own commands work too."
    return "\n".join(["usage: diavlo COMMAND [options]", "", *rows, "", ending])


def _prepare_database() -> None:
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
    from django.db.migrations.executor import MigrationExecutor

    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))
