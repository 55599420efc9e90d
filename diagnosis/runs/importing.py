"""Analysing replies that were collected elsewhere."""

from dataclasses import replace
from pathlib import Path

from django.db import transaction

from annotation.accounts.models import User
from annotation.datasets.models import Dataset
from annotation.formats.faults import BadInput, Fault, Place, shown
from annotation.formats.jsonlines import read_json_lines
from annotation.formats.values import as_id
from annotation.graphs.batching import batched
from annotation.jobs.control import fail_steps
from diagnosis.runs.launching import SHORT_RUN_SAMPLES, lock_datasets, queue_run, stage_run
from diagnosis.runs.models import Result, Run
from diagnosis.runs.options import RunOptions
from diagnosis.runs.plan import LABEL
from diagnosis.runs.recordings import Recording, read_recording


def import_run(*, dataset: Dataset, path: Path, options: RunOptions, author: User | None = None) -> Run:
    """Store the replies and queue their analysis. Raise BadInput, with nothing stored, if any line is at fault."""
    options = replace(options, recorded=True).checked()
    recordings = _read(dataset, path)
    # Verdicts in the file show that its experiments covered the SK concepts.
    options = replace(options, audit=options.audit or any(each.audited for each in recordings))
    run = stage_run(dataset, options, author)
    try:
        for batch in batched(recordings, 100):
            for recording in batch:
                recording.result.run = run
            Result.objects.bulk_create(recording.result for recording in batch)
        with transaction.atomic():
            lock_datasets([dataset])
            job = queue_run(run, short=len(recordings) <= SHORT_RUN_SAMPLES)
            fail_steps(job, stage=LABEL, reasons={each.result.pk: each.failure for each in recordings if each.failure})
    except BaseException:
        Run.objects.filter(pk=run.pk, job__isnull=True).delete()
        raise
    return run


def _read(dataset: Dataset, path: Path) -> list[Recording]:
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
        elif key:
            record.problems.append(f"The dataset {dataset} has no sample with the id {shown(key)}.")
        faults += record.faults
    if faults or not recordings:
        raise BadInput(faults or [Fault(Place(path.name), "The file holds no replies.")])
    return recordings
