"""Opening an import's files, whatever they hold."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeVar

from annotation.formats.archives import Archive, is_archive
from annotation.formats.faults import BadFile, BadInput, Fault, Place
from annotation.formats.files import Layout, UnknownLayout, open_records
from annotation.formats.folders import Folder
from annotation.formats.records import Record
from annotation.transfer.options import Sources
from annotation.transfer.workspaces import scratch_folder

RECORDS_PER_TICK = 500

Reader = TypeVar("Reader")
Tick = Callable[[int], object]
"""Told now and then how many more records were read. It may raise, to stop the reading."""


class DataFile(NamedTuple):
    path: Path
    photos: list[Folder]
    packed: bool


@dataclass
class Reading:
    """What the files held, beside the records that are taken from them."""

    layouts: list[tuple[str, str]] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    faults: list[Fault] = field(default_factory=list)
    description: str = ""


class Inputs:
    def __init__(self, sources: Sources, stack: ExitStack, tick: Tick) -> None:
        self.reading, self._tick = Reading(), tick
        self.scratch = stack.enter_context(scratch_folder())
        self._fatal: list[Fault] = []
        self.files: list[DataFile] = []
        archives = {
            path: stack.enter_context(closing(Archive(path)))
            for path in dict.fromkeys(sources.files + sources.images)
            if is_archive(path)
        }
        for path in sources.images:
            if path not in archives and not path.is_dir():
                raise BadFile(Place(str(path)), "There is no such folder of images.")
        given = [archives.get(path) or Folder(path, confined=sources.uploaded) for path in sources.images]
        packed = [archives[path] for path in sources.files if path in archives]
        for path in dict.fromkeys(sources.files):
            if archive := archives.get(path):
                photos = [*given, archive, *(other for other in packed if other is not archive)]
                self.files += [DataFile(each, photos, True) for each in archive.unpack_data_files(self.scratch)]
            else:
                beside = [] if given else [Folder(path.parent, confined=sources.uploaded)]
                self.files.append(DataFile(path, [*given, *packed, *beside], False))
        self._first = Place(sources.files[0].name)

    def read_each(
        self,
        layouts: Sequence[Layout[Reader]],
        take: Callable[[DataFile, Layout[Reader], Iterator[Record]], None],
        *,
        expected: str,
    ) -> None:
        """Give each file to `take`. If any cannot be read to its end, raise BadInput once all were tried."""
        passed_over: list[Fault] = []
        for file in self.files:
            try:
                layout, records = open_records(file.path, layouts, self.reading.faults, expected=expected)
                self.reading.layouts.append((file.path.name, layout.name))
                take(file, layout, self._ticking(records))
            except BadFile as error:
                # An archive may well hold other tables, such as licences.
                (passed_over if file.packed and isinstance(error, UnknownLayout) else self._fatal).extend(error.faults)
        if not self.reading.layouts and not self._fatal:
            self._fatal = passed_over or [Fault(self._first, "The archive holds no table or JSON file.")]
        if self._fatal:
            raise BadInput(self._fatal + self.reading.faults)
        self.reading.layouts += [(fault.place.file, "not in a known layout, so left out") for fault in passed_over]

    def refusal(self, message: str) -> BadInput:
        return BadInput([Fault(self._first, message), *self.reading.faults])

    def _ticking(self, records: Iterator[Record]) -> Iterator[Record]:
        count = 0
        for count, record in enumerate(records, 1):
            if count % RECORDS_PER_TICK == 0:
                self._tick(RECORDS_PER_TICK)
            yield record
        self._tick(count % RECORDS_PER_TICK)


@contextmanager
def open_inputs(sources: Sources, tick: Tick) -> Iterator[Inputs]:
    with ExitStack() as stack:
        yield Inputs(sources, stack, tick)
