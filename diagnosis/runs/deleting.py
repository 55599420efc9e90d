"""Deleting runs: out of sight at once, and then row by row."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from annotation.jobs.batching import in_turns
from annotation.jobs.control import cancel_job
from annotation.jobs.models import Job, Step
from diagnosis.runs.models import Result, Run

LONGEST_STAGING = timedelta(days=1)


def delete_run(run: Run) -> None:
    """Its stored replies stay, for other runs of the same model."""
    with transaction.atomic():
        # Locks in the order that workers and changes of the SKs take them: the job, the run, its relabelling.
        cancel_job(run.queued_job)
        Run.objects.filter(pk=run.pk).update(job=None)
        Job.objects.filter(pk__in=list(Run.objects.filter(pk=run.pk).values_list("relabelling", flat=True))).delete()
    remove_unseen(run)
    remove_abandoned_runs()


def remove_abandoned_runs() -> None:
    """Those of a process that died while it was staging or deleting them."""
    for run in Run.objects.filter(job=None, created_at__lt=timezone.now() - LONGEST_STAGING):
        remove_unseen(run)


def remove_unseen(run: Run) -> None:
    # Builds and evaluations have a parameter of this name too.
    jobs = list(Job.objects.filter(parameters__run=run.pk, title__startswith=f"{run}: ").values_list("pk", flat=True))
    for ids in in_turns(run.results.values_list("pk", flat=True), 400):
        with transaction.atomic():
            Step.objects.filter(job__in=jobs, item__in=ids).delete()
            Result.objects.filter(pk__in=ids).only("pk").delete()
    with transaction.atomic():
        Job.objects.filter(pk__in=jobs).delete()
        # Under its lock, no page adds a digest to it.
        if locked := Run.objects.select_for_update().filter(pk=run.pk).first():
            locked.delete()
