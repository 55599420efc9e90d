"""A scratch installation of DiaVLo for benchmarks, and throw-away copies of it."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

import django
from django.conf import settings
from django.core.management import call_command
from django.db import connection

DIAVLO = [sys.executable, "-m", "diavlo_site"]
_OUTSIDE = ("DIAVLO_S3_BUCKET", "REDIS_URL", "PROLIFIC_API_TOKEN")


@contextmanager
def installed(home: Path | None) -> Iterator[None]:
    """Set Django up in this folder, or else in a temporary one."""
    with TemporaryDirectory() as folder:
        os.environ.update(dict.fromkeys(_OUTSIDE, ""), DJANGO_SETTINGS_MODULE="diavlo_site.settings")
        os.environ.update(DIAVLO_HOME=str(home or folder), DIAVLO_PUBLIC_URL="http://127.0.0.1:8000")
        django.setup()
        call_command("migrate", verbosity=0)
        yield


def tidy_database() -> None:
    """Do now what the database would soon do by itself."""
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)" if settings.EMBEDDED else "VACUUM ANALYZE")


@contextmanager
def copied() -> Iterator[dict[str, str]]:
    """Work on a copy of the installation during the block. Yield the environment that leads other processes to it."""
    original = connection.settings_dict["NAME"]
    connection.close()
    with TemporaryDirectory() as folder:
        home = shutil.copytree(settings.HOME, Path(folder, "home"))
        environment, name = {**os.environ, "DIAVLO_HOME": str(home)}, f"diavlo_benchmark_{os.getpid()}"
        if not settings.EMBEDDED:
            environment["DATABASE_URL"] = urlsplit(os.environ["DATABASE_URL"])._replace(path=f"/{name}").geturl()
            _execute(f'CREATE DATABASE {name} TEMPLATE "{original}" STRATEGY FILE_COPY')
        _switch(home / Path(original).name if settings.EMBEDDED else name)
        os.sync()
        try:
            yield environment
        finally:
            _switch(original)
            if not settings.EMBEDDED:
                _execute(f"DROP DATABASE {name} WITH (FORCE)")


@contextmanager
def running(*arguments: str, environment: Mapping[str, str], **options: Any) -> Iterator[subprocess.Popen[str]]:
    """Keep a `diavlo` command running during the block."""
    with subprocess.Popen([*DIAVLO, *arguments], env=environment, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def _switch(name: object) -> None:
    connection.close()
    connection.settings_dict["NAME"] = name


def _execute(statement: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(statement)
