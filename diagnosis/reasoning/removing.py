"""Deleting builds and evaluations, and what a withdrawn participant gave to them."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction

from annotation.graphs.batching import batched
from annotation.graphs.models import SampleGraph
from annotation.jobs.control import cancel_job
from diagnosis.reasoning.models import Build, Case, Evaluation


@transaction.atomic
def delete_work(work: Build | Evaluation) -> None:
    """A build's graphs stay, and so do the stored replies."""
    job = work.queued_job
    cancel_job(job)
    work.delete()
    job.delete()


def forget_purged_graphs(*, sample_ids: Iterable[int], **kwargs: Any) -> None:
    for batch in batched(sample_ids):
        Case.objects.filter(sample__in=batch, origin=SampleGraph.Origin.SEEDED).update(content=None)
        Case.objects.filter(lender__in=batch, lent_origin=SampleGraph.Origin.SEEDED).update(lent_content=None)
