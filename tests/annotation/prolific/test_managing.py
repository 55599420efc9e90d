from datetime import timedelta
from io import StringIO

import pytest
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from django.db.models import F

from annotation.prolific.models import Listing, Submission
from annotation.prolific.paying import erase_ids
from annotation.prolific.syncing import Status, apply_statuses, sync
from annotation.review.withdrawal import withdraw
from annotation.studies.designing import set_open
from annotation.studies.enrolling import set_standing
from annotation.studies.models import Judgement, Participant
from tests.annotation.prolific.mock import error
from tests.annotation.prolific.visiting import listed_study, open_link, take_part
from tests.annotation.review.reviewing import approve, should_knows
from tests.annotation.studies.working import DOG, SPOON, contribute, get_to_work, join, make_study, take
from tests.factories import triplet


def page_of(study):
    return f"/studies/{study.pk}/prolific/"


def person_of(link):
    return Participant.objects.get(external_id=link["PROLIFIC_PID"])


def finished(prolific, study, remote, status="AWAITING REVIEW"):
    link = prolific.start(remote)
    take_part(study, link)
    prolific.set_status(link, status)
    return link


def draft_fields(client, study, **changes):
    form = client.get(page_of(study)).context["forms"]["draft"]
    fields = {field.name: field.value() or "" for field in form} | changes
    return {f"draft-{name}": value for name, value in fields.items()} | {"action": "draft"}


