"""What the pages of builds and evaluations share."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from annotation.jobs.progress import job_progress
from diagnosis.reasoning.models import Build, Evaluation
from diagnosis.reports.methods import settings_exhibit
from diagnosis.runs.models import AnyRun

SAMPLES_PER_PAGE = 25


def work_or_404(kind: type[AnyRun], pk: int) -> AnyRun:
    return get_object_or_404(kind._default_manager.select_related("job", "dataset"), pk=pk)


def work_context(work: Build | Evaluation, summary: Mapping[str, Any]) -> dict[str, Any]:
    provenance, job = dict(summary["provenance"]), work.queued_job
    return {
        "work": work,
        "job": job,
        "progress": job.active and job_progress(job),
        "summary": summary,
        "prompts": provenance.pop("prompts"),
        "settings": settings_exhibit(provenance),
        "steer_url": f"reasoning:steer_{work.noun}",
        "file_url": f"reasoning:{work.noun}_file",
    }


def samples_context(request: HttpRequest, items: QuerySet[Any], filters: Sequence[tuple[str, str]]) -> dict[str, Any]:
    """`filters` pairs each parameter of the address with the field that must equal it."""
    chosen = {field: value for name, field in filters if (value := request.GET.get(name, "").replace("\x00", ""))}
    # By ids, or the database would assemble every wide row that it skips.
    ids = items.filter(**chosen).prefetch_related(None).values_list("pk", flat=True)
    page = Paginator(ids, SAMPLES_PER_PAGE).get_page(request.GET.get("page"))
    page.object_list = items.filter(pk__in=list(page))
    return {"page": page, "chosen": list(chosen.values())}


def neighbours(items: Any, pk: int) -> dict[str, Any]:
    return {"previous": items.filter(pk__lt=pk).last(), "next": items.filter(pk__gt=pk).first()}
