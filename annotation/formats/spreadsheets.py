"""CSV, TSV and Excel.

A text cell that starts like a formula is written with an apostrophe before it, and read back without.
"""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from annotation.formats.faults import BadFile, Fault, Place
from annotation.formats.records import MAX_LINE_LENGTH, Record, text_lines
from annotation.formats.values import field_name, is_blank

DELIMITERS = ",\t;|"
MAX_ROWS_ABOVE_HEADER = 20

HeaderTest = Callable[[Collection[str]], bool]

# Text that already has apostrophes there gets one more, so that reading can always drop exactly one.
_LIKE_A_FORMULA = re.compile(r"'*(\s*[=+\-@＝＋－＠]|[\t\r\n])")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")

csv.field_size_limit(MAX_LINE_LENGTH)


def csv_lines(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """Yield a CSV file, with the byte-order mark that tells Excel it is UTF-8. Lists and objects become JSON."""
    buffer = io.StringIO("\ufeff", newline="")
    buffer.seek(1)
    writer = csv.writer(buffer, quoting=csv.QUOTE_NONNUMERIC)
    for cells in chain([columns], ([row.get(column) for column in columns] for row in rows)):
        writer.writerow(map(_written, cells))
        yield buffer.getvalue()
        buffer.seek(0)
        buffer.truncate()


def read_csv(path: Path, faults: list[Fault], is_header: HeaderTest = lambda names: len(names) > 1) -> Iterator[Record]:
    """Yield the rows under the first line that, split at some delimiter, passes `is_header`."""
    lines = text_lines(path)
    seen: list[list[str]] = []
    for number, line in enumerate(islice(lines, MAX_ROWS_ABOVE_HEADER + 1), 1):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if is_header(_names(cells)):
                rows = _csv_rows(lines, delimiter, Place(path.name, number), faults)
                yield from _records(cells, Place(path.name, number), rows, faults)
                return
            seen.append(cells)
    raise NoHeader(path, seen[: len(DELIMITERS)])


def read_excel(path: Path, faults: list[Fault], is_header: HeaderTest) -> Iterator[Record]:
    """Yield the rows of every visible sheet that has a header. Formulas give their saved values."""
    import openpyxl

    seen, found = [], False
    with path.open("rb") as file:
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            for sheet in sheets:
                sheet.reset_dimensions()  # Some writers state them wrongly.
                name = path.name if len(sheets) == 1 else f"{path.name}, sheet {sheet.title}"
                rows = ((Place(name, n, "row"), cells) for n, cells in enumerate(sheet.values, 1))
                for place, cells in islice(rows, MAX_ROWS_ABOVE_HEADER + 1):
                    seen.append(cells)
                    if is_header(_names(cells)):
                        found = True
                        yield from _records(cells, place, rows, faults)
                        break
        except BadFile:
            raise
        except Exception as error:  # openpyxl lets its zip and XML parsers' errors through.
            raise BadFile(Place(path.name), f"This is not a readable Excel workbook ({error}).") from error
    if not found:
        raise NoHeader(path, seen[:1])


class NoHeader(BadFile):
    def __init__(self, path: Path, first_rows: Iterable[Sequence[Any]]) -> None:
        self.names = max((_names(cells) for cells in first_rows), key=len, default=[])
        super().__init__(Place(path.name), "No row names the columns.")


def _csv_rows(
    lines: Iterator[str], delimiter: str, header: Place, faults: list[Fault]
) -> Iterator[tuple[Place, Sequence[Any]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        place = header._replace(number=header.number + reader.line_num + 1)
        try:
            yield place, next(reader)
        except StopIteration:
            return
        except csv.Error:
            message = 'A quotation mark is out of place or never closed. Within a quoted cell, write it twice ("").'
            if header.number + reader.line_num > place.number:
                raise BadFile(place, message) from None  # It has swallowed other rows.
            faults.append(Fault(place, message))


def _records(
    header: Sequence[Any], at: Place, rows: Iterable[tuple[Place, Sequence[Any]]], faults: list[Fault]
) -> Iterator[Record]:
    names = ["" if is_blank(cell) else field_name(_read(cell)) for cell in header]
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise BadFile(at, f"More than one column is named `{repeated[0]}`.")
    for place, cells in rows:
        if all(map(is_blank, cells)) or list(cells) == list(header):
            continue
        if at.unit == "line" and not all(map(is_blank, cells[len(names) :])):
            message = (
                f"The row has {len(cells)} cells under {len(names)} headings. Quote cells that hold the delimiter."
            )
            faults.append(Fault(place, message))
        else:
            yield Record(place, dict.fromkeys(filter(None, names)) | _named(names, cells))


def _named(names: Sequence[str], cells: Sequence[Any]) -> dict[str, Any]:
    return {name: _read(cell) for name, cell in zip(names, cells, strict=False) if name}


def _names(cells: Sequence[Any]) -> list[str]:
    return [field_name(str(cell)[:100]) for cell in cells if not is_blank(cell)]


def _written(value: object) -> object:
    if value is None or isinstance(value, int | float):
        return value
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, list | tuple | dict) else str(value)
    return f"'{text}" if _LIKE_A_FORMULA.match(text) and not _NEGATIVE_NUMBER.fullmatch(text) else text


def _read(cell: Any) -> Any:
    return cell[1:] if isinstance(cell, str) and cell.startswith("'") and _LIKE_A_FORMULA.match(cell) else cell
