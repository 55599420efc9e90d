import os
import re

import pytest
from django.core.management import CommandError, call_command

from annotation.accounts.models import User
from annotation.graphs.models import ShouldKnow
from diagnosis.inference.protocols import Refusal
from diagnosis.runs.models import Run
from diavlo_site.demo import loading
from tests.planted import PlantedModel, worker_for
from tests.processes import installed


@pytest.mark.django_db
def test_the_demo_has_credited_photos_every_kind_of_question_and_work_for_participants():
    dataset = loading.demo_dataset()

    curated, rest = dataset.samples.all()[: loading.CURATED_SAMPLES], dataset.samples.all()[loading.CURATED_SAMPLES :]
    assert {sample.kind for sample in curated} == {"choice", "short", "open"}
    assert all(sample.should_knows.exists() for sample in curated)
    assert rest
    assert all(sample.candidates.exists() and not sample.should_knows.exists() for sample in rest)
    assert all(re.search("CC0|public domain", sample.credit) for sample in dataset.samples.all())
    assert set(ShouldKnow.objects.values_list("origin", flat=True)) == {"model-labelled"}


@pytest.mark.django_db
def test_a_second_start_keeps_the_data_and_never_resets_a_password():
    dataset, password = loading.demo_dataset(), loading.admin_password()
    study = loading.demo_study(dataset)

    assert (loading.demo_dataset(), loading.demo_study(dataset), loading.admin_password()) == (dataset, study, password)
    admin = User.objects.get()
    assert admin.is_admin
    admin.set_password("one of my own choosing")
    admin.save()
    assert loading.admin_password() is None
    assert User.objects.get().check_password("one of my own choosing")


@pytest.mark.django_db
def test_failed_samples_show_in_the_exit_code_and_the_next_start_retries_them(settings, monkeypatch, capsys):
    settings.EMBEDDED = False  # No worker is started.
    model = PlantedModel(lambda seen: Refusal("Out of memory."))
    monkeypatch.setattr("diavlo_site.run_commands.wait_for_job", lambda job, **how: worker_for(model).drain())
    monkeypatch.setattr("tests.planted.visible_in", lambda pixels: set())

    with pytest.raises(CommandError, match="5 of the samples failed") as ending:
        call_command("demo", "--no-serve")
    assert ending.value.returncode == 3

    model.answers = lambda seen: "A"
    call_command("demo", "--no-serve")
    assert Run.objects.count() == 1
    assert capsys.readouterr().out.count("→  A\n") == loading.CURATED_SAMPLES


@pytest.mark.real_models
@pytest.mark.timeout(1800)
def test_the_demo_diagnoses_a_real_model(tmp_path):
    with installed(tmp_path, on_servers=False, DJANGO_SETTINGS_MODULE="diavlo_site.settings") as diavlo:
        if program := os.environ.get("INSTALLED_DIAVLO"):  # See .ci/installed.
            diavlo.program = [program]
            del diavlo.environment["PYTHONPATH"]
        diavlo.run("fetch_models", "smolvlm-256m", timeout=900)
        diavlo.environment["HF_HUB_OFFLINE"] = "1"
        out, _ = diavlo.run("demo", "--no-serve", timeout=900)
        again, _ = diavlo.run("demo", "--no-serve")
        diavlo.run("export_run", 1, "--out", "out.jsonl")
        rows = {row["id"]: row for row in diavlo.rows("out.jsonl")}

    assert all(row["behaviour"] and row["effects"] for row in rows.values())
    assert (rows["spoon"]["parsed_answer"], rows["job"]["parsed_answer"]) == ("B", "C")
    assert "cat" in {each["subject"] for each in rows["eyes"]["really_know"]}
    assert out.count("top concepts") == loading.CURATED_SAMPLES
    assert again.splitlines()[:3] == out.splitlines()[:3]
