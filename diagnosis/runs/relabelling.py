"""Labelling a run again, under new SKs or thresholds, without asking its model."""

from collections.abc import Collection
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models import F

from annotation.datasets.models import Dataset
from annotation.jobs.batching import batched
from annotation.jobs.control import start_job
from annotation.jobs.models import Job, Step
from annotation.jobs.scheduling import lock_job
from annotation.jobs.stages import WHOLE_JOB
from diagnosis.method.behaviour import Thresholds
from diagnosis.runs.models import Result, Run
from diagnosis.runs.plan import RELABEL, SUMMARISE
from diagnosis.runs.staleness import discard_withdrawn


@transaction.atomic
def relabel_run(run: Run, *, thresholds: Thresholds | None = None) -> Job:
    """Queue the relabelling of every sample, and return its job."""
    changes = {"label_thresholds": asdict(thresholds)} if thresholds else {}
    _next_round(run, **changes)
    run.results.filter(labelled=True).update(label_outdated=True)
    return _queue(run)


def follow_should_knows(*, dataset: Dataset, version: int, sample_ids: Collection[int], **signal: Any) -> None:
    """Move the dataset's runs on to a new version of its SKs."""
    runs = list(dataset.runs.filter(job__isnull=False).select_for_update(no_key=True).order_by("pk"))
    # Of unseen runs too. All else can wait for a worker.
    discard_withdrawn(Result.objects.all(), sample_ids)
    for run in runs:
        _next_round(run, should_know_version=version)
        labelled = run.results.filter(labelled=True)
        if sum(labelled.filter(sample_id__in=batch).update(label_outdated=True) for batch in batched(sample_ids)):
            _queue(run)


def _next_round(run: Run, **changes: Any) -> None:
    Run.objects.filter(pk=run.pk).update(label_round=F("label_round") + 1, **changes)
    run.refresh_from_db()


def _queue(run: Run) -> Job:
    """A reviewer's many small changes share one job, for as long as no worker has begun it."""
    if run.relabelling_id:
        job = lock_job(run.relabelling_id)
        if job.active and job.steps.filter(stage=RELABEL.name, status=Step.Status.PENDING).exists():
            return job
    run.relabelling = start_job(
        title=f"Relabelling run {run.pk}",
        steps={RELABEL: [WHOLE_JOB], SUMMARISE: [WHOLE_JOB]},
        parameters={"run": run.pk},
        priority=Job.Priority.SHORT,
    )
    run.save(update_fields=["relabelling"])
    return run.relabelling
