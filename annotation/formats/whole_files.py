"""Writing a file that is complete or absent."""

import errno
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

UNFINISHED = ".unfinished-"


@contextmanager
def written_whole(path: Path, *, mode: int = 0o666) -> Iterator[BinaryIO]:
    """The file takes its name only once the block has ended well, so a failure leaves an earlier one as it was."""
    if path.exists() and not path.is_file():
        raise OSError(errno.EINVAL, "It is a folder, a device or a pipe", str(path))
    path = path.resolve()  # Or a link would be replaced, and the file behind it stay old.
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(UNFINISHED + uuid.uuid4().hex)
    try:
        unfinished.touch(mode)
        with unfinished.open("wb") as file:
            yield file
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)
