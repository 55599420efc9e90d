"""Filling a new installation from a backup: wholly, or not at all."""

import json
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from hashlib import file_digest
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile

from django.core.exceptions import SuspiciousOperation, ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import Error as DatabaseError
from django.db import connection, transaction

from annotation.datasets.images import image_bytes
from annotation.datasets.models import Image
from annotation.formats.faults import shown
from annotation.formats.folders import leaves_folder
from annotation.formats.records import MAX_LINE_LENGTH
from annotation.jobs.outages import outage_behind
from diavlo_site.backups import FILES, FORMAT, MANIFEST, BackupError
from diavlo_site.backups.tables import all_tables, schema

MAX_MANIFEST_BYTES = 10_000_000

_DAMAGE = (
    *(BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(ValueError, TypeError, LookupError, OverflowError, AttributeError),
    *(ValidationError, SuspiciousOperation, DatabaseError),
)


class Restored(NamedTuple):
    rows: int
    files: int
    made_at: str
    missing_photos: int


def restore_backup(path: Path) -> Restored:
    with _reading(str(path)), ZipFile(path) as archive, ExitStack() as undo:
        manifest = _manifest(archive)
        rows, made_at = sum(manifest["rows"].values()), str(manifest["made_at"])[:19]
        with transaction.atomic():
            _restore_rows(archive, manifest)
            _restore_files(archive, manifest["files"], undo)
            for table in all_tables():
                table.count_on_from(manifest["last_ids"][table.name])
            missing = _missing_photos(archive)
        undo.pop_all()
    return Restored(rows, manifest["files"], made_at, missing)


@contextmanager
def _reading(what: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        if outage_behind(error):
            raise
        if isinstance(error, FileNotFoundError | PermissionError | IsADirectoryError):
            raise BackupError(f"{error.filename}: {error.strerror}.") from None
        # Its first line alone: the rest may quote a participant's row.
        cause = shown(str(error).partition("\n")[0])
        raise BackupError(f"{what} is damaged, or is not from `diavlo backup`: {cause}.") from None


def _manifest(archive: ZipFile) -> dict[str, Any]:
    if MANIFEST not in archive.namelist():
        raise BackupError("This zip is not from `diavlo backup`. Bundles go to `import_samples` or `import_run`.")
    with archive.open(MANIFEST) as file:
        manifest: dict[str, Any] = json.loads(file.read(MAX_MANIFEST_BYTES))
    if (manifest["format"], manifest["schema"]) != (FORMAT, ours := schema()):
        # A library's own tables can differ under one version of DiaVLo.
        unlike = sorted({*manifest["schema"].get("migrations", [])} ^ {*ours["migrations"]})
        raise BackupError(
            f"The backup has the tables of DiaVLo {shown(manifest['version'])}, which are not those of this "
            f"installation ({version('diavlo')}). "
            + (f"Only one of them has the migration {shown(unlike[0])}. " if unlike else "")
            + "Restore it with the DiaVLo and the libraries that made it, and upgrade afterwards."
        )
    return manifest


def _restore_rows(archive: ZipFile, manifest: dict[str, Any]) -> None:
    tables = all_tables()
    # Asked before locking too, so that a mistaken restore holds nobody up.
    if not any(table.holds_data for table in tables):
        for table in tables:
            table.lock()
    if used := [table.name for table in tables if table.holds_data]:
        raise BackupError(
            f"This installation holds data already (in {used[0]}), and a restore replaces nothing. "
            "Give it a new DIAVLO_HOME, or an empty database."
        )
    for table in tables:
        with _reading(f"The table {table.name}"), archive.open(table.member) as member:
            count = table.refill(iter(partial(member.readline, MAX_LINE_LENGTH), b""))
            if count != manifest["rows"][table.name]:
                raise ValueError(f"it has {count:,} rows, not {manifest['rows'][table.name]:,}")
    connection.check_constraints()


def _restore_files(archive: ZipFile, expected: int, undo: ExitStack) -> None:
    members = {
        each.filename.removeprefix(FILES): each for each in archive.infolist() if each.filename.startswith(FILES)
    }
    names = sorted(name for name, member in members.items() if not member.is_dir())
    if len(names) != expected:
        raise ValueError(f"it has {len(names):,} files, not {expected:,}")
    if outside := [name for name in names if leaves_folder(name)]:
        raise ValueError(f"the path {outside[0]} leaves the folder")
    for name in names:
        with archive.open(members[name]) as source:
            content = File(source)
            content.size = members[name].file_size
            if not default_storage.exists(name):
                undo.callback(_remove, name)
                default_storage.save(name, content)
            elif not _is_stored_as(name, source):
                raise BackupError(
                    f"The storage holds another file named {shown(name)}, and a restore replaces nothing. "
                    "Give it a new DIAVLO_HOME, or an empty bucket."
                )


def _is_stored_as(name: str, source: Any) -> bool:
    with default_storage.open(name) as stored:
        return file_digest(stored, "sha256").digest() == file_digest(source, "sha256").digest()


def _missing_photos(archive: ZipFile) -> int:
    """A backup that was made with the wrong storage lacks photos, but this storage may have them."""
    absent = {*Image.objects.values_list("digest", flat=True)} - {
        PurePosixPath(each).name for each in archive.namelist()
    }
    for digest in list(absent):
        with suppress(FileNotFoundError):
            image_bytes(digest)
            absent.remove(digest)
    return len(absent)


def _remove(name: str) -> None:
    with suppress(Exception):  # The error that ended the restore matters more.
        default_storage.delete(name)
