"""A PostgreSQL, a Redis and small disks that a test may stop and fill. For Debian, as root."""

import os
import shutil
import subprocess
import tempfile
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psycopg

from tests.processes import ROOT


class Servers:
    def __init__(self, folder):
        self.folder = folder
        self.urls = dict(each.split("=", 1) for each in self._tell("start").split())

    @contextmanager
    def crashed(self, server):
        """The server, "postgres" or "redis", is down during the block."""
        self._tell("stop", server)
        try:
            yield
        finally:
            self._tell("start", server)

    def execute(self, sql, *, on=None):
        with psycopg.connect((on or self.urls)["DATABASE_URL"], autocommit=True) as database:
            database.execute(sql)

    @contextmanager
    def database(self, *, copy_of=None, tablespace="pg_default"):
        """Yield the variables of an installation with a database of its own."""
        name = f"diavlo_{uuid.uuid4().hex}"
        template = urlsplit(copy_of["DATABASE_URL"]).path[1:] if copy_of else "template1"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template} TABLESPACE {tablespace}")
        try:
            yield {**self.urls, "DATABASE_URL": urlsplit(self.urls["DATABASE_URL"])._replace(path=f"/{name}").geturl()}
        finally:
            self.execute(f"DROP DATABASE {name} WITH (FORCE)")

    def _tell(self, *words):
        command = [ROOT / ".ci" / "servers", words[0], self.folder, *words[1:]]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@contextmanager
def own_servers():
    # Not under pytest's folder, which PostgreSQL's user may not enter.
    with tempfile.TemporaryDirectory(prefix="diavlo-servers-") as folder:
        try:
            yield Servers(Path(folder))
        finally:
            subprocess.run([ROOT / ".ci" / "servers", "stop", folder], check=True)


class SmallDisk:
    def __init__(self, folder):
        self.folder, self.filler = folder, folder / "filler"

    def fill(self, *, leaving=0):
        with self.filler.open("ab", buffering=0) as file, suppress(OSError):
            os.posix_fallocate(file.fileno(), file.tell(), shutil.disk_usage(self.folder).free - max(leaving, 10**6))
            while not leaving:
                file.write(bytes(4096))

    def free(self):
        self.filler.unlink()


@contextmanager
def small_disk(megabytes=200):
    with tempfile.TemporaryDirectory(prefix="diavlo-disk-") as folder:
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={megabytes}m,mode=755", "small", folder], check=True)
        try:
            yield SmallDisk(Path(folder))
        finally:
            subprocess.run(["umount", "--lazy", folder], check=True)
