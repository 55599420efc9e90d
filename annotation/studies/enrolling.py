"""A participant's way through a study. Each step names the stage that it leaves, so a repeat does nothing."""

from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from annotation.datasets.locking import lock_dataset
from annotation.studies.checks import COMPREHENSION_TRIES
from annotation.studies.leasing import free_tasks, recount_places
from annotation.studies.models import Participant, Study
from annotation.studies.offering import has_work_left

Stage = Participant.Stage
PREVIEW_LIFETIME = timedelta(days=1)


def admit(*, study: Study, preview: bool = False, from_prolific: bool = False, external_id: str = "") -> Participant:
    quota = study.tasks.filter(places__gt=0).values("sample").distinct()[: study.samples_per_person].count()
    participant = Participant(study=study, quota=quota, from_prolific=from_prolific, external_id=external_id)
    if preview:
        participant.standing = Participant.Standing.PREVIEW
        previews = study.participants.filter(standing=Participant.Standing.PREVIEW)
        previews.filter(arrived_at__lt=timezone.now() - PREVIEW_LIFETIME).delete()
    participant.save()
    if not preview and not has_work_left(participant):
        _end(participant, Stage.CONSENT, Stage.FULL)
    return participant


def answer_consent(*, participant: Participant, agreed: bool) -> None:
    if agreed:
        consent = {"consented_to": participant.study.consent_text, "consented_at": timezone.now()}
        _move(participant, Stage.CONSENT, stage=Stage.TUTORIAL, **consent)
    else:
        _end(participant, Stage.CONSENT, Stage.DECLINED)


def answer_comprehension(*, participant: Participant, attempt: int, passed: bool) -> None:
    """`attempt` counts from 1. It comes from the form, so that a double click cannot spend both tries."""
    if attempt != participant.failed_tries + 1:
        return
    if passed:
        _move(participant, Stage.TUTORIAL, stage=Stage.WORKING)
    elif attempt < COMPREHENSION_TRIES:
        _move(participant, Stage.TUTORIAL, failed_tries=attempt)
    else:
        _end(participant, Stage.TUTORIAL, Stage.FAILED_CHECK, failed_tries=attempt)


def answer_attention(*, participant: Participant, passed: bool) -> None:
    if len(participant.attention) < participant.study.attention_checks:
        _move(participant, Stage.WORKING, attention=[*participant.attention, passed])


def has_worked(participant: Participant) -> bool:
    return participant.assignments.exclude(status="open").exists()


def stop_working(participant: Participant) -> None:
    """For someone who has nothing more to do. Anyone who did some work has finished, and is paid."""
    if participant.stage in (Stage.TUTORIAL, Stage.WORKING):
        _end(participant, participant.stage, Stage.FINISHED if has_worked(participant) else Stage.FULL)


def may_take_more(participant: Participant) -> bool:
    """Volunteers may go on; work from Prolific would be unpaid."""
    volunteer = participant.is_counted and not participant.from_prolific
    return volunteer and participant.stage == Stage.FINISHED and has_work_left(participant)


def take_more(participant: Participant) -> None:
    if may_take_more(participant):
        quota = participant.quota + participant.study.samples_per_person
        _move(participant, Stage.FINISHED, stage=Stage.WORKING, quota=quota, ended_at=None)


def leave_feedback(*, participant: Participant, text: str) -> None:
    if text and participant.consented_at:
        _move(participant, participant.stage, feedback=text)


@transaction.atomic
def set_standing(*, participant: Participant, standing: str) -> None:
    """Count a participant's work or stop counting it. Their samples' places and SHOULD-KNOWs follow."""
    dataset = participant.study.dataset
    lock_dataset(dataset.pk)
    participant.standing = standing
    Participant.objects.filter(pk=participant.pk).update(standing=standing)
    if not participant.is_counted:
        free_tasks(participant)
    recount_places(dataset=dataset, task_ids=list(participant.assignments.values_list("task", flat=True)))


def _end(participant: Participant, leaving: str, ending: str, **fields: Any) -> None:
    if _move(participant, leaving, stage=ending, ended_at=timezone.now(), **fields):
        free_tasks(participant)


def _move(participant: Participant, leaving: str, **fields: Any) -> bool:
    moved = Participant.objects.filter(pk=participant.pk, stage=leaving).update(**fields)
    if moved:
        for name, value in fields.items():
            setattr(participant, name, value)
    return bool(moved)
