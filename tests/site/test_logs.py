"""What the product's own log handler prints."""

import logging
from io import StringIO

import pytest
from django.db import IntegrityError, transaction
from django.test import Client

from annotation.accounts import credentials
from annotation.studies.models import Participant
from diavlo_site.logs import RedactingFormatter
from tests.annotation.studies.working import join, make_study

pytestmark = pytest.mark.django_db
PROLIFIC_ID = "5f3a9c0de1b24a7788c1d2e3"


@pytest.fixture
def log():
    [handler] = [each for each in logging.getLogger().handlers if each.name == "stderr"]
    before = handler.setStream(text := StringIO())
    yield text
    handler.setStream(before)


def test_an_error_that_quotes_a_participant_or_a_secret_is_logged_without_them(log, settings, monkeypatch):
    study = make_study()
    person = join(study, from_prolific=True, external_id=PROLIFIC_ID)
    private = [PROLIFIC_ID, person.secret, study.key, settings.SECRET_KEY, "eyJhbGciOi.eyJzdWIi.c2ln", "hunter2"]

    def fail(**arguments):
        with pytest.raises(IntegrityError) as refusal, transaction.atomic():
            Participant.objects.create(study=study, quota=1, secret=person.secret)
        raise RuntimeError(" ".join(private[:-1]), f"redis://:{private[-1]}@broker") from refusal.value

    monkeypatch.setattr("annotation.studies.enrolling.admit", fail)
    assert Client(raise_request_exception=False).get(study.participant_path).status_code == 500

    assert "RuntimeError" in log.getvalue() and "IntegrityError" in log.getvalue()
    assert [each for each in private if each in log.getvalue()] == []


def test_an_invitation_stays_out_of_the_log_when_its_page_fails_or_is_refused(log, as_admin, monkeypatch):
    link = as_admin.post("/team/", {"role": "admin"}).context["link"]
    monkeypatch.setattr(credentials, "find_invitation", lambda secret: 1 / 0)
    browser = Client(raise_request_exception=False, enforce_csrf_checks=True)

    assert (browser.get(link).status_code, browser.post(link).status_code) == (500, 403)

    assert log.getvalue().count("/team/join/") == 2
    assert link[-20:] not in log.getvalue()


def test_a_password_typed_into_the_name_field_stays_out_of_the_log(log, client):
    for _ in range(11):
        client.post("/sign-in/", {"username": "correct-horse", "password": "battery-staple"})

    assert "AXES" in log.getvalue()
    assert "horse" not in log.getvalue() and "staple" not in log.getvalue()


def test_configured_keys_are_hidden_unless_they_are_mere_placeholders():
    formatter = RedactingFormatter("%(message)s", secrets=["sk-live+1234", "none", ""])

    assert formatter.format(logging.makeLogRecord({"msg": "none took sk-live+1234"})) == "none took [hidden]"


def test_a_long_header_that_resembles_many_signed_links_does_not_stall_the_log():
    header = "eyJ-" * 1_000_000

    assert RedactingFormatter("%(message)s", secrets=[]).format(logging.makeLogRecord({"msg": header})) == header
