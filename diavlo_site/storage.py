"""Stored files on this machine's disk."""

import errno
import shutil
from pathlib import Path

from django.core.files import File
from django.core.files.storage import FileSystemStorage

from annotation.formats.whole_files import written_whole

RESERVED_BYTES = 100_000_000


class DiskStorage(FileSystemStorage):
    """A file is whole or absent. The disk's last space is left to the database, so that no import stops a study."""

    def _save(self, name: str, content: "File[bytes]") -> str:
        path = Path(self.path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        if shutil.disk_usage(path.parent).free - content.size < RESERVED_BYTES:
            raise OSError(errno.ENOSPC, f"Less than {RESERVED_BYTES // 10**6} MB of the disk would be left")
        with written_whole(path) as file:
            file.writelines(content.chunks())
        return name
