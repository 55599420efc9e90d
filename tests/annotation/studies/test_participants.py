import re

import pytest
from django.core.cache import cache
from django.test import Client

from annotation.studies import checks, visitors
from annotation.studies.designing import change_study, set_open
from annotation.studies.models import Judgement, Participant
from tests.annotation.studies.participating import RIGHT_ANSWERS
from tests.annotation.studies.working import (
    DOG,
    SPOON,
    client_of,
    contribute,
    get_to_work,
    join,
    keep_everything,
    make_study,
    post_changes,
    take,
)

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def no_earlier_arrivals():
    cache.clear()
    yield
    cache.clear()


def arrive(study):
    client = Client()
    return client, client.get(study.participant_path, follow=True)


def test_the_link_needs_its_key_and_opening_it_again_resumes(client):
    study = make_study(contact="lab@example.org", consent_text="<b>Our terms</b>")
    assert client.get(f"{study.home_path}?key=guess").status_code == 404
    assert client.get(study.home_path).status_code == 403

    browser, page = arrive(study)
    assert "&lt;b&gt;Our terms" in page.text
    assert "mailto:lab@example.org" in page.text
    task = get_to_work(browser, study).context["assignment"]
    change_study(study=study, consent_text="New terms")

    assert browser.get(study.participant_path, follow=True).context["assignment"] == task
    assert Participant.objects.get().consented_to == "<b>Our terms</b>"


def test_no_task_is_reachable_before_consent_and_the_check():
    study = make_study()
    browser, _ = arrive(study)
    browser.post(f"{study.home_path}check/", {"attempt": 1, **RIGHT_ANSWERS})
    assert Participant.objects.get().stage == "consent"

    browser.post(f"{study.home_path}consent/", {"answer": "agree"}, follow=True)
    held = Participant.objects.get().assignments.get()
    assert browser.get(f"{study.home_path}tasks/{held.pk}/photo/").status_code == 404


def test_the_check_allows_two_tries_and_a_double_click_spends_one():
    study = make_study()
    browser, _ = arrive(study)
    browser.post(f"{study.home_path}consent/", {"answer": "agree"}, follow=True)
    wrong = RIGHT_ANSWERS | {"untrue": "Keep"}

    for _ in range(2):
        page = browser.post(f"{study.home_path}check/", {"attempt": 1, **wrong}, follow=True)
    assert "one more try" in page.text
    assert take(join(study)) is None
    page = browser.post(f"{study.home_path}check/", {"attempt": 2, **wrong}, follow=True)

    assert "Thank you for trying" in page.text
    assert take(join(study)) is not None


def test_held_tasks_and_a_full_study_read_differently():
    study = make_study(task_kinds="verify")
    holder = client_of(join(study))
    task = holder.get(study.home_path)
    browser, _ = arrive(study)

    waiting = browser.post(f"{study.home_path}consent/", {"answer": "agree"}, follow=True)
    assert "Other people have the remaining photos" in waiting.text
    keep_everything(holder, task)

    assert "This study is full" in browser.get(study.home_path).text
    assert "This study is full" in arrive(study)[1].text


def test_someone_whose_study_closes_hands_in_and_finishes():
    study = make_study(samples=3, task_kinds="verify")
    browser, _ = arrive(study)
    task = get_to_work(browser, study)
    set_open(study=study, is_open=False)

    assert "All done" in keep_everything(browser, task).text
    assert "This study is full" in arrive(study)[1].text


def test_a_volunteer_gets_no_code_leaves_feedback_and_may_do_more():
    study = make_study(samples=2, task_kinds="verify", samples_per_person=1)
    browser, _ = arrive(study)

    assert study.completed_code not in keep_everything(browser, get_to_work(browser, study)).text
    page = browser.post(f"{study.home_path}finish/", {"feedback": "Fun.", "more": ""}, follow=True)

    assert "Photo 2 of 2" in page.text
    assert Participant.objects.get().feedback == "Fun."


def test_attention_checks_come_between_samples_say_what_to_answer_and_count_once():
    study = make_study(samples=5, task_kinds="verify", attention_checks=2)
    browser, _ = arrive(study)
    page, asked_after = get_to_work(browser, study), []
    while "All done" not in page.text:
        if "assignment" in page.context:
            page = keep_everything(browser, page)
            continue
        asked_after.append(Judgement.objects.count())
        [question], told = page.context["form"].questions, re.search("choose “(.*)”", page.text)[1]
        answer = told if len(asked_after) == 1 else next(each for each in question.options if each != told)
        for _ in range(2):
            page = browser.post(f"{study.home_path}attention/", {question.name: answer}, follow=True)

    assert asked_after == [2, 4]
    assert Participant.objects.get().attention == [True, False]


