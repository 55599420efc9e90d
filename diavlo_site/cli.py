"""The `diavlo` command: manage.py, with a database that prepares itself."""

import os
import re
import signal
import sys
from pathlib import Path

OUR_PACKAGES = ("annotation", "diagnosis", "diavlo_site")
DJANGO_COMMANDS_ON_DATA = {"changepassword", "dumpdata", "loaddata", "shell", "runserver"}


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "diavlo_site.settings")
    arguments = sys.argv[1:]
    if arguments == ["--version"]:
        from importlib.metadata import version

        print(version("diavlo"))
    elif arguments in ([], ["-h"], ["--help"], ["help"]):
        print(overview())
    else:
        _run(arguments)


def overview() -> str:
    rows = [f"  {name:<20}{summary}" for name, summary in our_commands().items()]
    ending = "`diavlo COMMAND --help` lists a command's options. Django's own commands work too."
    return "\n".join(["usage: diavlo COMMAND [options]", "", *rows, "", ending])


def our_commands() -> dict[str, str]:
    """Return each command's `help`, read from its source: importing them all would take a second."""
    root = Path(__file__).parent.parent
    paths = (path for package in OUR_PACKAGES for path in (root / package).glob("**/management/commands/*.py"))
    found = ((path.stem, re.search(r'^    help = "(.*)"$', path.read_text(encoding="utf-8"), re.M)) for path in paths)
    return dict(sorted((name, summary[1]) for name, summary in found if summary))


def _run(arguments: list[str]) -> None:
    import django
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line, get_commands

    try:
        django.setup()
    except (ImproperlyConfigured, OSError) as error:
        sys.exit(f"diavlo: {error}")
    command = arguments[0]
    if command != "help" and command not in get_commands():
        print(f"diavlo: there is no command {command!r}.\n\n{overview()}", file=sys.stderr)
        sys.exit(2)
    uses_data = get_commands().get(command, "").startswith(OUR_PACKAGES) or command in DJANGO_COMMANDS_ON_DATA
    from diavlo_site.database import prepare_database

    # So that a command which a scheduler ends takes its unfinished files with it.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    try:
        if uses_data and not {"-h", "--help"} & set(arguments):
            prepare_database()
        execute_from_command_line(["diavlo", *arguments])
    except KeyboardInterrupt:
        sys.exit("diavlo: Interrupted.")
    except Exception as error:
        if not (advice := _advice_on(error)):
            raise
        sys.exit(f"diavlo: {advice} ({' '.join(str(error).split())})")


def _advice_on(error: Exception) -> str:
    """For a fault of the installation. One of the code keeps its traceback."""
    import sqlite3

    from botocore.exceptions import BotoCoreError, ClientError
    from django.conf import settings

    from annotation.jobs.outages import outage_behind

    if outage := outage_behind(error):
        return f"{outage} Mend that, and run the command again."
    if isinstance(error, BotoCoreError | ClientError):
        return "The S3 storage cannot be used. Check DIAVLO_S3_BUCKET and the AWS_* variables."
    if getattr(error.__cause__, "sqlite_errorcode", None) in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
        return f"The database in {settings.HOME} is damaged. Keep it, and restore a backup into a new DIAVLO_HOME."
    return ""
