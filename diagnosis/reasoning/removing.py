"""Deleting builds and evaluations, and what a withdrawn participant gave to them."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction

from annotation.graphs.batching import batched
from annotation.graphs.models import SampleGraph
from annotation.jobs.control import cancel_job
from diagnosis.reasoning.models import Build, Case, Evaluation, Reasoning


@transaction.atomic
def delete_work(work: Build | Evaluation) -> None:
    """A build's graphs stay, and so do the stored replies."""
    job = work.queued_job
    cancel_job(job)
    work.delete()
    job.delete()


def forget_purged_graphs(*, sample_ids: Iterable[int], **kwargs: Any) -> None:
    """A model may have repeated the graph in its prompt, so that reasoning's words go too. The scores stay."""
    for batch in batched(sample_ids):
        own = Case.objects.filter(sample__in=batch, origin=SampleGraph.Origin.SEEDED)
        lent = Case.objects.filter(lender__in=batch, lent_origin=SampleGraph.Origin.SEEDED)
        own.update(content=None)
        lent.update(lent_content=None)
        Reasoning.objects.filter(case__in=own, setting=Reasoning.Setting.GRAPH).update(text="", triplets=[])
        Reasoning.objects.filter(case__in=lent, setting=Reasoning.Setting.CONTROL).update(text="", triplets=[])
