from django.test import Client
from django.utils.http import urlencode

from annotation.prolific.listing import completion_codes, connect
from tests.annotation.studies.working import get_to_work, keep_everything, make_study


def listed_study(prolific, *, signing=None, **settings):
    """A study of one verification a person, connected to one on the mock. Return it with that one's id."""
    study = make_study(**{"task_kinds": "verify", "samples_per_person": 1, **settings})
    remote = prolific.add_study(completion_codes=completion_codes(study))
    connect(study=study, prolific_id=remote["id"], **signing or {})
    return study, remote["id"]


def open_link(study, link, browser=None):
    browser = browser or Client()
    return browser, browser.get(f"{study.participant_path}&{urlencode(link)}", follow=True)


def take_part(study, link):
    browser, _ = open_link(study, link)
    return browser, keep_everything(browser, get_to_work(browser, study))