def test_one_draft_is_created_from_the_study_and_never_published(prolific, as_admin, as_researcher, settings):
    settings.PUBLIC_URL = "https://diavlo.example.org"
    study = make_study(samples=11, contact="lab@example.org", reward="2.30")
    fields = draft_fields(as_admin, study, countries="ireland\r\nCanada", description="Fish & <chips>")
    assert as_researcher.post(page_of(study), fields).status_code == 403

    for _ in range(2):
        as_admin.post(page_of(study), fields)

    [draft] = prolific.studies.values()
    assert draft["external_study_url"] == (
        f"https://diavlo.example.org{study.participant_path}"
        "&PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    )
    assert (draft["reward"], draft["total_available_places"], draft["estimated_completion_time"]) == (230, 3, 15)
    assert (draft["device_compatibility"], draft["description"]) == (
        ["desktop", "tablet"],
        "<p>Fish &amp; &lt;chips&gt;</p>",
    )
    assert draft["filters"] == [
        {"filter_id": "approval_rate", "selected_range": {"lower": 95, "upper": 100}},
        {"filter_id": "current-country-of-residence", "selected_values": ["2", "5"]},
    ]
    actions = [code["actions"][0]["action"] for code in draft["completion_codes"]]
    assert actions == ["MANUALLY_REVIEW", *["REQUEST_RETURN"] * 3]
    assert [call for call in prolific.calls if call.startswith("POST")] == ["POST /api/v1/studies/"]
    assert (Listing.objects.get().prolific_id, Listing.objects.get().study.prolific_only) == (draft["id"], True)


def test_a_draft_that_cannot_be_made_says_why_and_can_be_tried_again(prolific, as_admin, settings):
    study = make_study(reward="1.49")
    errors = as_admin.post(page_of(study), draft_fields(as_admin, study)).context["forms"]["draft"].non_field_errors()
    assert len(errors) == 3

    settings.PUBLIC_URL = "https://diavlo.example.org"
    study = make_study(reward="1.50", contact="lab@example.org")
    assert (
        "no country named Atlantis"
        in as_admin.post(page_of(study), draft_fields(as_admin, study, countries="Atlantis")).text
    )
    prolific.failure = error(400, "Your workspace is frozen")
    assert "workspace is frozen" in as_admin.post(page_of(study), draft_fields(as_admin, study, countries="")).text
    prolific.failure = None
    assert as_admin.post(page_of(study), draft_fields(as_admin, study)).status_code == 302


def test_a_sync_reads_every_page_and_frees_the_tasks_of_those_who_left(prolific):
    study, remote = listed_study(prolific, samples=3)
    for _ in range(45):
        prolific.start(remote, "AWAITING REVIEW")
    for status in ("RETURNED", "TIMED-OUT", "PROCESSING"):
        link = prolific.start(remote)
        get_to_work(open_link(study, link)[0], study)
        prolific.set_status(link, status)
    assert take(join(study)) is None

    assert tuple(sync(Listing.objects.get())) == (3, 3, 45, False, False)

    assert [bool(take(join(study))) for _ in range(3)] == [True, True, False]
    assert sync(Listing.objects.get()).changed == 0


def test_returned_work_stays_out_until_an_admin_decides(prolific, researcher, as_admin):
    study, remote = listed_study(prolific, samples=2)
    returned, timed_out = study.dataset.samples.all()
    link = finished(prolific, study, remote, "RETURNED")
    finished(prolific, study, remote, "TIMED-OUT")
    for sample in (returned, timed_out):
        approve(sample, researcher)

    call_command("sync_prolific", stdout=StringIO())
    assert (should_knows(returned), should_knows(timed_out)) == (set(), {triplet()})
    assert "until an admin decides" in as_admin.get(study.get_absolute_url()).text

    as_admin.post(f"/studies/participants/{person_of(link).pk}/standing/", {"action": "kept"})
    prolific.set_status(link, "REJECTED")
    call_command("sync_prolific", study.pk, stdout=StringIO())
    assert should_knows(returned) == {triplet()}
    prolific.close()
    with pytest.raises(CommandError, match="could not be reached"):
        call_command("sync_prolific")


def test_a_sync_notices_codes_that_differ(prolific):
    study, remote = listed_study(prolific)
    prolific.studies[remote]["completion_codes"].pop()

    assert "completion codes" in str(sync(study.listing))


def test_a_sync_notices_a_reward_that_would_make_the_top_up_wrong(prolific):
    study, remote = listed_study(prolific, reward="1.50")
    prolific.studies[remote]["reward"] = 150
    assert "reward" not in str(sync(study.listing))

    prolific.studies[remote]["reward"] = 225
    assert "reward" in str(sync(study.listing))


def test_a_sync_does_not_undo_what_an_admin_decides_meanwhile(prolific):
    study, remote = listed_study(prolific)
    link = finished(prolific, study, remote, "RETURNED")
    sync(study.listing)

    def statuses():
        set_standing(participant=person_of(link), standing="excluded")
        yield Status(link["SESSION_ID"], link["PROLIFIC_PID"], "APPROVED")

    apply_statuses(study, statuses())

    assert person_of(link).standing == "excluded"


def test_someone_who_was_asked_on_prolific_to_return_is_not_paid(prolific, as_admin):
    study, remote = listed_study(prolific)
    link = finished(prolific, study, remote)
    prolific.submissions[link["SESSION_ID"]]["return_requested"] = "2026-01-01T12:00:00Z"

    page = as_admin.post(f"{page_of(study)}act/", {"action": "approve", "sure": "on"}, follow=True)

    assert prolific.submissions[link["SESSION_ID"]]["status"] == "AWAITING REVIEW"
    assert "Was asked to return" in page.text


def test_only_those_who_finished_with_nothing_against_them_are_approved(prolific, as_admin):
    study, remote = listed_study(prolific, samples=6)
    good, careless, excluded = (finished(prolific, study, remote) for _ in range(3))
    finished(prolific, study, remote, "ACTIVE")
    finished(prolific, study, remote, "RETURNED")
    borrowed_code = prolific.start(remote)
    open_link(study, borrowed_code)
    prolific.set_status(borrowed_code, "AWAITING REVIEW")
    Participant.objects.filter(pk=person_of(good).pk).update(attention=[True, False])
    Participant.objects.filter(pk=person_of(careless).pk).update(attention=[False, False])
    set_standing(participant=person_of(excluded), standing="excluded")

    as_admin.post(f"{page_of(study)}act/", {"action": "approve"})
    assert "POST /api/v1/submissions/bulk-approve/" not in prolific.calls
    page = as_admin.post(f"{page_of(study)}act/", {"action": "approve", "sure": "on"}, follow=True)

    assert [row["id"] for row in prolific.submissions.values() if row["status"] == "APPROVED"] == [good["SESSION_ID"]]
    doubted = [submission.prolific_id for submission, _ in page.context["payroll"].doubtful]
    assert doubted == [link["SESSION_ID"] for link in (careless, excluded, borrowed_code)]


def test_without_the_api_prolifics_export_syncs_and_ids_are_downloaded(prolific, as_admin, settings):
    settings.PROLIFIC_API_TOKEN = ""
    study, remote = listed_study(prolific, samples=2)
    good, returned = (finished(prolific, study, remote) for _ in range(2))
    rows = [
        f"{link['SESSION_ID']};{link['PROLIFIC_PID']};{status};41"
        for link, status in [(good, "AWAITING REVIEW"), (returned, "RETURNED")]
    ]

    def upload(*lines):
        file = SimpleUploadedFile("export.csv", "\r\n".join(lines).encode("utf-8-sig"))
        return as_admin.post(page_of(study), {"action": "export", "file": file}, follow=True).text

    assert "no columns named" in upload("a,b", "1,2")
    assert "Changed: 2" in upload("Submission id;Participant id;Status;Age", *rows)

    assert as_admin.get(f"{page_of(study)}approve.txt").text == f"{good['PROLIFIC_PID']}\n"
    assert person_of(returned).standing == "held"
    assert prolific.calls == []


def test_bonuses_are_a_file_in_pounds_that_starts_from_the_top_up(prolific, as_admin):
    study = make_study(samples=2, task_kinds="expand", samples_per_person=1, reward="1.50")
    for name, added in (("busy", [DOG, SPOON]), ("idle", [])):
        Submission.objects.create(participant=contribute(study, added), study=study, prolific_id=name)
    Participant.objects.update(stage="finished", from_prolific=True, ended_at=F("arrived_at") + timedelta(minutes=20))
    for _ in range(3):
        study.participants.create(quota=1)
    study.participants.filter(from_prolific=False).update(
        stage="finished", ended_at=F("arrived_at") + timedelta(days=1)
    )

    assert str(as_admin.get(page_of(study)).context["forms"]["bonus"]["each"].value()) == "0.50"
    response = as_admin.post(page_of(study), {"action": "bonus", "each": "0.5", "per_added": "0.05"})

    assert response.text == "busy,0.60\nidle,0.50\n"
    assert prolific.calls == []


def test_ids_are_erased_only_after_payment_and_the_work_stays(prolific, as_admin):
    study, remote = listed_study(prolific)
    link = finished(prolific, study, remote)
    Participant.objects.update(feedback=f"I am {link['PROLIFIC_PID']}")

    def erase():
        return as_admin.post(f"{page_of(study)}act/", {"action": "erase", "sure": "on"}, follow=True).text

    assert "Close the study first" in erase()
    set_open(study=study, is_open=False)
    for status in ("ACTIVE", "AWAITING REVIEW", "APPROVED"):
        assert "may still be owed pay: 1" in erase()
        prolific.set_status(link, status)
        sync(study.listing)
    assert "ids erased: 1" in erase()
    sync(study.listing)

    assert list(Participant.objects.values_list("external_id", "feedback")) == [("", "I am [erased]")]
    assert (Submission.objects.count(), Judgement.objects.count()) == (0, 1)


def test_the_id_of_someone_who_works_on_after_the_close_is_not_erased(prolific):
    study, remote = listed_study(prolific)
    get_to_work(open_link(study, link := prolific.start(remote))[0], study)
    set_open(study=study, is_open=False)
    study.refresh_from_db()

    with pytest.raises(ValidationError, match="owed pay"):
        erase_ids(study)

    set_standing(participant=person_of(link), standing="excluded")
    assert erase_ids(study) == 1


def test_a_sync_does_not_bring_a_withdrawn_id_back(prolific):
    study, remote = listed_study(prolific)
    withdraw(person_of(finished(prolific, study, remote)))

    assert sync(study.listing).strangers == 1
    assert not Submission.objects.exists()
