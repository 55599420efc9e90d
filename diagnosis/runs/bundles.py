"""A run in one zip, to carry from the machine that made it to another with the same dataset.

`run.jsonl` says what made the run. `results.jsonl` has the usual rows, each with the `basis` that it rests on.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

from annotation.datasets.models import Sample
from annotation.formats.archives import Archive, zip_chunks
from annotation.formats.faults import BadFile, BadInput, BadValue, Fault, Place, shown
from annotation.formats.jsonlines import json_lines, read_json_lines
from annotation.formats.records import Record
from annotation.formats.values import as_fields, as_flag, as_index, as_number, as_text, as_texts
from annotation.graphs.models import ShouldKnow
from annotation.jobs.batching import batched
from annotation.transfer.workspaces import scratch_folder
from diagnosis.inference.keys import digest_of
from diagnosis.inference.prompts import Prompts
from diagnosis.method.behaviour import Thresholds
from diagnosis.runs.exporting import exported_results, result_rows
from diagnosis.runs.models import Run
from diagnosis.runs.options import RunOptions
from diagnosis.runs.recordings import Recording

FORMAT = "diavlo-run-1"
ORIGIN, RESULTS = "run.jsonl", "results.jsonl"
NO_SUCH_SHOULD_KNOW = 0

Value = TypeVar("Value")


@dataclass
class Bundle:
    options: RunOptions
    provenance: dict[str, Any]
    """Fields of the Run."""
    results: Path
    samples: int


def bundle_chunks(run: Run) -> Iterator[bytes]:
    origin = {
        "format": FORMAT,
        "samples": run.results.count(),
        **replace(run.options, thresholds=run.thresholds).to_json(),
        "foreign": run.options.foreign,
        "loaded_in": run.precision,
        "revision": run.revision,
        "helpers": run.helpers,
        **run.environment,
    }
    members = {ORIGIN: json_lines([origin]), RESULTS: json_lines(_rows(run))}
    return zip_chunks((name, map(str.encode, lines)) for name, lines in members.items())


def _rows(run: Run) -> Iterator[dict[str, Any]]:
    results: Any
    for results in batched(exported_results(run).iterator(chunk_size=200), 200):
        marks = {row.pk: _mark(row) for row in ShouldKnow.objects.filter(sample__in=[r.sample_id for r in results])}
        for result, row in zip(results, result_rows(run, results), strict=True):
            basis = {
                "asked": _asked(result.sample),
                "should_know": [marks.get(pk, "withdrawn") for pk in result.located_against],
                "effects_reason": result.effects_reason,
                "failure": result.failure,
            }
            yield {**row, "basis": basis}


def _mark(row: ShouldKnow) -> str:
    """Names an SK on any machine."""
    return digest_of(str(row.triplet), [float(corner) for corner in (*row.subject_box, *row.object_box)])


def _asked(sample: Sample) -> str:
    return digest_of(sample.image_id, sample.question, sample.kind, sample.choices)


@contextmanager
def open_bundle(path: Path) -> Iterator[Bundle]:
    """Raise BadInput unless this is a run's bundle."""
    with closing(Archive(path)) as archive, scratch_folder() as scratch:
        files = {file.name: file for file in archive.unpack_data_files(scratch)}
        faults: list[Fault] = []
        origin = next(read_json_lines(files[ORIGIN], faults), None) if files.keys() >= {ORIGIN, RESULTS} else None
        if origin is None or origin.fields.get("format") != FORMAT:
            raise BadFile(Place(path.name), "This is not a run's bundle, as this DiaVLo writes them with --bundle.")
        bundle = Bundle(
            _options(origin), _provenance(origin), files[RESULTS], origin.required(as_index, "samples", default=0)
        )
        if origin.problems:
            raise BadInput(origin.faults)
        yield bundle


def _options(origin: Record) -> RunOptions:
    readers: dict[str, Callable[[Any], Any]] = {
        **dict.fromkeys(("model", "endpoint", "precision", "profile", "protocol"), as_text),
        **dict.fromkeys(("remote_code", "labels_only", "audit"), as_flag),
        **dict.fromkeys(("image_size", "limit", "seed"), as_index),
        "used_effect": as_number,
        "thresholds": lambda value: _built(Thresholds, _each(as_number, value)),
        "prompts": lambda value: _built(Prompts, _each(as_text, value)),
    }
    options = RunOptions("", recorded=True, bundled=not origin.optional(as_flag, "foreign", default=False))
    given = {name: origin.optional(read, name, default=getattr(options, name)) for name, read in readers.items()}
    options = replace(options, **given)
    try:
        return options.checked()
    except ValueError as error:
        origin.problems.append(str(error))
        return options


def _provenance(origin: Record) -> dict[str, Any]:
    environment = {
        "device": origin.optional(as_text, "device", default=None),
        "probabilities": origin.optional(as_flag, "probabilities", default=None),
        "constrained_decoding": origin.optional(as_flag, "constrained_decoding", default=None),
        "libraries": origin.optional(lambda value: _each(as_text, value), "libraries", default={}),
    }
    return {
        "precision": origin.optional(lambda value: as_text(value, 16), "loaded_in", default=""),
        "revision": origin.optional(lambda value: as_text(value, 100), "revision", default=""),
        "helpers": origin.optional(
            lambda value: _each(lambda each: _each(as_text, each), value), "helpers", default={}
        ),
        "environment": {name: value for name, value in environment.items() if value is not None},
    }


def _each(read: Callable[[Any], Value], value: Any) -> dict[str, Value]:
    as_fields(value)
    return {as_text(name): read(each) for name, each in value.items()}


def _built(kind: Callable[..., Value], fields: Mapping[str, Any]) -> Value:
    try:
        return kind(**fields)
    except (TypeError, ValueError) as error:
        raise BadValue(f"cannot be used ({shown(str(error))})") from None


def read_basis(record: Record, recording: Recording) -> None:
    """Take up what a bundle adds to a row. Faults are noted on the record."""
    basis = Record(record.place, record.required(as_fields, "basis", default={}), record.problems)
    result = recording.result
    if basis.fields and basis.fields.get("asked") != _asked(result.sample):
        record.problems.append(f"The sample {shown(result.sample.key)} has another photo or question here.")
    result.effects_reason = basis.optional(as_text, "effects_reason", default="")
    recording.failure = basis.optional(as_text, "failure", default=recording.failure)
    recording.should_know_marks = basis.optional(as_texts, "should_know", default=[])


def tie_to_should_knows(recordings: Sequence[Recording]) -> None:
    """Give each experiment the ids of the SKs that it used, so that a withdrawal reaches it."""
    for batch in batched(recordings):
        rows = ShouldKnow.objects.filter(sample__in=[each.result.sample for each in batch], staging=None)
        ids = {(row.sample_id, _mark(row)): row.pk for row in rows}
        for recording in batch:
            result, marks = recording.result, recording.should_know_marks
            result.located_against = [ids.get((result.sample_id, mark), NO_SUCH_SHOULD_KNOW) for mark in marks]
            result.experiment_round = 1
