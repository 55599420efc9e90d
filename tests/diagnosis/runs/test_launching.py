import csv
import io
import json
from dataclasses import asdict
from datetime import timedelta

import pytest

from annotation.jobs.control import cancel_job
from annotation.jobs.models import Job, Step
from diagnosis.inference.prompts import Prompts
from diagnosis.runs.forecasting import time_remaining
from diagnosis.runs.launching import count_calls, launch_runs
from diagnosis.runs.models import Run
from diagnosis.runs.options import RunOptions
from tests.factories import make_dataset
from tests.planted import PlantedModel, diagnose, launch, planted_sample, worker_for

pytestmark = pytest.mark.django_db

FORM = {"others": "planted", "profile": "compact", "protocol": "default"}


def test_the_same_settings_join_or_resume_an_unfinished_run():
    dataset = planted_sample().dataset
    run = launch(dataset)

    assert launch_runs(datasets=[dataset], options=[RunOptions("planted")]) == [(run, True)]
    cancel_job(run.job)
    assert launch_runs(datasets=[dataset], options=[RunOptions("planted")]) == [(run, False)]
    assert Job.objects.get().status == Job.Status.QUEUED
    assert launch(dataset, seed=1) != run
    assert launch_runs(datasets=[dataset], options=[RunOptions("planted")], new=True)[0].run != run


def test_a_run_takes_the_first_samples_that_are_not_screened_out():
    samples = [planted_sample(screened_out=number == 0) for number in range(4)]

    assert [result.sample for result in launch(samples[0].dataset, limit=2).results.all()] == samples[1:3]


def test_a_queue_finishes_each_model_before_it_opens_the_next():
    datasets = [planted_sample(make_dataset(name)).dataset for name in ("kitchen", "office")]
    opened = []

    class Watched(PlantedModel):
        def open(self, choice):
            opened.append(choice.name)
            return super().open(choice)

    launches = launch_runs(datasets=datasets, options=[RunOptions("first"), RunOptions("second")])
    worker_for(Watched()).drain()

    assert [(each.run.model, each.run.dataset.name) for each in launches][:2] == [
        ("first", "kitchen"),
        ("first", "office"),
    ]
    assert opened == sorted(opened)
    assert set(opened) == {"first", "second"}


def test_the_time_remaining_counts_the_runs_ahead_at_an_earlier_runs_pace():
    dataset = planted_sample().dataset
    first = launch(dataset)
    assert time_remaining() == {first.pk: None}
    worker_for(PlantedModel()).drain()
    Step.objects.update(seconds=10)

    second, third = launch(dataset, seed=1), launch(dataset, seed=2, labels_only=True)

    assert time_remaining() == {second.pk: timedelta(seconds=80), third.pk: timedelta(seconds=120)}


def test_the_count_of_calls_matches_a_run_with_six_concepts():
    dataset, model = planted_sample().dataset, PlantedModel(says=["cup on table", "lamp near book", "vase near clock"])

    diagnose(dataset, model)

    calls = count_calls(dataset, RunOptions("planted"))
    assert len(model.requests) == calls.usual < calls.most


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": " "}, "Name a model"),
        ({"model": "OpenGVLab/InternVL2-8B"}, "not published in transformers' own format"),
        ({"model": "sharegpt4v"}, "not published in transformers' own format"),
        ({"endpoint": "localhost:8000"}, "base URL"),
        ({"endpoint": "https://me:secret@example.org/v1"}, "DIAVLO_ENDPOINT_API_KEY"),
        ({"endpoint": "https://example.org/v1?key=secret"}, "DIAVLO_ENDPOINT_API_KEY"),
        ({"endpoint": "https://example.org/v1/chat/completions"}, "without /chat/completions"),
        ({"limit": 0}, "at least 1"),
        ({"image_size": 3}, "at least 32"),
        ({"seed": -1}, "The seed"),
        ({"audit": True, "labels_only": True}, "needs the effects"),
    ],
)
def test_bad_options_are_refused_with_their_cause(options, message):
    with pytest.raises(ValueError, match=message):
        launch(planted_sample().dataset, **options)

    assert not Run.objects.exists()


def test_a_preset_names_its_checkpoint_and_a_folder_its_full_path(tmp_path, monkeypatch):
    (tmp_path / "mine").mkdir()
    monkeypatch.chdir(tmp_path)

    assert RunOptions("Qwen2.5-VL-7B").checked().model == "Qwen/Qwen2.5-VL-7B-Instruct"
    assert RunOptions("mine").checked().model == str(tmp_path / "mine")
    assert RunOptions("internvl2-8b", endpoint="http://localhost:1/v1/").checked().model == "internvl2-8b"


