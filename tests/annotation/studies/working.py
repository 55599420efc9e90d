"""Taking part in a study through its services, and over HTTP without a browser."""

import itertools
from datetime import timedelta

from django.test import Client
from django.utils import timezone

from annotation.studies import enrolling
from annotation.studies.changes import Change, Save, value_of
from annotation.studies.designing import create_study
from annotation.studies.kinds import KINDS
from annotation.studies.leasing import lease_task
from annotation.studies.saving import note_shown, save_work
from annotation.studies.visitors import COOKIE
from tests.annotation.studies.participating import RIGHT_ANSWERS
from tests.factories import make_dataset, make_sample, triplet

_versions = itertools.count(1)
DOG = triplet("dog", "under", "table", (5, 90, 40, 118))
SPOON = triplet("spoon", "beside", "plate", (70, 50, 90, 70), (95, 45, 150, 80))


def later(minutes):
    return timezone.now() + timedelta(minutes=minutes)


def make_study(samples=1, candidates=None, **settings):
    for _ in range(samples):
        make_sample(candidates=[triplet()] if candidates is None else candidates)
    return create_study(dataset=make_dataset(), **{"attention_checks": 0, **settings})


def join(study, **arrival):
    participant = enrolling.admit(study=study, **arrival)
    enrolling.answer_consent(participant=participant, agreed=True)
    enrolling.answer_comprehension(participant=participant, attempt=1, passed=True)
    return participant


def take(participant, now=None):
    now = now or timezone.now()
    assignment = lease_task(participant=participant, now=now)
    if assignment:
        note_shown(assignment, now=now)
    return assignment


def change(item, value, replaces=""):
    return Change(item, f"v{next(_versions)}", [replaces], value)


def hand_in(assignment, *answers, now=None):
    """For verification, a verdict or a fixed triplet for each candidate (default: keep).

    For expansion, the triplets to add. For a rating, scores, which repeat.
    """
    if assignment.task.kind == "expand":
        changes = [change(f"new-{index}", value_of(each)) for index, each in enumerate(answers)]
    elif assignment.task.kind == "rate":
        items = KINDS["rate"].items(assignment)
        scores = itertools.cycle(answers or [4])
        changes = [change(item["id"], {"score": next(scores)}, item["version"]) for item in items]
    else:
        items = KINDS["verify"].items(assignment)
        changes = [
            change(
                item["id"],
                {**item["value"], "verdict": answer} if isinstance(answer, str) else value_of(answer, "keep"),
                item["version"],
            )
            for item, answer in zip(items, answers or ["keep"] * len(items), strict=True)
        ]
    save_work(assignment=assignment, save=Save(changes, submit=True), now=now or timezone.now())
    return assignment


def contribute(study, *tasks, **arrival):
    """A new participant hands in one task for each list of answers."""
    participant = join(study, **arrival)
    for answers in tasks:
        hand_in(take(participant), *answers)
    return participant


def client_of(participant):
    client = Client()
    client.cookies[COOKIE] = participant.secret
    return client


def get_to_work(client, study):
    """From the consent page to the first task's."""
    client.post(f"{study.home_path}consent/", {"answer": "agree"}, follow=True)
    return client.post(f"{study.home_path}check/", {"attempt": 1, **RIGHT_ANSWERS}, follow=True)


def post_changes(client, url, *changes, submit=False):
    body = {"changes": [each._asdict() for each in changes], "submit": submit}
    return client.post(url, body, content_type="application/json")


def keep_everything(client, page):
    """Hand in the task on this page, and return the next page."""
    settings = page.context["settings"]
    changes = [change(item["id"], {**item["value"], "verdict": "keep"}) for item in settings["state"]["items"]]
    assert post_changes(client, settings["saveUrl"], *changes, submit=True).json()["done"]
    return client.get(settings["nextUrl"])
