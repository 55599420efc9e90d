"""What reviewers do."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from annotation.accounts.models import User
from annotation.datasets.models import Sample
from annotation.graphs.triplets import Triplet
from annotation.review.cases import Case, load_case
from annotation.review.merging import Entry
from annotation.review.models import Decision, Review
from annotation.review.settling import settle
from annotation.studies.changes import NEW_ITEM_PREFIX, Change, RefusedSave, Save, triplet_in
from annotation.studies.leasing import lock_work

KEEP, REJECT = VERDICTS = ("keep", "reject")
CLAIM_DURATION = timedelta(minutes=5)


@transaction.atomic
def decide(*, sample: Sample, reviewer: User, save: Save) -> tuple[Case, bool]:
    """Record the changes that were made to what is still current. Return the case, and whether it was approved.

    Approval needs every change to have applied and every entry to be settled, so nothing passes unseen.
    """
    lock_work(sample.dataset_id)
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
            action, triplet = outcome
            decisions.append(
                Decision(
                    sample=sample,
                    key=change.item,
                    version=change.version,
                    action=action,
                    judgement_ids=[vote.judgement_id for vote in entry.supporters] if entry else [],
                    reviewer=reviewer,
                    **triplet._asdict(),
                )
            )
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


def reviews_of(dataset_id: int | None) -> QuerySet[Review]:
    reviews = Review.objects.filter(sample__screened_out=False)
    return reviews.filter(sample__dataset=dataset_id) if dataset_id else reviews


def claim(*, sample: Sample, reviewer: User) -> bool:
    """Steer other reviewers past this sample for a while. Return False if one of them is on it already."""
    free = _open_to(reviewer, Review.objects.filter(sample=sample))
    return bool(free.update(claimed_by=reviewer, claimed_until=timezone.now() + CLAIM_DURATION))


@transaction.atomic
def claim_next(*, reviewer: User, dataset_id: int | None, after: Review | None = None) -> Review | None:
    """The most doubtful sample that nobody else is on; with `after`, the next one down the queue from there."""
    queue = _open_to(reviewer, reviews_of(dataset_id).filter(status=Review.Status.PENDING))
    if after:
        queue = queue.filter(Q(doubt__lt=after.doubt) | Q(doubt=after.doubt, pk__gt=after.pk))
    review = queue.select_for_update(skip_locked=True, of=["self"]).first()
    if review:
        claim(sample=review.sample, reviewer=reviewer)
    return review


def _open_to(reviewer: User, reviews: QuerySet[Review]) -> QuerySet[Review]:
    return reviews.filter(Q(claimed_by=None) | Q(claimed_by=reviewer) | Q(claimed_until__lt=timezone.now()))