def test_the_page_shows_the_calls_before_it_launches(as_admin):
    form = {**FORM, "datasets": planted_sample().dataset.pk, "labels_only": "on"}

    preview = as_admin.post("/runs/new/", form)

    assert [plan[2].usual for plan in preview.context["plans"]] == [3]
    assert not Run.objects.exists()
    assert as_admin.post("/runs/new/", {**form, "confirmed": ""}).url == Run.objects.get().get_absolute_url()
    assert Run.objects.get().options == RunOptions("planted", labels_only=True)


def test_only_admins_launch_and_steer(as_researcher):
    run = launch(planted_sample().dataset)

    for path in ("/runs/new/", "/prompts/", *(f"/runs/{run.pk}/{each}/" for each in ("cancel", "relabel", "delete"))):
        assert as_researcher.post(path, {**FORM, "datasets": run.dataset_id, "confirmed": ""}).status_code == 403
    assert as_researcher.post("/api/runs/", {"dataset": run.dataset_id, "model": "x"}).status_code == 403
    assert as_researcher.get("/runs/").status_code == 200


def test_an_edited_prompt_set_reaches_the_model_and_stays_with_its_run(as_admin):
    dataset, model = planted_sample().dataset, PlantedModel()
    texts = {**asdict(Prompts()), "name": "terse", "short": "Briefly: {question} {0} {question.__class__}"}
    assert as_admin.post("/prompts/", texts).status_code == 302
    as_admin.post("/runs/new/", {**FORM, "datasets": dataset.pk, "prompts": "terse", "confirmed": ""})
    assert as_admin.post("/prompts/terse/", {**texts, "short": "Later: {question}"}).status_code == 302

    worker_for(model).drain()

    assert model.requests[0].turns == ("Briefly: Is it teatime? {0} {question.__class__}",)
    assert "must contain {question}" in as_admin.post("/prompts/terse/", {**texts, "short": "Well?"}).text


def test_the_api_launches_follows_filters_and_deletes(as_admin):
    planted_sample(key="odd", should_know=["lamp near book"])
    body = {"dataset": planted_sample(key="good").dataset.pk, "model": "planted"}
    post = lambda path, data=None: as_admin.post(path, data or {}, content_type="application/json")  # noqa: E731
    assert post("/api/runs/calls/", body).json()["samples"] == 2
    assert post("/api/runs/", {**body, "labelsonly": True}).json() == {"labelsonly": ["There is no such option."]}
    assert post("/api/runs/", {**body, "divergent": 0.9}).status_code == 400

    path = f"/api/runs/{post('/api/runs/', body).json()['id']}/"
    assert post(f"{path}cancel/").json()["status"] == "cancelled"
    assert post(f"{path}resume/").json()["status"] == "queued"
    worker_for(PlantedModel()).drain()

    assert as_admin.get(path).json()["status"] == "done"
    assert as_admin.get("/api/runs/?status=queued").json()["count"] == 0
    assert [row["id"] for row in as_admin.get(f"{path}results/?behaviour=aligned&status=done").json()["results"]] == [
        "good"
    ]
    assert as_admin.get(f"{path}results/?behaviour=odd").status_code == 400
    assert [json.loads(line)["id"] for line in as_admin.get(f"{path}export/").getvalue().splitlines()] == [
        "odd",
        "good",
    ]
    assert post(f"{path}relabel/", {"divergent": 0}).json()["relabelling"] is True
    worker_for(PlantedModel()).drain()
    assert as_admin.get(f"{path}summary/").json()["behaviours"] == {"aligned": 1, "expanded": 1, "divergent": 0}
    assert as_admin.delete(path).status_code == 204
    assert not Job.objects.exists()


def test_a_reply_that_looks_like_a_formula_stays_text_in_csv(as_researcher):
    run = diagnose(planted_sample().dataset, PlantedModel(lambda seen: "=SUM(1,2)"), labels_only=True)

    text = as_researcher.get(f"/runs/{run.pk}/results.csv").getvalue().decode("utf-8-sig")

    [row] = csv.DictReader(io.StringIO(text))
    assert (row["answer"], row["behaviour"]) == ("'=SUM(1,2)", "aligned")
