"""What is wrong with a user's file, and where."""

from collections.abc import Iterable
from typing import NamedTuple

MAX_FAULTS_SHOWN = 1000


class Place(NamedTuple):
    file: str
    number: int = 0
    """0 stands for the whole file."""
    unit: str = "line"

    def __str__(self) -> str:
        return f"{self.file}, {self.unit} {self.number}" if self.number else self.file


class Fault(NamedTuple):
    place: Place
    message: str

    def __str__(self) -> str:
        return f"{self.place}: {self.message}"


class BadValue(ValueError):
    """One value is unusable. The message continues a sentence that begins with the value's name."""


class BadInput(Exception):
    """The input cannot be used. Its text lists every fault, in the order of the files' lines."""

    def __init__(self, faults: Iterable[Fault]) -> None:
        self.faults = sorted(faults, key=lambda fault: fault.place)
        super().__init__(list_faults(self.faults))


class BadFile(BadInput):
    """Nothing more can be read from a file, so skipping rows is no remedy."""

    def __init__(self, place: Place, message: str) -> None:
        super().__init__([Fault(place, message)])


def list_faults(faults: list[Fault]) -> str:
    lines = [str(fault) for fault in faults[:MAX_FAULTS_SHOWN]]
    if len(faults) > MAX_FAULTS_SHOWN:
        lines.append(f"… and {len(faults) - MAX_FAULTS_SHOWN:,} more.")
    return "\n".join(lines)


def shown(value: object) -> str:
    """Quote a user's value in a message."""
    text = repr(value)
    return text if len(text) <= 120 else f"{text[:117]}…"
