"""One line, row or list entry of a user's file."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from annotation.formats.faults import BadFile, BadValue, Fault, Place
from annotation.formats.values import is_blank

MAX_LINE_LENGTH = 150_000_000

Value = TypeVar("Value")
Default = TypeVar("Default")


@dataclass(slots=True)
class Record:
    """Reading a bad field notes a problem and gives the default, so that one pass finds every fault."""

    place: Place
    fields: dict[str, Any]
    """By `field_name`."""
    problems: list[str] = field(default_factory=list)

    @property
    def faults(self) -> list[Fault]:
        return [Fault(self.place, problem) for problem in self.problems]

    def optional(self, read: Callable[[Any], Value], *names: str, default: Default) -> Value | Default:
        """Read the first of these fields that is filled in."""
        return self._first(read, names, default, required=False)

    def required(self, read: Callable[[Any], Value], *names: str, default: Default) -> Value | Default:
        return self._first(read, names, default, required=True)

    def _first(
        self, read: Callable[[Any], Value], names: tuple[str, ...], default: Default, *, required: bool
    ) -> Value | Default:
        for name in names:
            if (value := self.fields.get(name)) is not None and not is_blank(value):
                try:
                    return read(value)
                except BadValue as error:
                    self.problems += [f"`{name}` {message}." for message in error.args]
                    return default
        if required:
            self.problems.append(f"`{next((name for name in names if name in self.fields), names[0])}` is missing.")
        return default


def text_lines(path: Path) -> Iterator[str]:
    """Yield the lines of a UTF-8 file with their endings, whichever those are."""
    try:
        with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_LENGTH), ""), 1):
                if len(line) == MAX_LINE_LENGTH:
                    raise BadFile(Place(path.name, number), f"A line may have {MAX_LINE_LENGTH:,} characters at most.")
                try:
                    line.encode()
                except UnicodeEncodeError:
                    raise not_utf8(Place(path.name, number)) from None
                yield line
    except OSError as error:
        raise unreadable(path, error) from None


def not_utf8(place: Place) -> BadFile:
    return BadFile(place, 'The encoding is not UTF-8. Save the file as UTF-8 (in Excel, "CSV UTF-8").')


def unreadable(path: Path, error: OSError) -> BadFile:
    return BadFile(Place(str(path)), f"{error.strerror or error}.")
