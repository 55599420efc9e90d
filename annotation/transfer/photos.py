"""Decoding an import's photos into its workspace, and storing them from there."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from annotation.datasets.images import adopt_image, write_image
from annotation.datasets.models import Image
from annotation.formats.faults import BadValue
from annotation.formats.photos import decode_photo
from annotation.transfer.models import Workspace

# Pillow and hashlib release the interpreter's lock. Each thread may hold several copies of a large photo.
THREADS = min(4, os.cpu_count() or 1)

Item = TypeVar("Item")
Result = TypeVar("Result")

CheckedPhoto = Image | str
"""An unsaved row, or what is wrong with the file."""


def check_photos(readers: Iterable[Callable[[], bytes]], workspace: Workspace) -> Iterator[CheckedPhoto]:
    def check(read: Callable[[], bytes]) -> CheckedPhoto:
        try:
            photo = decode_photo(read())
        except BadValue as error:
            return str(error)
        return write_image(photo.pixels, jpeg=photo.jpeg, folder=workspace.folder)

    return _in_threads(check, readers)


def store_photos(digests: Iterable[str], workspace: Workspace) -> Iterator[None]:
    """Yield once for each photo stored."""
    return _in_threads(lambda digest: adopt_image(digest, workspace.folder), digests)


def _in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    pool = ThreadPoolExecutor(THREADS)
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)
