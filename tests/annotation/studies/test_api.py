import csv
import json
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from annotation.studies.enrolling import set_standing
from tests.annotation.studies.working import DOG, contribute, make_study
from tests.factories import make_dataset, make_sample, triplet

pytestmark = pytest.mark.django_db
JSON = {"content_type": "application/json"}


def test_an_admin_creates_follows_and_closes_a_study(as_admin, as_researcher):
    dataset = make_sample(candidates=[DOG]).dataset
    body = {"dataset": dataset.pk, "people_per_sample": 2, "reward": "1.50"}
    assert as_researcher.post("/api/studies/", body, **JSON).status_code == 403

    created = as_admin.post("/api/studies/", body, **JSON).json()
    study, url = dataset.studies.get(), f"/api/studies/{created['id']}/"
    assert (created["participant_url"], created["places"], created["is_open"]) == (study.participant_url, 4, True)
    contribute(study, ["keep"])

    status = as_researcher.get(url).json()
    assert status["progress"][0] == {"kind": "verify", "samples": 1, "places": 2, "places_filled": 1}
    assert (status["people_working"], status["people_needed"]) == (1, 2)
    assert as_researcher.patch(url, {"is_open": False}, **JSON).status_code == 403
    changed = as_admin.patch(url, {"is_open": False, "name": "Done"}, **JSON).json()
    assert (changed["is_open"], changed["name"]) == (False, "Done")


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"dataset": 10**30}, "dataset"),
        ({"samples_per_person": 0}, "samples_per_person"),
        ({"gold_samples": ["nowhere"]}, "gold_samples"),
        ({"task_kinds": "verify"}, "non_field_errors"),
    ],
)
def test_a_bad_study_is_refused_by_field(as_admin, body, field):
    response = as_admin.post("/api/studies/", {"dataset": make_sample().dataset_id, **body}, **JSON)

    assert (response.status_code, list(response.json())) == (400, [field])


def test_the_list_is_filtered_and_paged(as_researcher):
    for name in ("Pilot", "Main one", "Main two"):
        make_study(name=name)

    def names(**query):
        return [study["name"] for study in as_researcher.get("/api/studies/", query).json()["results"]]

    assert names(name="main", page_size=1, page=2) == ["Main one"]
    assert names(dataset=make_dataset("other").pk) == names(is_open=False) == []


def test_the_schema_has_the_studies_and_none_of_the_editors_endpoints(as_researcher):
    paths = as_researcher.get("/api/schema/?format=json").json()["paths"]

    assert {"/api/studies/", "/api/studies/{study_id}/judgements.{extension}"} <= paths.keys()
    assert all(path.startswith("/api/") for path in paths)


def test_judgements_are_exported_as_given_under_pseudonyms(as_researcher, tmp_path):
    study = make_study(samples=2)
    fixed = triplet(subject="=cmd()")
    person = contribute(study, [fixed], [], ["wrong"], [DOG], external_id="5f" * 12)
    set_standing(participant=person, standing="excluded")
    contribute(study, ["keep"], preview=True)

    texts = {}
    for extension in ("jsonl", "csv"):
        url = f"/api/studies/{study.pk}/judgements.{extension}"
        texts[extension] = as_researcher.get(url, headers={"Accept": "text/csv"}).getvalue().decode()
        call_command("export_judgements", "kitchen", "--out", tmp_path / f"j.{extension}", stdout=StringIO())
        assert (tmp_path / f"j.{extension}").read_bytes().decode() == texts[extension]
        assert person.external_id not in texts[extension]

    rows = [json.loads(line) for line in texts["jsonl"].splitlines()]
    assert [(row["verdict"], row["subject"], row["candidate_subject"]) for row in rows] == [
        ("keep", "=cmd()", "cup"),
        ("nothing missing", None, None),
        ("wrong", "cup", "cup"),
        ("added", "dog", None),
    ]
    assert {(row["participant"], row["counted"]) for row in rows} == {(person.pseudonym, False)}
    assert rows[0]["candidate_subject_box"] == [20, 10, 60, 50]
    assert next(csv.DictReader(StringIO(texts["csv"])))["subject"] == "'=cmd()"
    with pytest.raises(CommandError, match="no study 999"):
        call_command("export_judgements", "kitchen", "--study", "999", "--out", tmp_path / "j.csv")
