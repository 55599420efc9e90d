"""What reviewers do."""

from collections import defaultdict
from collections.abc import Collection
from datetime import timedelta
from typing import Any, TypeVar
from uuid import uuid4

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation.accounts.models import User
from annotation.datasets.locking import lock_dataset
from annotation.datasets.models import Dataset, Sample
from annotation.graphs.models import ShouldKnow
from annotation.graphs.triplets import Triplet
from annotation.jobs.batching import batched
from annotation.review.cases import Case, load_case, load_cases
from annotation.review.merging import Entry
from annotation.review.models import Decision, Review
from annotation.review.settling import settle
from annotation.studies.changes import NEW_ITEM_PREFIX, Change, RefusedSave, Save, triplet_in
from annotation.studies.matching import same_statement

KEEP, REJECT = VERDICTS = ("keep", "reject")
CLAIM_DURATION = timedelta(minutes=5)

Claimable = TypeVar("Claimable", bound=QuerySet[Any])


@transaction.atomic
def decide(*, sample: Sample, reviewer: User, save: Save) -> tuple[Case, bool]:
    """Record the changes that were made to what is still current. Return the case, and whether it was approved.

    Approval needs every change to have applied and every entry to be settled, so nothing passes unseen.
    """
    lock_dataset(sample.dataset_id)
    case = load_case(sample.dataset_id, sample.pk)
    entries, recorded = {entry.key: entry for entry in case.entries}, {each.version for each in case.decisions}
    used_keys = {each.key for each in case.decisions}
    decisions, all_applied = [], True
    for change in {change.item: change for change in save.changes if change.version not in recorded}.values():
        entry = entries.get(change.item)
        is_new = change.item.startswith(NEW_ITEM_PREFIX) and change.item not in used_keys
        if not (entry.version in change.replaces if entry else is_new):
            all_applied = False
        elif outcome := _outcome(change, entry):
            decisions.append(_decision(sample.pk, change.item, change.version, entry, outcome, reviewer))
    Decision.objects.bulk_create(decisions)
    approved = save.submit and all_applied and all(e.settled for e in load_case(sample.dataset_id, sample.pk).entries)
    if approved:
        approval = {"approved_at": timezone.now(), "approved_by": reviewer}
        Review.objects.update_or_create(sample=sample, defaults=approval)
    note = f"Review of sample {sample.key}"
    return settle(dataset=sample.dataset, sample_ids=[sample.pk], note=note, author=reviewer)[0], approved


def _outcome(change: Change, entry: Entry | None) -> tuple[str, Triplet] | None:
    if change.value is None or change.value["verdict"] is None:
        return (Decision.Action.UNDO, entry.triplet) if entry else None
    triplet = triplet_in(change.value)
    if not triplet:
        raise RefusedSave("A triplet needs three labels and two boxes.")
    if change.value["verdict"] == REJECT:
        return Decision.Action.REJECT, triplet
    if not entry:
        return Decision.Action.ADD, triplet
    return Decision.Action.ACCEPT if triplet == entry.proposed else Decision.Action.EDIT, triplet


def on_overruled(
    *, dataset: Dataset, removed_ids: Collection[int], note: str, author: User | None, **signal: Any
) -> None:
    """Reject the reviewed triplets that a file has removed, or the next recomputation would bring them back."""
    removed = defaultdict(list)
    for ids in batched(removed_ids):
        for row in ShouldKnow.objects.filter(pk__in=ids, provenance__isnull=False):
            removed[row.sample_id].append(row.triplet)
    for sample_ids in batched(removed, 200):
        Decision.objects.bulk_create(
            _decision(case.sample_id, entry.key, uuid4().hex, entry, (Decision.Action.REJECT, entry.triplet), author)
            for case in load_cases(dataset.pk, sample_ids)
            for entry in case.entries
            if any(same_statement(entry.triplet, each) for each in removed[case.sample_id])
            and all(entry.triplet != row.triplet for row in case.published)
        )
    settle(dataset=dataset, sample_ids=removed, note=note, author=author)


def _decision(
    sample_id: int, key: str, version: str, entry: Entry | None, outcome: tuple[str, Triplet], reviewer: User | None
) -> Decision:
    action, triplet = outcome
    return Decision(
        sample_id=sample_id,
        key=key,
        version=version,
        action=action,
        judgement_ids=[vote.judgement_id for vote in entry.supporters] if entry else [],
        reviewer=reviewer,
        **triplet._asdict(),
    )


def reviews_of(dataset_id: int | None) -> QuerySet[Review]:
    reviews = Review.objects.filter(sample__screened_out=False)
    return reviews.filter(sample__dataset=dataset_id) if dataset_id else reviews


def claim(row: QuerySet[Any], *, reviewer: User) -> bool:
    """Steer other reviewers past this review or graph for a while. Return False if one of them is on it already."""
    free = open_to(reviewer, row)
    return bool(free.update(claimed_by=reviewer, claimed_until=timezone.now() + CLAIM_DURATION))


@transaction.atomic
def claim_next(*, reviewer: User, dataset_id: int | None, after: Review | None = None) -> Review | None:
    """The most doubtful sample that nobody else is on; with `after`, the next one down the queue from there."""
    queue = open_to(reviewer, reviews_of(dataset_id).filter(status=Review.Status.PENDING))
    if after:
        queue = queue.filter(Q(doubt__lt=after.doubt) | Q(doubt=after.doubt, pk__gt=after.pk))
    review = queue.select_for_update(skip_locked=True, of=["self"]).first()
    if review:
        claim(Review.objects.filter(pk=review.pk), reviewer=reviewer)
    return review


def open_to(reviewer: User, rows: Claimable) -> Claimable:
    return rows.filter(Q(claimed_by=None) | Q(claimed_by=reviewer) | Q(claimed_until__lt=timezone.now()))
