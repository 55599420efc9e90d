"""Deleting builds and evaluations, and what a withdrawn participant gave to them."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from annotation.graphs.batching import batched
from annotation.graphs.models import SampleGraph
from annotation.jobs.control import cancel_job
from diagnosis.inference.models import StoredReply
from diagnosis.reasoning.models import Build, Case, Evaluation, Reasoning


@transaction.atomic
def delete_work(work: Build | Evaluation) -> None:
    """A build's graphs stay. So do the stored replies, but for those that a withdrawal could no longer find."""
    job = work.queued_job
    if isinstance(work, Evaluation):
        seeded = Q(case__origin=SampleGraph.Origin.SEEDED) | Q(case__lent_origin=SampleGraph.Origin.SEEDED)
        _delete_replies(Reasoning.objects.filter(seeded, case__in=work.items.all()))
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
        for cases, setting in ((own, Reasoning.Setting.GRAPH), (lent, Reasoning.Setting.CONTROL)):
            prompted = Reasoning.objects.filter(case__in=cases, setting=setting)
            _delete_replies(prompted)
            prompted.update(text="", triplets=[])


def _delete_replies(reasonings: QuerySet[Reasoning]) -> None:
    StoredReply.objects.filter(key__in=reasonings.values("reply_key")).delete()
