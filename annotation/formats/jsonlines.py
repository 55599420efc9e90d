"""JSON Lines: one object a line.

faults = []
for record in read_json_lines(path, faults):
    key = record.required(as_id, "id", default="")
    faults += record.faults
if faults:
    raise BadInput(faults)
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from annotation.formats.faults import BadFile, BadValue, Fault, Place
from annotation.formats.records import Record, text_lines
from annotation.formats.values import as_fields

TOO_DEEP = "This JSON is nested too deeply, or holds a number too long to read."


def read_json_lines(path: Path, faults: list[Fault]) -> Iterator[Record]:
    """Yield each line's object, and add broken lines to `faults`. Raise BadFile if the file cannot be read."""
    for number, line in enumerate(text_lines(path), 1):
        # Files joined with `cat` carry a byte-order mark at each seam.
        if not (text := line.lstrip("\ufeff").strip()):
            continue
        place = Place(path.name, number)
        if number == 1 and re.match(r"\[\s*(\{|$)", text):
            raise BadFile(place, "This is one JSON list. Save it as JSON Lines, with one object on each line.")
        try:
            fields = as_fields(json.loads(text))
        except BadValue as error:
            faults.append(Fault(place, f"The line {error}."))
        except json.JSONDecodeError as error:
            faults.append(Fault(place, not_json(error)))
        except (ValueError, RecursionError):
            faults.append(Fault(place, TOO_DEEP))
        else:
            yield Record(place, fields)


def not_json(error: json.JSONDecodeError) -> str:
    return f"This is not valid JSON: {error.msg.removesuffix(' at')} at column {error.colno}."


def json_lines(rows: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    for row in rows:
        line = json.dumps(row, ensure_ascii=False, allow_nan=False)
        # Some readers would end the line at these.
        yield line.replace("\x85", r"\u0085").replace("\u2028", r"\u2028").replace("\u2029", r"\u2029") + "\n"
