import json
import sys

import pytest

from tests.mock_endpoint import serving, turns_of
from tests.planted import PlantedModel
from tests.processes import ON_SERVERS, installed

MODEL = PlantedModel(lambda seen: 0.9 if {"cup", "lamp"} <= seen else 0.1, ["cup on table", "lamp near book"])


def diagnose(server, *more):
    return "diagnose", "scenes", "--model", "planted", "--endpoint", server.url, "--audit", *more


@pytest.fixture
def diavlo(tmp_path):
    with installed(tmp_path) as installation:
        installation.import_scenes()
        yield installation


def test_a_run_from_the_command_line_to_its_files_and_back(diavlo):
    with serving(MODEL) as server:
        out, err = diavlo.run(*diagnose(server, "--out", "results/out.jsonl", "--summary", "summary.json"))

    rows = diavlo.rows("results/out.jsonl")
    assert out == "1\n"
    assert "model calls" in err
    assert "Occluded images: 2/2" in err
    assert [(each["concept"], each["effect"], each["verdict"]) for each in rows[0]["effects"]] == [
        ("cup", 0.5, "expected"),
        ("table", 0, "ignored"),
        ("lamp", 0.5, "shortcut"),
        ("book", 0, "claimed"),
    ]
    summary = json.loads((diavlo.folder / "summary.json").read_text())
    assert (summary["format_version"], summary["run"], summary["samples"], summary["score"]) == (1, 1, 2, 1)

    out, _ = diavlo.run("import_run", "scenes", "results/out.jsonl", "--model", "planted", "--out", "again.jsonl")
    assert (out, diavlo.rows("again.jsonl")) == ("2\n", rows)

    diavlo.run("relabel", 2, "--divergent", 1, "--aligned", 1)
    diavlo.run("export_run", 2, "--summary", "summary.json")
    assert json.loads((diavlo.folder / "summary.json").read_text())["provenance"]["thresholds"]["divergent"] == 1


def test_files_of_the_users_in_the_current_folder_are_never_imported(diavlo):
    for name in ("workers", *sys.stdlib_module_names):
        (diavlo.folder / f"{name}.py").write_text("raise SystemExit(__file__)")
    diavlo.program = (sys.executable, "-P", "-m", "diavlo_site")  # As the console script runs.

    with serving(MODEL) as server:
        diavlo.run(*diagnose(server, "--limit", 1))


def test_a_servers_error_cannot_steer_the_terminal(diavlo):
    with serving(MODEL, interfere=lambda body: (404, {"error": {"message": "No such\x1b[2J model."}})) as server:
        assert "No such [2J model." in diavlo.run(*diagnose(server), code=1)[1]


def test_exit_codes(diavlo):
    assert "no dataset named 'other'" in diavlo.run("diagnose", "other", "--model", "x", code=1)[1]
    assert "at least 1" in diavlo.run("diagnose", "scenes", "--model", "x", "--limit", 0, code=2)[1]
    assert "no run 9" in diavlo.run("export_run", 9, "--out", "x.jsonl", code=1)[1]
    refusing = lambda body: (400, {"error": {"message": "Not this one."}}) if "1?" in turns_of(body)[0] else None  # noqa: E731
    with serving(MODEL, interfere=refusing) as server:
        _, err = diavlo.run(*diagnose(server, "--out", "out.jsonl"), code=3)
    assert "1 failed: The endpoint answered HTTP 400: Not this one." in err
    assert [row["status"] for row in diavlo.rows("out.jsonl")] == ["done", "failed"]


@pytest.mark.skipif(ON_SERVERS, reason="It does not depend on the database.")
def test_the_web_process_loads_no_model_or_statistics_library(diavlo):
    script = """
import sys
from django.test import Client
from annotation.accounts.models import User
from diagnosis.runs.models import Result

client = Client(headers={"host": "localhost"})
client.force_login(User.objects.create_user("admin", role="admin"), "django.contrib.auth.backends.ModelBackend")
result = Result.objects.first()
pages = [result.run.dataset.get_absolute_url(), result.run.get_absolute_url(), result.get_absolute_url()]
for path in [*pages, "/runs/", "/runs/new/", "/studies/", "/review/", "/api/runs/1/summary/", "/api/schema/"]:
    assert client.get(path).status_code == 200, path
print([name for name in ("torch", "transformers", "econml", "sklearn", "numba", "textblob") if name in sys.modules])
"""
    with serving(MODEL) as server:
        diavlo.run(*diagnose(server))

    assert diavlo.run("shell", "--no-imports", "--command", script)[0] == "[]\n"
