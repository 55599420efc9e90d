"""Making a run where nobody sees it, and then publishing it at once. A run is unseen for as long as it has no job."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from django.db import transaction

from annotation.accounts.models import User
from annotation.datasets.locking import lock_dataset
from annotation.datasets.models import Dataset
from annotation.graphs.versions import current_version
from annotation.jobs.batching import in_turns
from annotation.jobs.control import add_steps, resume_job, start_job
from annotation.jobs.models import Job
from annotation.jobs.stages import WHOLE_JOB
from diagnosis.runs.deleting import remove_abandoned_runs, remove_unseen
from diagnosis.runs.environment import library_versions
from diagnosis.runs.models import Run
from diagnosis.runs.options import RunOptions
from diagnosis.runs.plan import stages_of


def stage_run(dataset: Dataset, options: RunOptions, author: User | None, **fields: Any) -> Run:
    return Run.objects.create(
        dataset=dataset,
        model=options.model,
        launched_with=options.to_json(),
        author=author,
        should_know_version=0,
        label_thresholds=asdict(options.thresholds),
        **{"precision": options.precision, "environment": {"libraries": library_versions()}, **fields},
    )


@contextmanager
def staged_run(dataset: Dataset, options: RunOptions, author: User | None, **fields: Any) -> Iterator[Run]:
    """Unless the block publishes the run, nothing of it stays."""
    remove_abandoned_runs()
    run = stage_run(dataset, options, author, **fields)
    try:
        yield run
    finally:
        if Run.objects.filter(pk=run.pk, job=None).exists():
            remove_unseen(run)


def stage_job(run: Run, *, short: bool) -> Job:
    """Make the steps for the run's results, in a job that no worker takes up before `publish_run`."""
    stages = stages_of(run.options)
    # A job without steps ends at once.
    job = start_job(
        title=f"{run}: {run.model} on {run.dataset}",
        steps=dict.fromkeys(stages, ()),
        parameters={"run": run.pk},
        priority=Job.Priority.SHORT if short else Job.Priority.LONG,
    )
    for stage in stages:
        if stage.essential:
            add_steps(job, stage, [WHOLE_JOB])
    for ids in in_turns(run.results.values_list("pk", flat=True), 1000):
        with transaction.atomic():
            for stage in stages:
                if not stage.essential:
                    add_steps(job, stage, run.results.filter(pk__range=(ids[0], ids[-1])))
    return job


@transaction.atomic
def publish_run(run: Run, job: Job) -> Job:
    """From here on the run follows the SKs, starting at their present version."""
    lock_dataset(run.dataset_id)
    run.job, run.should_know_version = job, current_version(run.dataset)
    run.save(update_fields=["job", "should_know_version"])
    resume_job(job)
    return job
