"""Deleting builds and evaluations, and what a withdrawn participant gave to them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.db.models import Q

from annotation.graphs.models import SampleGraph
from annotation.jobs.batching import batched
from annotation.jobs.claims import Claim
from annotation.jobs.control import cancel_job
from diagnosis.inference.models import StoredReply
from diagnosis.reasoning.models import Build, Case, Evaluation, Reasoning

_SEEDED = SampleGraph.Origin.SEEDED


@transaction.atomic
def delete_work(work: Build | Evaluation) -> None:
    """A build's graphs stay. So do the stored replies, but for those that a withdrawal could no longer find."""
    job = work.queued_job
    # First, so that no worker adds a reasoning meanwhile.
    cancel_job(job)
    if isinstance(work, Evaluation):
        seeded = Reasoning.objects.filter(Q(case__origin=_SEEDED) | Q(case__lent_origin=_SEEDED), case__evaluation=work)
        for keys in batched(seeded.values_list("reply_key", flat=True)):
            StoredReply.objects.filter(key__in=keys).delete()
    work.delete()
    job.delete()


def forget_purged_graphs(*, sample_ids: Iterable[int], **kwargs: Any) -> None:
    for batch in batched(sample_ids):
        own = Case.objects.filter(sample__in=batch, origin=_SEEDED)
        lent = Case.objects.filter(lender__in=batch, lent_origin=_SEEDED)
        own.update(content=None)
        lent.update(lent_content=None)
        _forget_words([*own.values_list("pk", flat=True), *lent.values_list("pk", flat=True)])


@contextmanager
def finishing_case(claim: Claim, case: Case) -> Iterator[None]:
    """As `claim.finishing`, for a step that began before a withdrawal and would write back what that took out."""
    with claim.finishing(case.pk):
        Case.objects.select_for_update(no_key=True).only("pk").get(pk=case.pk)
        yield
        _forget_words([case.pk])


def forget_stray_replies(keys: Mapping[tuple[Case, str], str]) -> None:
    """A withdrawal finds stored replies through their reasonings. Delete those that it might need and cannot find."""
    seeded = {(case.pk, name): key for (case, name), key in keys.items() if case.origin_shown(name) == _SEEDED}
    kept = Reasoning.objects.filter(case__in={pk for pk, _ in seeded}).values_list("case", "setting")
    StoredReply.objects.filter(key__in=[seeded[each] for each in seeded.keys() - set(kept)]).delete()


def _forget_words(case_ids: Iterable[int]) -> None:
    """A model may have repeated an emptied graph in its prompt, so that reasoning's words go too. The scores stay."""
    own = Q(setting=Reasoning.Setting.GRAPH, case__content__isnull=True)
    lent = Q(setting=Reasoning.Setting.CONTROL, case__lent_content__isnull=True)
    for batch in batched(case_ids):
        if prompted := dict(Reasoning.objects.filter(own | lent, case__in=batch).values_list("pk", "reply_key")):
            StoredReply.objects.filter(key__in=prompted.values()).delete()
            Reasoning.objects.filter(pk__in=prompted).update(text="", triplets=[])
