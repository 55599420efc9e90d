"""Making a backup while people and workers carry on."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from django.core.files.storage import default_storage
from django.utils import timezone

from annotation.datasets.models import Image
from annotation.formats.whole_files import UNFINISHED, written_whole
from diavlo_site.backups import FILES, FORMAT, MANIFEST, BackupError
from diavlo_site.backups.tables import Table, all_tables, one_moment, schema


class Written(NamedTuple):
    rows: int
    files: int
    missing_photos: int


def write_backup(path: Path) -> Written:
    if path.exists():
        raise BackupError(f"{path} exists already, and a backup replaces nothing. Choose another name.")
    if not any(table.holds_data for table in all_tables()):
        raise BackupError("This installation holds no data. Are DIAVLO_HOME and DATABASE_URL those of the server?")
    with written_whole(path, mode=0o600) as file:
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            with one_moment():
                about: dict[str, Any] = {"format": FORMAT, "version": version("diavlo"), "made_at": str(timezone.now())}
                rows = {table.name: _write_table(archive, table) for table in all_tables()}
                about |= {"schema": schema(), "last_ids": {table.name: table.last_id() for table in all_tables()}}
                photos = set(Image.objects.values_list("digest", flat=True))
            # Files are stored before the rows that name them, so none of these rows can lack its file.
            files = [name for name in _stored_files("") if _write_file(archive, name)]
            archive.writestr(MANIFEST, json.dumps({**about, "rows": rows, "files": len(files)}, indent=1))
        file.flush()
        os.fsync(file.fileno())
    return Written(sum(rows.values()), len(files), len(photos - {PurePosixPath(name).name for name in files}))


def _write_table(archive: ZipFile, table: Table) -> int:
    count = 0
    with archive.open(table.member, "w", force_zip64=True) as member:
        for line in table.lines():
            member.write(line)
            count += 1
    return count


def _write_file(archive: ZipFile, name: str) -> bool:
    try:
        source = default_storage.open(name)
    except FileNotFoundError:  # An import has just cleared its workspace.
        return False
    with source, archive.open(ZipInfo(FILES + name), "w", force_zip64=True) as member:
        shutil.copyfileobj(source, member)
    return True


def _stored_files(folder: str) -> Iterator[str]:
    """Thumbnails come before images: one stands for its image being there, even if that arrives meanwhile."""
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        yield from (folder + name for name in sorted(files) if not name.startswith(UNFINISHED))
        for name in sorted(folders, reverse=True):
            yield from _stored_files(f"{folder}{name}/")