@pytest.mark.parametrize(
    ("tasks", "pages"),
    [("both", "task attention task attention ending"), ("verify", "task attention attention ending")],
)
def test_someone_with_one_sample_meets_every_attention_check_too(tasks, pages):
    study = make_study(task_kinds=tasks, attention_checks=2)
    browser, _ = arrive(study)
    page = get_to_work(browser, study)

    for name in pages.split():
        assert page.templates[0].name == f"studies/{name}.html"
        if name == "task":
            page = keep_everything(browser, page)
        elif name == "attention":
            [question] = page.context["form"].questions
            page = browser.post(f"{study.home_path}attention/", {question.name: question.answer}, follow=True)

    assert Participant.objects.get().attention == [True, True]


@pytest.mark.parametrize(
    ("minutes", "failures", "rejectable"), [(5, 1, False), (5, 2, True), (4, 1, True), (4, 0, False)]
)
def test_failed_attention_follows_prolifics_rule(minutes, failures, rejectable):
    person = join(make_study(estimated_minutes=minutes))
    person.attention = [True] + [False] * failures

    assert checks.failed_attention(person) is rejectable


@pytest.mark.parametrize("shown", [True, False])
def test_the_reference_answer_reaches_the_page_only_if_the_study_says_so(shown):
    study = make_study(show_answer=shown)
    study.dataset.samples.update(answers=["tea", "porcelain", "porcelain"])

    assert ("porcelain" in client_of(join(study)).get(study.home_path).text) is shown


def test_a_participant_reaches_only_their_own_tasks_and_photos():
    study, other_study = make_study(samples=2), make_study(samples=0)
    person = join(study)
    own, others, browser = take(person), take(join(study)), client_of(person)

    assert browser.get(f"{study.home_path}tasks/{own.pk}/photo/")["Content-Type"] == "image/png"
    theirs = f"{study.home_path}tasks/{others.pk}/"
    assert browser.get(f"{theirs}photo/").status_code == 404
    assert post_changes(browser, theirs).status_code == 404
    assert browser.post(f"{theirs}report/", {"reason": "other"}).status_code == 404
    assert browser.get(f"{other_study.home_path}tasks/{own.pk}/photo/").status_code == 403
    sample = others.task.sample
    for url in (sample.image.get_absolute_url(), study.get_absolute_url(), f"/review/samples/{sample.pk}/history/"):
        assert browser.get(url).url.startswith("/sign-in/")
    assert browser.get(f"/api/studies/{study.pk}/judgements.csv").status_code == 401


def test_expansion_shows_what_was_verified_but_not_what_others_added():
    study = make_study(candidates=[SPOON, DOG], people_per_sample=2)
    first = contribute(study, ["keep", "wrong"])
    contribute(study, ["keep", "wrong"], [DOG._replace(subject="cat")])

    known = client_of(first).get(study.home_path).context["settings"]["known"]

    assert [each["subject"] for each in known] == ["spoon"]


def test_five_hundred_arrivals_from_one_address_are_admitted_and_a_flood_is_not(rf):
    study = make_study()
    request = rf.get("/", REMOTE_ADDR="127.0.0.1")
    known, _ = arrive(study)

    assert not any(visitors.throttled(request, study) for _ in range(500))
    assert arrive(study)[1].status_code == 200
    for _ in range(visitors.ARRIVALS_PER_WINDOW - 502):
        visitors.throttled(request, study)

    assert arrive(study)[1].status_code == 429
    assert known.get(study.participant_path, follow=True).status_code == 200
    assert Client(REMOTE_ADDR="192.0.2.7").get(study.participant_path, follow=True).status_code == 200


def test_no_secret_reaches_the_log_when_a_request_fails(caplog, monkeypatch):
    study = make_study()
    person = join(study)
    monkeypatch.setattr(visitors, "welcome", lambda *args, **kwargs: 1 / 0)
    browser = Client(raise_request_exception=False, enforce_csrf_checks=True)

    for url in (study.participant_url, person.private_url):
        assert (browser.get(url).status_code, browser.post(url).status_code) == (500, 403)

    assert "ZeroDivisionError" in caplog.text
    assert study.key not in caplog.text
    assert person.secret not in caplog.text
