from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Recent(Generic[Value]):
    """Keeps the values last used, up to a number of bytes."""

    def __init__(self, capacity: int, size_of: Callable[[Value], int]) -> None:
        self.capacity, self.size_of, self.size = capacity, size_of, 0
        self.values: dict[Hashable, Value] = {}

    def get(self, key: Hashable) -> Value | None:
        if key in self.values:
            self.values[key] = self.values.pop(key)
        return self.values.get(key)

    def put(self, key: Hashable, value: Value) -> None:
        self.drop(key)
        self.values[key] = value
        self.size += self.size_of(value)
        while self.size > self.capacity:
            self.drop(next(iter(self.values)))

    def drop(self, key: Hashable) -> None:
        if key in self.values:
            self.size -= self.size_of(self.values.pop(key))
