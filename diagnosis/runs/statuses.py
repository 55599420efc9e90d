"""Which samples of a run are done, failed or pending."""

from typing import Any

from django.db.models import Case, OuterRef, QuerySet, Subquery, Value, When

from annotation.jobs.models import Step
from diagnosis.runs.models import Result, Run

DONE, FAILED, PENDING = STATUSES = ("done", "failed", "pending")


def visible_runs() -> QuerySet[Run]:
    """All but those that are being staged or deleted."""
    return Run.objects.filter(job__isnull=False).select_related("job", "dataset")


def results_with_status(run: Run) -> QuerySet[Result]:
    return with_status(run.results.all(), run.job_id)


def with_status(items: QuerySet[Any], job_id: int | None) -> QuerySet[Any]:
    """Each has a `status`, and a `failure` that is null unless a step failed."""
    failed = Step.objects.filter(job=job_id, item=OuterRef("pk"), status=Step.Status.FAILED)
    return items.annotate(failure=Subquery(failed.values("reason")[:1])).annotate(
        status=Case(
            When(finished=True, then=Value(DONE)),
            When(failure__isnull=False, then=Value(FAILED)),
            default=Value(PENDING),
        )
    )
