"""Decoding an import's photos into its workspace, and storing them from there."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from annotation.datasets.images import adopt_image, write_image
from annotation.datasets.models import Image
from annotation.formats.faults import BadValue
from annotation.formats.photos import decode_photo
from annotation.jobs.batching import batched
from annotation.transfer.models import Workspace

# Pillow and hashlib release the interpreter's lock. Each thread may hold several copies of a large photo.
THREADS = min(4, os.cpu_count() or 1)
PHOTOS_PER_BATCH = 100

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


def store_photos(images: Iterable[Image], workspace: Workspace) -> Iterator[int]:
    """Yield the size of each batch. Each stored file gets its row even if others fail, or nothing would clear it."""
    stored: list[Image] = []

    def store(image: Image) -> None:
        adopt_image(image.digest, workspace.folder)
        stored.append(image)

    for batch in batched(images, PHOTOS_PER_BATCH):
        try:
            list(_in_threads(store, batch))
        finally:
            # In one order, so that two imports of the same photos cannot wait for each other.
            Image.objects.bulk_create(sorted(stored, key=str), ignore_conflicts=True)
            stored.clear()
        yield len(batch)


def _in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    pool = ThreadPoolExecutor(THREADS)
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)
