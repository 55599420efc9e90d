"""Approving submissions, listing bonuses, and forgetting who was paid."""

from decimal import ROUND_UP, Decimal
from typing import NamedTuple

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q, Value
from django.db.models.functions import Replace

from annotation.prolific import client
from annotation.prolific.models import Listing, Submission
from annotation.prolific.syncing import sync
from annotation.studies.checks import failed_attention
from annotation.studies.models import Assignment, Judgement, Participant, Study
from annotation.studies.pay import HOURLY_RATES, pay_summary

PENNY = Decimal("0.01")


class Payroll(NamedTuple):
    ready: list[Submission]
    """Finished here, with nothing against them, and not known to be paid or given up."""
    paid: list[Submission]
    doubtful: list[tuple[Submission, str]]
    """For a person to decide on Prolific, each with the reason."""


def payroll(study: Study) -> Payroll:
    handed_in = Assignment.objects.filter(participant=OuterRef("pk"), status=Assignment.Status.SUBMITTED)
    needed = [f"participant__{name}" for name in ("study", "stage", "standing", "attention", "external_id")]
    submissions = study.submissions.select_related("participant").only("study", "prolific_id", "status", *needed)
    roll = Payroll([], [], [])
    for submission in submissions.annotate(worked=Exists(handed_in)):
        submission.participant.study = study
        finished = submission.participant.stage == Participant.Stage.FINISHED
        if submission.status in Submission.PAID:
            roll.paid.append(submission)
        elif submission.status in Submission.UNDECIDED or (finished and submission.status not in Submission.GIVEN_UP):
            if doubt := _doubt(submission, worked=submission.worked):
                roll.doubtful.append((submission, doubt))
            else:
                roll.ready.append(submission)
    return roll


def _doubt(submission: Submission, *, worked: bool) -> str:
    participant = submission.participant
    if participant.stage != Participant.Stage.FINISHED:
        return f"Did not finish here ({participant.get_stage_display()})."
    if submission.status == Submission.RETURN_REQUESTED:
        return "Was asked to return the submission."
    if not worked:
        return "Handed nothing in."
    if failed_attention(participant):
        return "Failed enough attention checks for Prolific to allow a rejection."
    if participant.standing == Participant.Standing.EXCLUDED:
        return "Excluded. That alone is no ground for rejection."
    if submission.status == Submission.TIMED_OUT:
        return "Finished after timing out, and is unpaid unless you approve."
    return ""


def approve_ready(listing: Listing) -> int:
    """Approve those who are ready and, by a fresh sync, await review. This pays them, and cannot be undone."""
    sync(listing)
    ready = [each for each in payroll(listing.study).ready if each.status == Submission.AWAITING_REVIEW]
    client.approve([each.prolific_id for each in ready])
    # Prolific has only begun the work; the next sync shows how it ended.
    return len(ready)


def top_up(study: Study) -> Decimal:
    """The bonus that would lift the median participant to Prolific's minimum rate."""
    owed = (pay_summary(study)["minutes"] or 0) / 60 * HOURLY_RATES[study.currency][0]
    return max(Decimal(0), Decimal(f"{owed:.6f}") - study.reward).quantize(PENNY, ROUND_UP)


def bonus_lines(study: Study, *, each: Decimal, per_added: Decimal) -> list[str]:
    """Prolific's bulk format: `id,amount` in pounds or dollars, with no header."""
    roll = payroll(study)
    added = Judgement.objects.filter(assignment__task__study=study, verdict=Judgement.Verdict.ADDED).order_by()
    counts = dict(added.values_list("assignment__participant").annotate(Count("pk")))
    amounts = {person.prolific_id: each + per_added * counts.get(person.pk, 0) for person in roll.paid + roll.ready}
    return [f"{prolific_id},{amount:.2f}\n" for prolific_id, amount in amounts.items() if amount]


@transaction.atomic
def erase_ids(study: Study) -> int:
    """Forget who the participants are on Prolific, and keep their work. Their private links still work."""
    if study.is_open:
        raise ValidationError("Close the study first.")
    # An arrival that was taken on trust may be unknown to Prolific, and then never gets a status.
    dismissed = Q(participant__consented_at=None) | Q(participant__standing=Participant.Standing.EXCLUDED)
    if waiting := study.submissions.exclude(status__in=Submission.SETTLED).exclude(dismissed, status="").count():
        raise ValidationError(
            f"People who may still be owed pay: {waiting:,}. "
            "Decide their submissions and sync first. Exclude anyone whom Prolific does not know."
        )
    study.submissions.all().delete()
    identified = study.participants.exclude(external_id="")
    return identified.update(feedback=Replace("feedback", F("external_id"), Value("[erased]")), external_id="")
