"""From files to the chosen samples, each with its photo found."""

import gc
import hashlib
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from annotation.datasets.images import image_bytes
from annotation.datasets.models import Image
from annotation.formats.benchmarks import ANSWERED_ELSEWHERE, SAMPLE_LAYOUTS, Answers, Description, Reader, Skipped
from annotation.formats.faults import BadValue, Place, shown
from annotation.formats.files import Layout
from annotation.formats.folders import Folder, Located, Name, locate
from annotation.formats.records import Record
from annotation.formats.samples import SampleRecord, settle_kind
from annotation.formats.selection import Selector, make_open
from annotation.transfer.options import Options
from annotation.transfer.reading import DataFile, Inputs

EXPECTED = "Samples need `id`, `image` and `question`; docs/importing.md lists the benchmarks that are recognised."

_DIGEST = re.compile("[0-9a-f]{64}")


class ChosenSamples(NamedTuple):
    records: list[SampleRecord]
    photos: list[Callable[[], bytes]]
    """What reads each photo. A record's `photo` is a position in this list."""


def read_samples(inputs: Inputs, options: Options) -> ChosenSamples:
    collector = _Collector(inputs, options)
    # The cycle collector would walk a benchmark's millions of new objects again and again, and find nothing.
    gc.disable()
    try:
        inputs.read_each(SAMPLE_LAYOUTS, collector.take, expected=EXPECTED)
        records = collector.finish()
    finally:
        gc.enable()
    for record in records:
        settle_kind(record, options.default_kind)
        if options.make_open:
            make_open(record, options.question)
    records = _without_repeats(records, inputs)
    return ChosenSamples(records, _find_photos(records))


class _Collector:
    def __init__(self, inputs: Inputs, options: Options) -> None:
        self.inputs, self.selector = inputs, Selector(options)
        self.unanswered: list[SampleRecord] = []
        self.answers: dict[str, Answers] = {}
        self.embedded = [Folder(inputs.scratch)]

    def take(self, file: DataFile, layout: Layout[Reader], records: Iterator[Record]) -> None:
        reading, waits = self.inputs.reading, layout in ANSWERED_ELSEWHERE
        for item in layout.read(records):
            if isinstance(item, Skipped):
                reading.skipped[item.reason] += 1
            elif isinstance(item, Description):
                reading.description = item.text
            elif isinstance(item, Answers):
                self._hold_answers(item)
            else:
                item.folders = file.photos
                (self.unanswered.append if waits else self._offer)(item)

    def finish(self) -> list[SampleRecord]:
        for sample in self.unanswered:
            if answers := self.answers.get(sample.key):
                sample.category = sample.category or answers.category
            self._offer(sample)
        if self.answers and not any(sample.key in self.answers for sample in self.unanswered):
            raise self.inputs.refusal(
                "The answers belong to none of the questions. Give the file of questions with them."
            )
        try:
            chosen = self.selector.chosen()
        except BadValue as error:
            raise self.inputs.refusal(str(error)) from None
        if not chosen:
            skipped = "".join(f" Skipped {count:,} {why}." for why, count in self.inputs.reading.skipped.items())
            raise self.inputs.refusal(f"There are no samples to import.{skipped}")
        if left_out := self.selector.offered - len(chosen):
            self.inputs.reading.skipped["outside the selection"] = left_out
        self._give_answers(chosen)
        return chosen

    def _give_answers(self, chosen: list[SampleRecord]) -> None:
        waiting = set(map(id, self.unanswered))
        for sample in chosen:
            if id(sample) in waiting and (answers := self.answers.get(sample.key)):
                answers.give(answers.record, sample)
                sample.problems += [f"Its answer ({fault.place}): {fault.message}" for fault in answers.record.faults]

    def _hold_answers(self, answers: Answers) -> None:
        first = self.answers.setdefault(answers.key, answers)
        if not answers.key:
            self.inputs.reading.faults += answers.record.faults
        elif first.record.fields != answers.record.fields:
            first.record.problems.append(f"{answers.record.place} gives another.")

    def _offer(self, sample: SampleRecord) -> None:
        if self.selector.offer(sample) and isinstance(sample.image, bytes):
            # Onto the disk, since a benchmark's photos do not fit in memory.
            name = hashlib.sha256(sample.image).hexdigest()
            (self.inputs.scratch / name).write_bytes(sample.image)
            sample.image, sample.folders = (name,), self.embedded


def _without_repeats(records: list[SampleRecord], inputs: Inputs) -> list[SampleRecord]:
    """Drop exact repeats. Where two different rows share an id, nothing says which is right, so both are faulty."""
    first_with: dict[str, SampleRecord] = {}
    kept, nowhere = [], Place("")
    for record in records:
        first = first_with.setdefault(record.key, record) if record.key else record
        if first is not record:
            if replace(first, place=nowhere) == replace(record, place=nowhere):
                inputs.reading.skipped["repeating an earlier row"] += 1
                continue
            for one, other in ((first, record), (record, first)):
                if not one.problems:
                    one.problems.append(f"The id {shown(one.key)} is also used at {other.place}.")
        kept.append(record)
    return kept


def _find_photos(records: list[SampleRecord]) -> list[Callable[[], bytes]]:
    numbers: dict[Located | str, int] = {}
    for record in records:
        if isinstance(record.image, bytes) or not record.image:
            continue
        stem = Name.of(record.image[0]).stem
        exported, found = bool(_DIGEST.fullmatch(stem)), None
        try:
            name, found = locate(record.image, record.folders)
            record.image_name = record.image_name or ("" if exported else name)
        except BadValue as error:
            # An export names its photos by their digests, so it needs none that this installation has.
            if not exported or not Image.objects.filter(pk=stem).exists():
                record.problems.append(f"The image {error}.")
                continue
        record.photo = numbers.setdefault(found or stem, len(numbers))
    return [partial(image_bytes, each) if isinstance(each, str) else each.read for each in numbers]
