"""Which samples of a run are done, failed or pending."""

from typing import Any

from django.db.models import Case, OuterRef, Q, QuerySet, Subquery, Value, When

from annotation.jobs.models import Job, Step
from annotation.jobs.stages import WHOLE_JOB
from diagnosis.runs.models import Result, Run

DONE, FAILED, PENDING = STATUSES = ("done", "failed", "pending")


def visible_runs() -> QuerySet[Run]:
    """All but those that are being staged or deleted."""
    return Run.objects.filter(job__isnull=False).select_related("job", "dataset")


def results_with_status(run: Run) -> QuerySet[Result]:
    return with_status(run.results.all(), run.queued_job)


def with_status(items: QuerySet[Any], job: Job) -> QuerySet[Any]:
    """Each has a `status`, and a `failure` that is null unless a step failed."""
    failed = failed_steps(job)
    # One pass finds the failed items, and only they are looked up, in whatever way PostgreSQL plans it for a new job.
    has_failed = Q(pk__in=failed.values("item"))
    return items.annotate(
        failure=Case(When(has_failed, then=Subquery(failed.filter(item=OuterRef("pk")).values("reason")[:1]))),
        status=Case(
            When(finished=True, then=Value(DONE)), When(has_failed, then=Value(FAILED)), default=Value(PENDING)
        ),
    )


def failed_steps(job: Job) -> QuerySet[Step]:
    """Those of samples. Naming the stages lets the index lead straight to them."""
    stages = [stage.name for stage in job.stages]
    return job.steps.filter(stage__in=stages, status=Step.Status.FAILED).exclude(item=WHOLE_JOB)
