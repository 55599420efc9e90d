"""Writing many rows in short transactions, since a participant who hands in must wait for each one."""

import time
from collections.abc import Iterable, Iterator

from django.db import connection

from annotation.graphs.batching import Item, batched

PAUSE_SECONDS = 0.03


def in_turns(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Batches with pauses between. SQLite's writers do not queue but retry, at first every 25 ms or sooner."""
    for number, batch in enumerate(batched(items, size)):
        if number and connection.vendor == "sqlite":
            time.sleep(PAUSE_SECONDS)
        yield batch
