import itertools
from types import SimpleNamespace

import pytest

from annotation.datasets.vocabulary import add_labels
from annotation.review.withdrawal import withdraw
from annotation.studies.completion import LabelIndex
from annotation.studies.suggesting import suggest
from tests.annotation.review.reviewing import approve
from tests.annotation.studies.working import DOG, client_of, contribute, join, make_study
from tests.factories import make_dataset

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def a_few_seconds_between_requests(monkeypatch):
    monkeypatch.setattr("annotation.studies.suggesting.time", SimpleNamespace(monotonic=itertools.count(0, 5).__next__))


def concepts(query, **options):
    return suggest(kind="concept", query=query, dataset_id=make_dataset().pk, **options)


def test_the_exact_label_leads_then_beginnings_then_later_words_each_by_frequency():
    index = LabelIndex({"toy car": 900, "car": 5, "carpet": 50, "cart": 70, "scar": 999, "race car": 950})

    assert index.matches("car", 10) == ["car", "cart", "carpet", "race car", "toy car"]


@pytest.mark.parametrize("typed", ["umbrela", "umbrellla", "umbrelka", "umrbella", "mbrella", "umvre", " UMBR"])
def test_one_typo_is_forgiven_even_in_half_a_word(typed):
    assert "umbrella" in concepts(typed)[:2]


def test_the_images_labels_come_first_even_through_a_typo():
    assert concepts("ta", here=["tambourine", "dog"])[:2] == ["tambourine", "table"]
    assert concepts("tamboirine", here=["tambourine"])[0] == "tambourine"


def test_relations_and_imported_labels_are_suggested():
    assert [suggest(kind="relation", query=query, dataset_id=1)[0] for query in ("hol", "nex")] == [
        "holding",
        "next to",
    ]
    assert "zeugma" not in concepts("zeug")
    add_labels("concept", {"zeugma": 3})
    assert concepts("zeug")[0] == "zeugma"


def test_a_new_label_is_suggested_only_after_review_and_until_its_author_withdraws(researcher):
    study = make_study(task_kinds="expand")
    author = contribute(study, [DOG._replace(subject="dachshund")])
    assert "dachshund" not in concepts("dachs")

    approve(study.dataset.samples.get(), researcher)
    assert concepts("dachs")[0] == "dachshund"

    withdraw(author)
    assert "dachshund" not in concepts("dachs")


def test_the_endpoint_serves_participants_and_refuses_nonsense(client):
    study = make_study()
    url, browser = f"{study.home_path}labels/", client_of(join(study))

    assert browser.get(url, {"kind": "concept", "q": "tabl"}).json()["labels"][0] == "table"
    assert browser.get(url, {"kind": "verb"}).status_code == 400
    assert browser.get(url, {"kind": "concept", "q": "x" * 5000}).status_code == 400
    assert client.get(url, {"kind": "concept"}).status_code == 403
