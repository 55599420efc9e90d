"""The helper models that this worker has loaded, kept between steps."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

Adapter = TypeVar("Adapter")

_loaded: dict[tuple[Hashable, ...], Any] = {}
_purpose: Hashable = None


def turn_to(purpose: Hashable) -> None:
    """Unload what was loaded for another purpose."""
    global _purpose
    if purpose != _purpose:
        _loaded.clear()
    _purpose = purpose


def loaded(make: Callable[..., Adapter], *arguments: Hashable) -> Adapter:
    """Return `make(*arguments)`, calling it only the first time."""
    key = (make, *arguments)
    if key not in _loaded:
        _loaded[key] = make(*arguments)
    return _loaded[key]
