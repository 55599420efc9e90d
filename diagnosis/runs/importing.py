"""Analysing replies that were collected elsewhere."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.db import transaction

from annotation.accounts.models import User
from annotation.datasets.locking import lock_dataset
from annotation.datasets.models import Dataset
from annotation.formats.faults import BadFile, BadInput, Fault, Place, shown
from annotation.formats.jsonlines import read_json_lines
from annotation.formats.records import Record
from annotation.formats.values import as_id
from annotation.jobs.batching import in_turns
from annotation.jobs.control import fail_steps
from diagnosis.runs.bundles import open_bundle, read_basis, tie_to_should_knows
from diagnosis.runs.launching import SHORT_RUN_SAMPLES
from diagnosis.runs.models import Result, Run
from diagnosis.runs.options import RunOptions
from diagnosis.runs.plan import ESTIMATE, LABEL
from diagnosis.runs.recordings import Recording, read_recording
from diagnosis.runs.staging import publish_run, stage_job, staged_run
from diagnosis.runs.staleness import discard_withdrawn


def import_run(*, dataset: Dataset, path: Path, options: RunOptions, author: User | None = None) -> Run:
    """Store the replies and queue their analysis. Raise BadInput, with nothing stored, if any line is at fault."""
    options = replace(options, recorded=True).checked()
    recordings = _read(dataset, path)
    # Verdicts in the file show that its experiments covered the SK concepts.
    if not options.labels_only and any(each.audited for each in recordings):
        options = replace(options, audit=True)
    return _store(dataset, options, recordings, author, provenance={})


def import_bundle(*, dataset: Dataset, path: Path, author: User | None = None) -> Run:
    """The same for a run that DiaVLo made on another machine, which keeps its settings and provenance."""
    with open_bundle(path) as bundle:
        recordings = _read(dataset, bundle.results, read_more=read_basis)
    if len(recordings) != bundle.samples:
        raise BadFile(Place(path.name), f"The run has {bundle.samples:,} samples, but {len(recordings):,} are here.")
    if bundle.options.bundled:
        tie_to_should_knows(recordings)
    return _store(dataset, bundle.options, recordings, author, provenance=bundle.provenance)


def _store(
    dataset: Dataset,
    options: RunOptions,
    recordings: Sequence[Recording],
    author: User | None,
    *,
    provenance: Mapping[str, Any],
) -> Run:
    with staged_run(dataset, options, author, **provenance) as run:
        for batch in in_turns(recordings, 100):
            for recording in batch:
                recording.result.run = run
            Result.objects.bulk_create(recording.result for recording in batch)
        # Someone may have withdrawn while the run was away. Later withdrawals find its rows by themselves.
        for batch in in_turns(recordings if options.bundled else (), 500):
            with transaction.atomic():
                lock_dataset(dataset.pk)
                discard_withdrawn(run.results.all(), [each.result.sample_id for each in batch])
        job = stage_job(run, short=len(recordings) <= SHORT_RUN_SAMPLES)
        # A sample that failed after its answer still gets its label.
        for stage, answered in ((LABEL, False), (ESTIMATE, True)):
            failed = [each for each in recordings if each.failure and (each.result.answer is not None) == answered]
            for batch in in_turns(failed, 100):
                fail_steps(job, stage=stage, reasons={each.result.pk: each.failure for each in batch})
        publish_run(run, job)
    return run


def _read(
    dataset: Dataset, path: Path, *, read_more: Callable[[Record, Recording], None] | None = None
) -> list[Recording]:
    samples = {sample.key: sample for sample in dataset.samples.select_related("image")}
    faults: list[Fault] = []
    seen: dict[str, Place] = {}
    recordings = []
    for record in read_json_lines(path, faults):
        key = record.required(as_id, "id", default="")
        if key in seen:
            record.problems.append(f"The id {shown(key)} is on line {seen[key].number} too.")
        elif key in samples:
            seen[key] = record.place
            recordings.append(read_recording(record, samples[key]))
            if read_more:
                read_more(record, recordings[-1])
        elif key:
            record.problems.append(f"The dataset {dataset} has no sample with the id {shown(key)}.")
        faults += record.faults
    if faults or not recordings:
        raise BadInput(faults or [Fault(Place(path.name), "The file holds no replies.")])
    return recordings
