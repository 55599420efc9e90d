"""Following what happens to submissions on Prolific."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone

from annotation.datasets.locking import lock_dataset
from annotation.formats.faults import BadInput, Fault
from annotation.formats.spreadsheets import read_csv
from annotation.formats.values import as_id
from annotation.prolific import client
from annotation.prolific.models import Listing, Submission
from annotation.studies.enrolling import set_standing
from annotation.studies.leasing import free_tasks
from annotation.studies.models import Participant, Study


class Status(NamedTuple):
    submission: str
    person: str
    status: str


class Outcome(NamedTuple):
    matched: int
    changed: int
    strangers: int
    """Awaiting review on Prolific, and unknown here. Their ids are not stored: some have withdrawn."""
    codes_differ: bool = False
    reward_differs: bool = False

    def __str__(self) -> str:
        text = f"Submissions known here: {self.matched:,}. Changed: {self.changed:,}."
        if self.strangers:
            text += f" Awaiting review with no work here: {self.strangers:,}."
        if self.codes_differ:
            text += " The study on Prolific lacks some of this study's completion codes. Make them the same."
        if self.reward_differs:
            text += " Prolific pays another reward than this study's settings say, so the top-up here is wrong."
        return text


def sync(listing: Listing) -> Outcome:
    study, remote = listing.study, client.fetch_study(listing.prolific_id)
    outcome = apply_statuses(study, [_status_of(row) for row in client.list_submissions(listing.prolific_id)])
    listing.status, listing.synced_at, listing.strangers = remote.get("status", ""), timezone.now(), outcome.strangers
    listing.save(update_fields=["status", "synced_at", "strangers"])
    codes = {entry.get("code") for entry in remote.get("completion_codes") or []}
    return outcome._replace(
        codes_differ=not codes >= {getattr(study, field) for field in Study.CODE_FIELDS},
        reward_differs=remote.get("reward") not in (None, study.reward * 100),
    )


def _status_of(row: dict[str, Any]) -> Status:
    asked_back = row["status"] == Submission.AWAITING_REVIEW and row.get("return_requested")
    return Status(
        row["id"], row.get("participant_id", ""), Submission.RETURN_REQUESTED if asked_back else row["status"]
    )


def read_export(path: Path) -> list[Status]:
    """Read the ids and statuses, and nothing else, from Prolific's demographic export. Raise BadInput."""
    faults: list[Fault] = []
    statuses = []
    for record in read_csv(path, faults, is_header=lambda names: {"submission_id", "status"} <= set(names)):
        submission, status = (record.required(as_id, name, default="") for name in ("submission_id", "status"))
        statuses.append(Status(submission, record.optional(as_id, "participant_id", default=""), status.upper()))
        faults += record.faults
    if faults:
        raise BadInput(faults)
    return statuses


def apply_statuses(study: Study, statuses: Iterable[Status]) -> Outcome:
    known = {each.prolific_id: each for each in study.submissions.select_related("participant__study__dataset")}
    matched = changed = strangers = 0
    for row in statuses:
        submission, status = known.pop(row.submission, None) or known.pop(row.person, None), row.status[:32]
        if not submission:
            strangers += status in Submission.UNDECIDED
            continue
        matched += 1
        if (submission.status, submission.prolific_id) != (status, row.submission):
            changed += 1
            _follow(submission, row.submission[:64], status)
    return Outcome(matched, changed, strangers)


@transaction.atomic
def _follow(submission: Submission, prolific_id: str, status: str) -> None:
    participant = submission.participant
    if status in Submission.GIVEN_UP:
        _move(participant, Participant.Standing.NORMAL, Participant.Standing.HELD)
    elif status in (Submission.AWAITING_REVIEW, *Submission.PAID):
        _move(participant, Participant.Standing.HELD, Participant.Standing.NORMAL)
    if status in (*Submission.GIVEN_UP, Submission.TIMED_OUT):
        free_tasks(participant)
    Submission.objects.filter(pk=submission.pk).update(prolific_id=prolific_id, status=status)


def _move(participant: Participant, leaving: str, standing: str) -> None:
    """A sync takes a while, and must not undo what an admin decided since it began."""
    if participant.standing == leaving:
        lock_dataset(participant.study.dataset_id)
        if Participant.objects.filter(pk=participant.pk, standing=leaving).exists():
            set_standing(participant=participant, standing=standing)
