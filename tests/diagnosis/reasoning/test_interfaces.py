"""The pages, the API and the commands."""

import csv
import io
import json

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from annotation.jobs.models import Job
from diagnosis.reasoning.models import Build
from tests.browser import serious_violations, sign_in
from tests.diagnosis.reasoning.planting import Reasoner, asking, build, evaluate, graphed_dataset, work_off
from tests.diagnosis.reports.reading import table
from tests.planted import diagnose

pytestmark = pytest.mark.django_db


def test_an_admin_builds_graphs_and_sees_what_each_stage_removed(page, admin):
    asking("What colour is it?")
    asking("Is it rude?")
    sample = asking("Is it <b>served</b>?")
    sign_in(page, admin)
    page.goto(f"/datasets/{sample.dataset_id}/causal-graphs/")
    page.get_by_role("link", name="Build graphs").click()
    page.get_by_label("Model", exact=True).fill("planted")
    page.get_by_role("button", name="Launch").click()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Resume").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()

    work_off(Reasoner(refuses="rude"))

    expect(page.get_by_role("button", name="Retry failed samples")).to_be_visible()
    assert table(page, "outcomes") == [
        ["Pruned to a minimal graph", "1"],
        ["Left out: the question needs no reasoning", "1"],
        ["Failed: It would rather not.", "1"],
    ]
    assert table(page, "elements") == [["After drafting", "10"], ["After grounding", "7"], ["After pruning", "4"]]
    assert ["Pruning", "object", "The right answer stands without it.", "2"] in table(page, "removed")
    assert serious_violations(page) == []
    page.locator("#removed tbody a").last.click()
    expect(page.locator(".samples tbody tr")).to_have_count(1)
    page.get_by_role("link", name="Is it <b>served</b>?").click()
    removed = ["Grounding", "attribute book is purple", "Its image-text score is too low.", "−20.00"]
    expect(page.locator("#readings")).to_be_visible()
    assert removed in table(page, "removed")
    assert [row[2] for row in table(page, "readings")] == ["0.01", "0.99", "0.99"]
    assert serious_violations(page) == []
    page.get_by_role("link", name="Its graph today").click()
    expect(page.locator("#removed")).to_contain_text("book is purple")


def test_an_evaluations_pages_show_its_numbers(page, researcher, monkeypatch):
    monkeypatch.setattr("diagnosis.reasoning.evaluating.findings.LEAST_FOR_A_CLAIM", 5)
    dataset = graphed_dataset(drafted_by="planted")
    run, _ = diagnose(dataset, labels_only=True), evaluate(dataset)
    sign_in(page, researcher)
    page.goto(run.get_absolute_url())

    page.get_by_label("This run").get_by_role("link", name="Reasoning").click()

    expect(page.locator("#warnings")).to_contain_text("This model drafted 5 of the 5 graphs")
    expect(page.locator("#headlines")).to_contain_text("The graph raises causal attribution, causal inference")
    expect(page.locator("#headlines")).to_contain_text("That may be leakage")
    expect(page.locator("#headlines")).to_contain_text("That takes 5 samples, not 4.")
    assert table(page, "scores")[:3] == [
        ["Causal attribution", "5", "0.000", "0.000", "1.000", "0.000"],
        ["Causal inference", "5", "0.010", "0.010", "0.990", "0.010"],
        ["Accuracy", "5", "0.000", "0.000", "1.000", "0.000"],
    ]
    assert table(page, "unspelled-scores")[0][1] == "4"
    # Bonett and Price: 5/7 less 1.96 * sqrt((1 - 25/49) / 7).
    assert ["Accuracy", "Graph less zero-shot", "+1.000", "+0.196", "+1.000"] in table(page, "differences")
    assert table(page, "behaviour") == [["aligned", "5", "0.00", "1.00", "0.01", "0.99", "0.00", "1.00"]]
    assert serious_violations(page) == []
    page.get_by_role("link", name="What about the vase?").click()
    expect(page.locator("#zero_shot")).to_contain_text("Nothing stands out.")
    expect(page.locator("#in_context .tag")).to_have_text("wrong")
    expect(page.locator("#graph dd")).to_have_text(["1.00", "found", *["0.99"] * 4, "1.00", "1.00", "1.00"])
    expect(page.locator(".page-head .tag")).to_have_text(
        ["spells out the answer", "model-labelled", "drafted by this model", f"aligned in run {run.pk}"]
    )
    assert serious_violations(page) == []


def test_no_pages_queries_grow_with_its_samples(as_researcher):
    dataset, counts = graphed_dataset(), []
    for work in [make(dataset, limit=limit) for make in (evaluate, build) for limit in (1, 5)]:
        with CaptureQueriesContext(connection) as queries:
            assert as_researcher.get(work.get_absolute_url()).status_code == 200
        counts.append(len(queries))

    assert counts[::2] == counts[1::2]
    assert as_researcher.get("/reasoning/").text.count(". planted</a>") == 4


def test_the_api_launches_steers_and_reads_an_evaluation(as_admin):
    def post(address, **body):
        return as_admin.post(address, body, content_type="application/json")

    options = {"dataset": graphed_dataset().pk, "model": "planted", "split": "all", "examples": 1}
    assert post("/api/evaluations/", **options, keep_all=True).json() == {"keep_all": ["There is no such option."]}
    address = f"/api/evaluations/{post('/api/evaluations/', **options).json()['id']}/"
    assert post(f"{address}cancel/").json()["status"] == "cancelled"
    assert post(f"{address}resume/").json()["status"] == "queued"

    work_off()

    assert as_admin.get(f"{address}summary/").json()["graph"]["qa"] == 1
    [row] = as_admin.get(f"{address}results/?sample=vase").json()["results"]
    assert (row["spells_out_answer"], row["graph"]["triplets"][0]["words"]) == (True, ["vase", None, "table"])
    exported = b"".join(as_admin.get(f"{address}export/?as=csv").streaming_content).decode("utf-8-sig")
    assert [each["graph_ca"] for each in csv.DictReader(io.StringIO(exported))] == ["1.0"] * 5
    assert as_admin.delete(address).status_code == 204
    assert not Job.objects.exists()


def test_the_commands_write_their_files_and_exit_as_diagnose_does(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("diavlo_site.reasoning_commands.wait_for_job", lambda *_, **__: work_off(Reasoner("rude")))
    graphed_dataset()
    out, summary = tmp_path / "out.jsonl", tmp_path / "summary.json"

    def exit_code(*arguments):
        with pytest.raises(CommandError) as raised:
            call_command(*arguments, "kitchen", "--model=planted")
        return raised.value.returncode

    call_command("evaluate_reasoning", "kitchen", "--model=planted", "--split=all", "--examples=1", summary=summary)
    written = json.loads(summary.read_text())
    assert all(
        set(written[each]) == {"ca", "ci", "qa", "bleu", "rouge"} for each in ("zero_shot", "in_context", "graph")
    )
    assert capsys.readouterr().out == f"{written['evaluation']}\n"

    asking("Is it rude?")
    assert exit_code("build_causal_graphs", f"--out={out}") == 3
    assert [json.loads(line)["status"] for line in out.read_text().splitlines()] == ["done"] * 6 + ["failed"]
    assert exit_code("build_causal_graphs", "--limit=0") == 2
    assert exit_code("evaluate_reasoning", "--examples=16") == 1
    assert Build.objects.count() == 1
