import time
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from django.db import connection

Item = TypeVar("Item")


def batched(items: Iterable[Item], size: int = 500) -> Iterator[list[Item]]:
    """Split into lists; the default size fits any database's limit on query parameters."""
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def in_turns(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Batches for short transactions, between which participants can hand in.

    SQLite's writers do not queue, but retry: at first within 25 ms, and after a long wait every 100 ms.
    """
    for batch in batched(items, size):
        began = time.monotonic()
        yield batch
        if len(batch) == size and connection.vendor == "sqlite":
            time.sleep(min(0.12, 0.01 + (time.monotonic() - began) / 2))
