"""Key-value states, kept so that a sequence which starts like an earlier one computes only the rest."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers.cache_utils import Cache, DynamicLayer

from workers.adapters.vlm.recent import Recent


class Prefix(NamedTuple):
    marks: np.ndarray
    """One number for each position: a token's id, or the fingerprint of an image's feature."""
    states: Sequence[tuple[torch.Tensor, torch.Tensor]]
    """Each layer's keys and values, as heads by positions by width."""

    def first(self, length: int) -> "Prefix":
        return Prefix(self.marks[:length], [(keys[:, :length], values[:, :length]) for keys, values in self.states])

    @property
    def nbytes(self) -> int:
        return sum(state.untyped_storage().nbytes() for layer in self.states for state in layer)


NO_PREFIX = Prefix(np.empty(0, np.int64), [])


class Prefixes:
    def __init__(self, capacity: int) -> None:
        self.kept = Recent[Prefix](capacity, lambda prefix: prefix.nbytes)

    def longest(self, marks: np.ndarray) -> Prefix:
        lengths = {key: _shared_length(prefix.marks, marks) for key, prefix in self.kept.values.items()}
        best = max(lengths, key=lengths.__getitem__, default=None)
        return (self.kept.get(best) or NO_PREFIX).first(lengths.get(best, 0))

    def keep(self, prefix: Prefix) -> None:
        for key, older in list(self.kept.values.items()):
            if _shared_length(older.marks, prefix.marks) == len(older.marks):
                self.kept.drop(key)
        self.kept.put(prefix.marks.tobytes(), prefix)


def _shared_length(a: np.ndarray, b: np.ndarray) -> int:
    length = min(len(a), len(b))
    return int(np.append(a[:length] != b[:length], True).argmax())


class RoomyLayer(DynamicLayer):
    """Holds several sequences, padded on the left, with room to grow: the stock layer copies itself at every token."""

    def __init__(self, states: Sequence[tuple[torch.Tensor, torch.Tensor]], room: int) -> None:
        super().__init__()
        length = max(keys.shape[1] for keys, _ in states)
        self.buffers = []
        for parts in zip(*states, strict=True):
            heads, _, width = parts[0].shape
            buffer = parts[0].new_empty(len(parts), heads, length + room, width)
            for row, part in enumerate(parts):
                buffer[row, :, : length - part.shape[1]] = 0
                buffer[row, :, length - part.shape[1] : length] = part
            self.buffers.append(buffer)
        self.device, self.is_initialized = self.buffers[0].device, True
        self._expose(len(states), length)

    def update(self, key_states: torch.Tensor, value_states: torch.Tensor, *args: Any, **kwargs: Any) -> Any:
        rows, _, length, _ = self.keys.shape
        self._expose(rows, length + key_states.shape[2])
        self.keys[:, :, length:], self.values[:, :, length:] = key_states, value_states
        return self.keys, self.values

    def remove(self, row: int) -> None:
        """Move the last sequence into this one's place."""
        rows, _, length, _ = self.keys.shape
        if row < rows - 1:
            self.keys[row], self.values[row] = self.keys[-1], self.values[-1]
        self._expose(rows - 1, length)

    def _expose(self, rows: int, length: int) -> None:
        self.keys, self.values = (buffer[:rows, :, :length] for buffer in self.buffers)


def cache_of(prefixes: Sequence[Prefix], *, room: int) -> Cache:
    """Return a batch that holds these sequences, with room for this many more positions."""
    if not prefixes[0].states:
        return Cache(layer_class_to_replicate=DynamicLayer)
    layers = zip(*(prefix.states for prefix in prefixes), strict=True)
    return Cache(layers=[RoomyLayer(states, room) for states in layers])


def prefix_in(cache: Cache, row: int, marks: np.ndarray) -> Prefix:
    """Return a view of one sequence in a batch."""
    return Prefix(
        marks, [(each.keys[row, :, -len(marks) :], each.values[row, :, -len(marks) :]) for each in cache.layers]
    )
