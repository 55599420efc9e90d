"""Deriving the queue and the SHOULD-KNOWs from judgements and decisions. Harmless to repeat."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from django.utils import timezone

from annotation.accounts.models import User
from annotation.datasets.models import Dataset, Sample
from annotation.graphs.models import ShouldKnow
from annotation.graphs.triplets import Triplet
from annotation.graphs.versions import Approved, revise_should_knows, should_knows_of
from annotation.jobs.batching import batched
from annotation.review.cases import Case, load_case, load_cases
from annotation.review.merging import Entry
from annotation.review.models import Decision, Provenance, Review
from annotation.review.slips import SlipFinder, kinds_and_labels
from annotation.studies.kinds import Verification
from annotation.studies.models import ApprovedLabel

_DERIVED = [field.name for field in Review._meta.fields if field.name not in ("sample", "claimed_by", "claimed_until")]


def on_work_changed(*, dataset: Dataset, sample_ids: Collection[int], **signal: Any) -> None:
    settle(dataset=dataset, sample_ids=sample_ids, note="Participants' work changed")


def verified_triplets(*, sample: Sample, **signal: Any) -> list[Triplet]:
    # Others' additions stay hidden until they are approved, so that overlapping people work independently.
    return [
        entry.triplet for entry in load_case(sample.dataset_id, sample.pk).entries if entry.candidate and entry.keep
    ]


def settle(*, dataset: Dataset, sample_ids: Collection[int], note: str, author: User | None = None) -> list[Case]:
    """Bring these samples' reviews and SHOULD-KNOWs up to date, in one version. The caller holds `lock_dataset`."""
    all_cases, approved = [], {}
    for batch in batched(sample_ids, 200):
        cases, stored = load_cases(dataset.pk, batch), Review.objects.in_bulk(batch)
        reviews = []
        for case in cases:
            review = stored.get(case.sample_id) or Review(sample_id=case.sample_id)
            if case.worked_on or case.decisions:
                reviews.append(_summarised(review, case))
            if review.approved_at or case.published:
                approved[case.sample_id] = (case, _publishable(case))
        if emptied := stored.keys() - {review.pk for review in reviews}:
            Review.objects.filter(pk__in=emptied).delete()
        Review.objects.bulk_create(reviews, update_conflicts=True, unique_fields=["sample"], update_fields=_DERIVED)
        all_cases += cases
    if approved:
        _publish(dataset, list(approved.values()), note, author)
    return all_cases


def _summarised(review: Review, case: Case) -> Review:
    entries = case.entries
    unsettled = [entry for entry in entries if not entry.settled]
    review.kept = sum(entry.keep for entry in entries)
    reasons = Counter(flag.name for entry in unsettled for flag in entry.flags)
    reasons["disagreement"] = sum(entry.disputed for entry in unsettled)
    reasons["nothing kept"] = not (review.kept or case.fixed or review.approved_by_id)
    review.reasons = sorted(+reasons)
    review.doubt = reasons.total() + len(unsettled) / 100
    if not entries and not case.worked_on:
        review.status = Review.Status.COLLECTING
    # Once a reviewer has begun on a sample, only a reviewer approves it.
    elif not unsettled and not reasons.total() and (review.approved_at or (case.complete and not case.decisions)):
        review.status, review.approved_at = Review.Status.APPROVED, review.approved_at or timezone.now()
    else:
        review.status = Review.Status.PENDING if case.complete else Review.Status.COLLECTING

    judged = [entry for entry in entries if entry.candidate and entry.votes]
    review.judged, review.verified = len(judged), sum(entry.crowd_keeps for entry in judged)
    review.added = sum(bool(entry.votes) for entry in entries if not entry.candidate)
    review.edited = sum(_overruled(entry) for entry in entries)
    splits = Counter(
        tuple(sum(vote.verdict == verdict for vote in entry.votes) for verdict in Verification.verdicts)
        for entry in judged
        if len(entry.votes) > 1
    )
    review.vote_splits = sorted(splits.items())
    review.tallies = _tallies(entries)
    return review


def _overruled(entry: Entry) -> bool:
    return bool(entry.decision) and (entry.keep != entry.crowd_keeps or entry.triplet != entry.proposed)


def _tallies(entries: Sequence[Entry]) -> dict[str, Counter[str]]:
    tallies: dict[str, Counter[str]] = defaultdict(Counter)
    for entry in entries:
        for vote in entry.votes:
            tally = tallies[str(vote.participant_id)]
            if entry.candidate:
                tally["compared"] += len(entry.votes) - 1
                tally["agreed"] += sum(other.supports == vote.supports for other in entry.votes) - 1
            if entry.decision:
                tally["reviewed"] += 1
                tally["upheld"] += vote.supports == entry.keep
    return dict(tallies)


def _publishable(case: Case) -> list[Entry]:
    """A SHOULD-KNOW that late work disputes stays, while a majority still keeps it, until a reviewer has looked."""
    published = {row.triplet for row in case.published}
    return [
        entry
        for entry in case.entries
        if entry.keep and (entry.settled or (entry.triplet in published and len(entry.supporters) > 1))
    ]


def _publish(dataset: Dataset, cases: Sequence[tuple[Case, list[Entry]]], note: str, author: User | None) -> None:
    approved = {
        case.sample_id: [_approved(entry) for entry in entries]
        + [Approved(row.triplet, row.origin, row.source) for row in case.fixed]
        for case, entries in cases
    }
    revise_should_knows(dataset=dataset, approved=approved, note=note, author=author)
    current, slips = should_knows_of(approved), SlipFinder(dataset.pk)
    provenances, labels = [], set()
    for case, entries in cases:
        before = {row.pk: row.provenance.judgement_ids for row in case.published}
        for row in set(current[case.sample_id]) - set(case.fixed):
            votes = [vote for entry in entries if entry.triplet == row.triplet for vote in entry.supporters]
            judgement_ids = sorted({vote.judgement_id for vote in votes}.union(before.get(row.pk, [])))
            if judgement_ids != before.get(row.pk):
                provenances.append(Provenance(should_know=row, judgement_ids=judgement_ids))
            labels |= {(row.sample_id, *label) for label in kinds_and_labels(row.triplet) if slips.is_new(*label)}
    Provenance.objects.bulk_create(
        provenances, update_conflicts=True, unique_fields=["should_know"], update_fields=["judgement_ids"]
    )
    _offer_labels(approved, labels)


def _approved(entry: Entry) -> Approved:
    studies = ", ".join(f"study {pk}" for pk in sorted({vote.study_id for vote in entry.supporters}))
    if not studies or (entry.decision and entry.decision.action == Decision.Action.EDIT):
        return Approved(entry.triplet, ShouldKnow.Origin.REVIEWER, f"review of {studies}" if studies else "review")
    origin = ShouldKnow.Origin.VERIFIED if entry.candidate else ShouldKnow.Origin.EXPANDED
    return Approved(entry.triplet, origin, studies)


def _offer_labels(sample_ids: Collection[int], labels: set[tuple[int, str, str]]) -> None:
    for batch in batched(sample_ids):
        rows = {(row.sample_id, row.kind, row.text): row.pk for row in ApprovedLabel.objects.filter(sample__in=batch)}
        ApprovedLabel.objects.filter(pk__in=[pk for label, pk in rows.items() if label not in labels]).delete()
        labels = labels - rows.keys()
    ApprovedLabel.objects.bulk_create(ApprovedLabel(sample_id=pk, kind=kind, text=text) for pk, kind, text in labels)
