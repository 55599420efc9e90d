"""Deleting runs."""

from django.db import transaction

from annotation.jobs.control import cancel_job
from annotation.jobs.models import Job
from diagnosis.runs.models import Run


@transaction.atomic
def delete_run(run: Run) -> None:
    """Its stored replies stay, for other runs of the same model."""
    jobs = list(Job.objects.filter(pk__in=[pk for pk in (run.job_id, run.relabelling_id) if pk]).order_by("pk"))
    for job in jobs:
        cancel_job(job)
    run.delete()
    Job.objects.filter(pk__in=[job.pk for job in jobs]).delete()
