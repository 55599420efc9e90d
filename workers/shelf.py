"""The helper models that this worker has loaded, kept between steps."""

import gc
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from workers.memory import release_freed_memory

Adapter = TypeVar("Adapter")

_loaded: dict[tuple[Hashable, ...], Any] = {}
_purpose: Hashable = None


def turn_to(purpose: Hashable) -> None:
    """Unload what was loaded for another purpose."""
    global _purpose
    if purpose != _purpose:
        _loaded.clear()
        gc.collect()
    _purpose = purpose
    release_freed_memory()


def loaded(make: Callable[..., Adapter], *arguments: Hashable) -> Adapter:
    """Return `make(*arguments)`, calling it only the first time."""
    key = (make, *arguments)
    if key not in _loaded:
        _loaded[key] = make(*arguments)
    return _loaded[key]
