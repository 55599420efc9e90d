"""JSON documents, read one record at a time: as Python objects, a whole benchmark takes gigabytes."""

import json
import re
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

from annotation.formats.faults import BadFile, BadValue, Fault, Place
from annotation.formats.jsonlines import TOO_DEEP, not_json, read_json_lines
from annotation.formats.records import Record, not_utf8
from annotation.formats.values import as_fields, field_name

MAX_DOCUMENT_BYTES = 2_000_000_000
RECORD_LISTS = {"questions", "annotations", "imgs", "samples", "data"}
"""The names under which publishers put their records in a wrapping object."""

_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder()


def read_json(path: Path, faults: list[Fault]) -> Iterator[Record]:
    """Yield a list's objects, those of a wrapped list, graphs keyed by image (under `key`), or else the one object."""
    if path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise BadFile(Place(path.name), f"A JSON document may have {MAX_DOCUMENT_BYTES // 10**9} GB at most. Split it.")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise not_utf8(Place(path.name, error.object.count(b"\n", 0, error.start) + 1)) from None
    document = _Document(text)
    if document.is_json_lines():
        del document, text
        yield from read_json_lines(path, faults)
        return
    try:
        for count, (start, value) in enumerate(document.records(), 1):
            place = (
                Place(path.name, document.line_at(start)) if document.has_lines else Place(path.name, count, "record")
            )
            try:
                yield Record(place, as_fields(value))
            except BadValue as error:
                faults.append(Fault(place, f"The record {error}."))
    except json.JSONDecodeError as error:
        raise BadFile(Place(path.name, error.lineno), not_json(error)) from None
    except (ValueError, RecursionError):
        raise BadFile(Place(path.name), TOO_DEEP) from None


class _Document:
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0
        self._counted, self._line = 0, 1
        self._peek()
        self._first_break = text.find("\n", self.at)
        self.has_lines = self._first_break >= 0 and self._after_space(self._first_break) < len(text)

    def is_json_lines(self) -> bool:
        if not self.has_lines or self._peek() != "{":
            return False
        first_line_end = self.text[max(self.at, self._first_break - 100) : self._first_break].rstrip()
        return first_line_end.endswith("}") and self.text[self._after_space(self._first_break)] in "{\ufeff"

    def line_at(self, position: int) -> int:
        """Positions must not decrease from call to call."""
        self._line += self.text.count("\n", self._counted, position)
        self._counted = position
        return self._line

    def records(self) -> Iterator[tuple[int, Any]]:
        """Yield each record with the position at which it starts."""
        while opening := self._peek():
            yield from self._elements() if opening == "[" else self._members()

    def _elements(self) -> Iterator[tuple[int, Any]]:
        for _ in self._between("[", "]"):
            yield self.at, self._value()

    def _members(self) -> Iterator[tuple[int, Any]]:
        start, others, wraps = self.at, {}, False
        for _ in self._between("{", "}"):
            key_start, key = self.at, str(self._value())
            self._expect(":")
            if self._peek() == "[" and field_name(key) in RECORD_LISTS:
                wraps = True
                yield from self._elements()
            elif _is_graph(value := self._value()) and field_name(key) != "causal_graph":
                wraps = True
                yield key_start, {**value, "key": key}
            else:
                others[key] = value
        if not wraps:
            yield start, others

    def _between(self, opening: str, closing: str) -> Generator[None, None, None]:
        """Pause before each item of a list or an object."""
        self._expect(opening)
        while self._peek() != closing:
            yield
            if self._peek() != closing:
                self._expect(",")
        self.at += 1

    def _value(self) -> Any:
        value, self.at = _DECODER.raw_decode(self.text, self.at)
        return value

    def _expect(self, mark: str) -> None:
        if self._peek() != mark:
            raise json.JSONDecodeError(f"Expecting '{mark}'", self.text, self.at)
        self.at += 1

    def _peek(self) -> str:
        if (mark := self.text[self.at : self.at + 1]).isspace():
            self.at = self._after_space(self.at)
            return self.text[self.at : self.at + 1]
        return mark

    def _after_space(self, position: int) -> int:
        space = _SPACE.match(self.text, position)
        return space.end() if space else position


def _is_graph(value: object) -> bool:
    return isinstance(value, dict) and any(isinstance(value.get(name), dict | list) for name in ("objects", "bbox"))
