import pytest

from annotation.studies.models import Judgement, Participant
from tests.annotation.prolific.mock import WORKSPACE, error
from tests.annotation.prolific.visiting import listed_study, open_link, take_part
from tests.annotation.studies.participating import RIGHT_ANSWERS
from tests.annotation.studies.working import get_to_work, make_study

SIGNED = {"signed": True, "workspace_id": WORKSPACE}
PREVIEW = {"PROLIFIC_PID": "5f" * 12, "SESSION_ID": "0y7kq2m9xw1z"}


def code_taken_back(browser, study):
    complete = browser.post(f"{study.home_path}finish/").url
    return browser.get(complete).url.removeprefix("https://app.prolific.com/submissions/complete?cc=")


def test_each_ending_returns_to_prolific_with_its_own_code(prolific):
    study, remote = listed_study(prolific)
    decliner, page = open_link(study, prolific.start(remote))
    assert study.completed_code not in page.text
    assert decliner.get(f"{study.home_path}complete/").url == study.home_path
    decliner.post(f"{study.home_path}consent/", {"answer": "decline"})
    failer, _ = open_link(study, prolific.start(remote))
    failer.post(f"{study.home_path}consent/", {"answer": "agree"})
    for attempt in (1, 2):
        failer.post(f"{study.home_path}check/", RIGHT_ANSWERS | {"attempt": attempt, "untrue": "Keep"})
    finisher, _ = take_part(study, prolific.start(remote))
    latecomer, _ = open_link(study, prolific.start(remote))

    codes = [code_taken_back(browser, study) for browser in (finisher, decliner, failer, latecomer)]

    assert codes == [study.completed_code, study.declined_code, study.failed_check_code, study.full_code]


def test_without_checks_knowing_someones_ids_does_not_open_their_work(prolific):
    study, link = make_study(samples=2), prolific.start("b2" * 12)
    scanner, _ = open_link(study, link)
    owner, _ = open_link(study, link)
    task = get_to_work(owner, study).context["assignment"]

    assert scanner.get(study.home_path).status_code == 403
    assert "another browser" in open_link(study, link)[1].text
    assert "Your consent" in open_link(study, link | {"SESSION_ID": "c3" * 12})[1].text
    assert open_link(study, link, owner)[1].context["assignment"] == task
    assert prolific.calls == []


def test_the_api_confirms_an_arrival_and_lets_it_resume_elsewhere(prolific, client):
    study, remote = listed_study(prolific)
    link = prolific.start(remote)
    task = get_to_work(open_link(study, link)[0], study).context["assignment"]

    assert open_link(study, link)[1].context["assignment"] == task
    for false in (link | {"PROLIFIC_PID": "d4" * 12}, prolific.start("e5" * 12), prolific.start(remote, "RETURNED")):
        assert open_link(study, false)[1].status_code == 403
    assert client.get(study.participant_path).status_code == 403
    assert Participant.objects.count() == 1


@pytest.mark.parametrize("failure", [error(429, "Slow down"), error(404, "Another account's"), (200, "<html>")])
def test_when_prolific_cannot_say_a_real_arrival_is_asked_to_retry_and_no_id_is_logged(prolific, caplog, failure):
    study, remote = listed_study(prolific)
    link = prolific.start(remote)
    prolific.failure = failure

    assert open_link(study, link)[1].status_code == 503
    assert "could not be checked" in caplog.text
    assert not [each for each in (*link.values(), study.key) if each in caplog.text]
    assert "This is a preview" in open_link(study, PREVIEW)[1].text
    prolific.failure = None
    assert "Your consent" in open_link(study, link)[1].text


def test_a_signed_link_is_checked_once_and_its_own_ids_count(prolific, settings):
    study, remote = listed_study(prolific, signing=SIGNED)
    link = prolific.start(remote)
    signed = prolific.sign(link, audience=f"{study.participant_url}&PROLIFIC_PID=x")

    browser, _ = open_link(study, signed | {"PROLIFIC_PID": "d4" * 12})
    task = get_to_work(browser, study).context["assignment"]

    assert Participant.objects.get().external_id == link["PROLIFIC_PID"]
    expired = prolific.sign(link, audience=study.participant_url, age=600)
    assert open_link(study, expired, browser)[1].context["assignment"] == task
    assert open_link(study, signed)[1].context["assignment"] == task
    assert "another browser" in open_link(study, link)[1].text
    settings.PROLIFIC_API_TOKEN = ""
    assert "This is a preview" in open_link(study, link)[1].text


@pytest.mark.parametrize(
    "flaw",
    [
        {"key": "forger"},
        {"age": 140},
        {"audience": "http://127.0.0.1:8000.example.org/"},
        {"workspace": "f6" * 12},
        {"issuer": "https://example.org"},
        {"study": "f6" * 12},
    ],
    ids=lambda flaw: next(iter(flaw)),
)
def test_a_flawed_signature_admits_nobody(prolific, flaw):
    study, remote = listed_study(prolific, signing=SIGNED)
    claims = {"audience": study.participant_url, **flaw}
    link = prolific.start(claims.pop("study", remote))

    assert open_link(study, prolific.sign(link, **claims))[1].status_code == 403
    assert not Participant.objects.exists()


@pytest.mark.parametrize("checks", ["none", "api", "signed"])
def test_prolifics_preview_works_every_time_keeps_nothing_and_gives_no_code_away(prolific, as_admin, checks):
    if checks == "none":
        study = make_study(task_kinds="verify")
    else:
        study, _ = listed_study(prolific, signing=SIGNED if checks == "signed" else None)

    for _ in range(2):
        _, ending = take_part(study, PREVIEW)
        assert "All done" in ending.text
        assert study.completed_code not in ending.text
    assert "This is a preview" in open_link(study, prolific.start("b2" * 12), as_admin)[1].text

    assert not Judgement.objects.exists()
    assert not Participant.objects.real().exists()
    assert study.tasks.get().missing == 1
