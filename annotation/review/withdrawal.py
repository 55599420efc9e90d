"""Deleting a participant, and all that rests on them."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import F, Q

from annotation.datasets.locking import lock_dataset
from annotation.datasets.models import Dataset
from annotation.graphs.models import ShouldKnow
from annotation.graphs.versions import purge_should_knows
from annotation.review.cases import load_cases
from annotation.review.graphs.purging import purge_seeds
from annotation.review.mending import samples_with_label
from annotation.review.models import Decision, Provenance
from annotation.studies.changes import as_triplet
from annotation.studies.leasing import recount_places
from annotation.studies.matching import labels_of
from annotation.studies.models import Assignment, Judgement, Participant, Study, Task


@transaction.atomic
def withdraw(participant: Participant) -> None:
    """Delete their identifier, drafts and work, and purge these from history, versions, gold tasks and causal graphs.

    Their samples reopen. A SHOULD-KNOW that others' work still yields, exactly as it is, stays.
    """
    dataset = participant.study.dataset
    lock_dataset(dataset.pk)
    work = dict(participant.assignments.values_list("task", "task__sample"))
    judgements = list(Judgement.objects.filter(assignment__participant=participant).select_related("candidate"))
    gone, sample_ids = {each.pk for each in judgements}, set(work.values())
    deleted, _ = Participant.objects.filter(pk=participant.pk).delete()
    if not deleted or participant.is_preview:
        return
    Study.objects.filter(pk=participant.study_id).update(withdrawals=F("withdrawals") + 1)
    _purge_decisions(dataset, sample_ids, gone)
    recount_places(dataset=dataset, task_ids=list(work))
    _purge_versions(dataset, sample_ids, gone)
    _purge_mendings(dataset, {label for each in judgements for label in _own_labels(each)})


def _own_labels(judgement: Judgement) -> set[str]:
    shown = labels_of(judgement.candidate.triplet) if judgement.candidate else ()
    return set(labels_of(judgement.triplet)).difference(shown)


def _purge_decisions(dataset: Dataset, sample_ids: Collection[int], gone: set[int]) -> None:
    """A decision that still holds is reworded from the remaining work. The others go."""
    for case in load_cases(dataset.pk, sample_ids):
        holding = {entry.decision.pk: entry for entry in case.entries if entry.decision}
        for decision in case.decisions:
            if gone.isdisjoint(decision.judgement_ids):
                continue
            row = Decision.objects.filter(pk=decision.pk)
            if entry := holding.get(decision.pk):
                row.update(judgement_ids=sorted(set(decision.judgement_ids) - gone), **entry.triplet._asdict())
            else:
                row.delete()


def _purge_versions(dataset: Dataset, sample_ids: Collection[int], gone: set[int]) -> None:
    purged = {}
    for provenance in Provenance.objects.filter(should_know__sample__in=sample_ids).select_related("should_know"):
        if gone.isdisjoint(provenance.judgement_ids):
            continue
        if provenance.should_know.removed_in is None:
            provenance.judgement_ids = sorted(set(provenance.judgement_ids) - gone)
            provenance.save()
        else:
            purged[provenance.pk] = provenance.should_know.sample_id
    purge_seeds(sample_ids=set(purged.values()), should_know_ids=purged.keys())
    rows = ShouldKnow.objects.filter(Q(pk__in=purged) | Q(seed_id__in=purged), sample__in=sample_ids)
    _purge_gold(list(rows))
    purge_should_knows(dataset=dataset, rows=rows, note="A participant withdrew")


def _purge_gold(should_knows: Collection[ShouldKnow]) -> None:
    """A gold task that copied one of these goes to nobody else. The scores that it gave stay."""
    for task in Task.objects.filter(sample__in={row.sample_id for row in should_knows}, gold__isnull=False):
        # By their words, since a decoy is a SHOULD-KNOW with its boxes exchanged.
        gone = {labels_of(row.triplet) for row in should_knows if row.sample_id == task.sample_id}
        kept = [item for item in task.gold or () if labels_of(as_triplet(item)) not in gone]
        if kept == task.gold:
            continue
        task.assignments.filter(status=Assignment.Status.OPEN).delete()
        task.assignments.update(draft={})
        Task.objects.filter(pk=task.pk).update(gold=kept, purged=True)
        verdicts = Judgement.objects.filter(assignment__task=task).exclude(verdict=Judgement.Verdict.ADDED)
        Judgement.objects.filter(pk__in=[each.pk for each in verdicts if labels_of(each.triplet) in gone]).delete()


def _purge_mendings(dataset: Dataset, labels: set[str]) -> None:
    """Delete the mendings of labels that nobody else gave, and later mendings of what those led to."""
    for mending in dataset.mendings.all():
        if mending.old in labels and not samples_with_label(dataset, mending.old):
            labels.add(mending.new)
            mending.delete()
