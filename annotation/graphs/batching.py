from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

Item = TypeVar("Item")


def batched(items: Iterable[Item], size: int = 500) -> Iterator[list[Item]]:
    """Split into lists; the default size fits any database's limit on query parameters."""
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch
