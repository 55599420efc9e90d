"""Stored files on this machine's disk."""

import errno
import shutil
import uuid
from pathlib import Path, PurePosixPath

from django.core.files import File
from django.core.files.storage import FileSystemStorage

RESERVED_BYTES = 100_000_000
UNFINISHED = ".unfinished-"


class DiskStorage(FileSystemStorage):
    """A file is whole or absent. The disk's last space is left to the database, so that no import stops a study."""

    def _save(self, name: str, content: "File[bytes]") -> str:
        path = Path(self.path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        if shutil.disk_usage(path.parent).free - content.size < RESERVED_BYTES:
            raise OSError(errno.ENOSPC, f"Less than {RESERVED_BYTES // 10**6} MB of the disk would be left")
        unfinished = str(PurePosixPath(name).with_name(UNFINISHED + uuid.uuid4().hex))
        try:
            super()._save(unfinished, content)  # type: ignore[misc]
            Path(self.path(unfinished)).replace(path)
        finally:
            self.delete(unfinished)
        return name
