"""Reading records from any kind of file, and telling from their fields whose layout it is."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Generic, TypeVar

from annotation.formats.archives import Archive
from annotation.formats.documents import read_json
from annotation.formats.faults import BadFile, Fault, Place
from annotation.formats.jsonlines import read_json_lines
from annotation.formats.records import Record, unreadable
from annotation.formats.spreadsheets import HeaderTest, NoHeader, read_csv, read_excel
from annotation.formats.values import as_fields

PARQUET_ROWS_PER_BATCH = 64

_REFUSED = {
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): (
        "This is a pickle, which can run code when it is loaded. Turn it into JSON first: see docs/importing.md."
    ),
    (b"\xd0\xcf\x11\xe0",): "This is an old or password-protected Excel file. Save it as a plain .xlsx.",
    (b"\x1f\x8b",): "This file is compressed with gzip. Unpack it first.",
    (b"version https://git-lfs",): "This is a Git LFS pointer, not the data. Fetch that with `git lfs pull`.",
}

Reader = TypeVar("Reader")


@dataclass(frozen=True)
class Layout(Generic[Reader]):
    name: str
    marks: str
    """The fields that tell it apart: "a b|c -d" has a, has b or c, and lacks d."""
    read: Reader

    def fits(self, names: Collection[str]) -> bool:
        return all(
            any(name in names for name in mark.lstrip("-").split("|")) != mark.startswith("-")
            for mark in self.marks.split()
        )


class UnknownLayout(BadFile):
    pass


def open_records(
    path: Path, layouts: Sequence[Layout[Reader]], faults: list[Fault], *, expected: str
) -> tuple[Layout[Reader], Iterator[Record]]:
    """Return the first layout that fits the file, and its records. `expected` tells users what would fit."""

    def fitting(names: Collection[str]) -> Layout[Reader] | None:
        return next((layout for layout in layouts if layout.fits(names)), None)

    records, leading = read_records(path, faults, lambda names: fitting(names) is not None), []
    try:
        # The first few lines may be the faulty ones.
        for record in records:
            leading.append(record)
            if layout := fitting(record.fields):
                return layout, chain(leading, records)
            if len(leading) > 20:
                break
        names = list(leading[0].fields) if leading else []
    except NoHeader as error:
        names = error.names
    if not names:
        raise UnknownLayout(Place(path.name), "The file holds no records.")
    found = ", ".join(name[:40] for name in names[:15])
    raise UnknownLayout(Place(path.name), f"No known layout has these fields: {found}. {expected}")


def read_records(path: Path, faults: list[Fault], is_header: HeaderTest) -> Iterator[Record]:
    try:
        with path.open("rb") as file:
            start = file.read(4096)
    except OSError as error:
        raise unreadable(path, error) from None
    for beginnings, message in _REFUSED.items():
        if start.startswith(beginnings):
            raise BadFile(Place(path.name), message)
    opening, suffix = start.removeprefix(b"\xef\xbb\xbf").lstrip()[:1], path.suffix.lower()
    if start.startswith(b"PAR1"):
        return _read_parquet(path)
    if start.startswith(b"PK\x03\x04"):
        Archive(path).close()  # A workbook is a zip, and has the same limits.
        return read_excel(path, faults, is_header)
    read: Callable[[Path, list[Fault]], Iterator[Record]]
    if suffix in (".jsonl", ".ndjson"):
        read = read_json if opening == b"[" else read_json_lines
    elif suffix == ".json" or (opening in (b"{", b"[") and suffix not in (".csv", ".tsv")):
        read = read_json
    else:
        return read_csv(path, faults, is_header)
    return read(path, faults)


def _read_parquet(path: Path) -> Iterator[Record]:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            rows = chain.from_iterable(batch.to_pylist() for batch in file.iter_batches(PARQUET_ROWS_PER_BATCH))
            for number, row in enumerate(rows, 1):
                yield Record(Place(path.name, number, "row"), as_fields(row))
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise BadFile(Place(path.name), f"This is not a readable Parquet file ({error}).") from error
