import html
import json
import re
import subprocess
import sys

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from scipy.stats import spearmanr

from annotation.jobs.control import cancel_job
from annotation.jobs.models import Job
from annotation.proposing.protocols import Detection
from diagnosis.method.behaviour import Thresholds
from diagnosis.reports.models import JudgedPair, Note
from diagnosis.runs.importing import import_run
from diagnosis.runs.models import Run
from diagnosis.runs.options import RunOptions
from diagnosis.runs.summary import run_summary
from tests.diagnosis.reports.reading import keys_in, listed, saved
from tests.diagnosis.reports.teatime import result_of, second_run, teatime
from tests.factories import approve, make_dataset, make_sample, triplet
from tests.planted import BOXES, NAMES, Helpers, PlantedModel, diagnose, fact, launch, planted_sample, scene, worker_for

pytestmark = pytest.mark.django_db


def recorded(dataset, tmp_path, rows, model="recorded"):
    (tmp_path / "run.jsonl").write_text("\n".join(map(json.dumps, rows)))
    run = import_run(dataset=dataset, path=tmp_path / "run.jsonl", options=RunOptions(model))
    worker_for(PlantedModel()).drain()
    run.refresh_from_db()
    return run


def said(*texts):
    return [dict(zip(("subject", "relation", "object"), text.split(), strict=True)) for text in texts]


def pages_of(run):
    ends = ("", "samples/", "thresholds/", "thresholds/judge/", "method/", "report.html")
    return [*(f"/runs/{run.pk}/{end}" for end in ends), run.results.first().get_absolute_url(), "/runs/overview/"]


def test_every_mark_and_count_leads_to_its_samples(as_researcher):
    run = teatime(audit=True)
    page = as_researcher.get(run.get_absolute_url()).text
    marks = re.findall(r'<a href="([^"]+)"><title>(.*?)</title>', page)

    assert len(marks) == page.count("<title>") - 1 - page.count("…<title>") > 40
    for address, title in dict(marks).items():
        found = keys_in(as_researcher.get(html.unescape(address)).text)
        count = re.search(r"(\d+) (?:\w+ )?samples?$|: (\d+) (?:of \d|aligned|expanded|divergent)", title)
        assert len(found) == int(count[1] or count[2]) if count else found, title
    assert listed(as_researcher, run, "finding=wrong-reasons") == ["astray", "blind", "wordy"]
    assert listed(as_researcher, run, "pattern=reversed") == listed(as_researcher, run, "finding=contradicted")
    assert listed(as_researcher, run, "behaviour=aligned&aligned=0.6&category=study") == ["loose"]
    assert listed(as_researcher, run, "q=WHITE") == ["describing"]
    assert listed(as_researcher, run, "q=books&finding=wrong&sort=-similarity") == ["reversed", "describing"]
    assert listed(as_researcher, run, "q=%25") == listed(as_researcher, run, "missed=zebra") == []
    chance = [float(row[5]) for row in saved(as_researcher, run.get_absolute_url(), "behaviours")]
    assert chance == pytest.approx(list(run_summary(run)["behaviours_by_chance"].values()))


def test_concepts_on_one_region_count_once_and_a_covered_one_is_never_called_idle(as_researcher):
    x0, y0, x1, y1 = BOXES["lamp"]
    should_know = [
        triplet("cup", "is", "mug", BOXES["cup"], (10, 10, 46, 47)),
        triplet("lamp", "on", "shelf", BOXES["lamp"], (x0 - 2, y0 - 2, x1 + 2, y1 + 2)),
    ]
    sample = make_sample(pixels=scene(), should_know=should_know, answers=["yes"])
    run = diagnose(sample.dataset, PlantedModel(says=["cup near mug", "lamp on shelf"]), audit=True)
    address = run.get_absolute_url()

    assert saved(as_researcher, address, "used") == [["cup", "1", "1"]]
    assert saved(as_researcher, address, "idle") == saved(as_researcher, address, "ignored") == [["lamp", "1", "1"]]
    assert sum(int(count) for _, count in saved(as_researcher, address, "effects")) == 2
    assert [int(row[2]) for row in saved(as_researcher, address, "verdicts")] == [1, 1, 0, 0]
    assert "unknown: mostly covered" in as_researcher.get(run.results.get().get_absolute_url()).text


def test_a_concept_named_by_another_word_is_not_missed(as_researcher):
    should_know = [triplet("mug", "on", "desk", BOXES["cup"], BOXES["book"])]
    run = diagnose(make_sample(pixels=scene(), should_know=should_know).dataset)

    assert saved(as_researcher, run.get_absolute_url(), "missed") == [["desk", "1", "1"]]


def test_an_open_answer_is_neither_right_nor_wrong_and_has_a_map_of_its_nouns(as_researcher):
    sample = planted_sample(kind="open", answers=["A cup"])
    model = PlantedModel(lambda seen: f"A {'cup' if 'cup' in seen else 'shadow'} and a window.")
    run = diagnose(sample.dataset, model)
    address = run.results.get().get_absolute_url()

    assert saved(as_researcher, address, "nouns") == [["cup", "1.0", "0.0"], ["table", "0.0", "0.0"]]
    assert "lost 1 of 2 nouns" in as_researcher.get(address).text
    assert listed(as_researcher, run, "finding=right") == listed(as_researcher, run, "finding=wrong") == []
    assert saved(as_researcher, run.get_absolute_url(), "scores")[0][:3] == ["BERTScore", "aligned", "1"]


def test_an_effect_that_the_placebo_shares_is_not_called_nothing(as_researcher):
    class Touchy(PlantedModel):
        def reply_to(self, request):
            untouched = request.picture.draw().tobytes() == scene().tobytes()
            self.answers = lambda seen: "A cup." if untouched else "A shadow."
            return super().reply_to(request)

    run = diagnose(planted_sample(kind="open", answers=["A cup"]).dataset, Touchy())

    assert "discounted: a placebo does the same" in as_researcher.get(run.results.get().get_absolute_url()).text
    assert (len(listed(as_researcher, run, "finding=fragile")), listed(as_researcher, run, "use=idle")) == (1, [])


def test_the_detectors_thresholds_are_swept_from_stored_detections(as_researcher, monkeypatch):
    boxes = [("vase", (0, 100, 50, 150), 0.9), ("vase", (20, 100, 70, 150), 0.8), ("clock", BOXES["clock"], 0.42)]
    monkeypatch.setattr(Helpers, "detect", lambda *arguments: [Detection(*each) for each in boxes])
    run = diagnose(planted_sample().dataset, PlantedModel(says=["vase near clock"]))
    address = f"/runs/{run.pk}/thresholds/"

    detected = {float(at): int(count) for at, count, _ in saved(as_researcher, address, "detector")}
    assert [detected[at] for at in (0.4, 0.45, 0.9, 0.95)] == [2, 1, 1, 0]
    # The two vases overlap by 3/7.
    assert [int(row[1]) for row in saved(as_researcher, address, "overlap")] == [1] * 4 + [2] * 6
    assert [len(listed(as_researcher, run, query)) for query in ("overlap=0.4", "overlap=0.5", "detected=1")] == [
        0,
        1,
        0,
    ]


def test_a_larger_run_gets_its_correlation_and_no_more_queries(as_researcher, tmp_path):
    dataset, texts = make_dataset(), ["cup on table", "cup near table", "cup near lamp", "vase near lamp"]
    rows = [
        {"id": make_sample(dataset, should_know=[triplet()]).key, "answer": "cup" if n % 4 < 2 or n % 9 == 0 else "dog"}
        | {"really_know": said(texts[n % 4])}
        for n in range(36)
    ]
    queries = []
    for some in (rows[:4], rows):
        run = recorded(dataset, tmp_path, some)
        as_researcher.get(run.get_absolute_url())
        with CaptureQueriesContext(connection) as made:
            assert all(as_researcher.get(address).status_code == 200 for address in pages_of(run))
        queries.append(len(made))

    expected = spearmanr([-(n % 4) for n in range(36)], [row["answer"] == "cup" for row in rows]).statistic
    spearman, information = saved(as_researcher, run.get_absolute_url(), "dependence")
    assert (float(spearman[1]), float(information[1])) == pytest.approx(
        (expected, run_summary(run)["mutual_information"]["value"])
    )
    assert "Better reasons go with better scores." in as_researcher.get(run.get_absolute_url()).text
    assert float(saved(as_researcher, "/runs/overview/", "scores")[0][4]) == pytest.approx(expected)
    assert queries[1] <= queries[0] + 2


def test_runs_that_lack_something_say_so(as_researcher, tmp_path):
    sample = planted_sample(should_know=())
    rows = [
        {"hidden": hidden, "answer": "No" if "cup" in hidden else "Yes"} for hidden in (["cup"], ["table"], NAMES[:2])
    ]
    row = {"id": sample.key, "answer": "Yes", "really_know": said("cup on table"), "counterfactuals": rows}
    runs = {
        "The recording lacks boxes": recorded(sample.dataset, tmp_path, [row]),
        "The run was for labels only": diagnose(sample.dataset, labels_only=True),
        "The model gave no REALLY-KNOWs": diagnose(sample.dataset, PlantedModel(lambda seen: "", []), image_size=100),
        "No findings yet": launch(sample.dataset, model="queued"),
    }

    for words, run in runs.items():
        first = runs["The recording lacks boxes"]
        pair = [f"/runs/compare/{first.pk}/{run.pk}/{end}" for end in ("", f"samples/{sample.pk}/") if run != first]
        responses = [as_researcher.get(address) for address in (*pages_of(run), *pair)]
        assert {response.status_code for response in responses} == {200}
        text = re.sub(r"<style>.*</style>", "", "".join(response.text for response in responses), flags=re.S)
        assert words in text
        assert not re.search(r"\bnan\b|>None<", text)
    assert listed(as_researcher, first, "finding=shortcut") == []


def test_stale_effects_and_a_failed_job_are_announced_with_their_remedies(as_admin, as_researcher):
    sample = planted_sample()
    run = diagnose(sample.dataset)
    approve(sample, [fact("lamp near book")])
    worker_for(PlantedModel()).drain()
    approve(sample, [fact("lamp on book")])
    cancel_job(Run.objects.get().relabelling)
    Job.objects.filter(pk=run.job_id).update(status=Job.Status.FAILED, error="The model is gone.")

    for client, is_admin in ((as_admin, True), (as_researcher, False)):
        page = client.get(run.get_absolute_url()).text
        assert all(words in page for words in ("1 sample are stale", "1 label still rests", "The model is gone."))
        assert {f"/runs/{run.pk}/{action}/" in page for action in ("refresh", "relabel", "resume", "delete")} == {
            is_admin
        }


def test_peoples_and_models_text_stays_text(as_researcher, tmp_path):
    attack = "=1+1<script>\\input{x}&_\x0b"
    sample = make_sample(question=attack, category=attack, should_know=[triplet(subject=attack)])
    row = {"id": sample.key, "answer": attack, "rationale": attack, "really_know": said("<script> on table")}
    run = recorded(sample.dataset, tmp_path, [row], model="<script>")
    address = run.get_absolute_url()

    assert not any("<script>" in as_researcher.get(each).text for each in pages_of(run))
    assert saved(as_researcher, address, "categories")[0][0] == f"'{attack}"
    assert r"=1+1\textless{}script\textgreater{}\textbackslash{}input\{x\}\&\_  & aligned & 0 & 0\%" in (
        as_researcher.get(f"{address}?download=categories.tex").text
    )
    assert "&lt;script&gt;\\input{x}&amp;_ <" in as_researcher.get(f"{address}?download=categories.svg").text


def test_bad_requests_get_a_reason_and_change_nothing(as_researcher, as_admin, admin, client):
    run, other = teatime(labels_only=True), launch(planted_sample().dataset)
    result, base = result_of(run, "sound"), run.get_absolute_url()
    refusals = {
        f"{base}samples/?effect=nan": "“effect” in the address",
        f"{base}samples/?q=%00": "Null characters",
        f"{base}thresholds/?divergent=0.9": "no higher than the aligned",
        f"/runs/compare/{run.pk}/{run.pk}/": "two different runs",
        f"/runs/compare/{run.pk}/{other.pk}/": "share no sample",
        f"/runs/overview/?run={10**30}": "not one of the available choices",
    }
    for address, words in refusals.items():
        response = as_researcher.get(address)
        assert (response.status_code, words in response.text) == (400, True), address
    for address in (f"{base}?download=gaps.svg", f"/runs/{other.pk}/samples/{result.pk}/", f"{base}samples/{10**30}/"):
        assert as_researcher.get(address).status_code == 404
    assert {client.get(address).status_code for address in pages_of(run)} == {302}
    assert as_researcher.post(f"/runs/compare/{run.pk}/{other.pk}/relabel/", {"like": run.pk}).status_code == 403

    response = as_researcher.post(result.get_absolute_url(), {"tags": "x" * 41, "note": "Worth keeping"})
    assert "at most 40 characters" in response.text and "Worth keeping</textarea>" in response.text
    note = Note.objects.create(result=result, author=admin, text="Mine")
    as_researcher.post(result.get_absolute_url(), {"unnote": note.pk})
    assert list(Note.objects.all()) == [note]
    as_admin.post(result.get_absolute_url(), {"unnote": note.pk})
    assert not Note.objects.exists()
    pair = {"result": result.pk, "really_know": 0, "should_know": result.should_know_ids[0], "verdict": "same"}
    for change, count in (({"really_know": 1}, 0), ({"verdict": "?"}, 0), ({}, 1), ({}, 1), ({"undo": ""}, 0)):
        as_researcher.post(f"{base}thresholds/judge/", pair | change)
        assert JudgedPair.objects.count() == count


def test_the_compare_command_prints_the_comparison_and_names_what_differs(capsys):
    first = teatime(labels_only=True)
    second = second_run(first, labels_only=True, protocol="published", thresholds=Thresholds(divergent=0.3))

    call_command("compare", first.pk, second.pk)

    printed = capsys.readouterr().out
    assert f"protocol: default in run {first.pk}; published in run {second.pk}" in printed
    assert f"diavlo relabel {second.pk} --divergent 0.35 --aligned 0.75 --contradiction 0.9" in printed
    assert re.search(r"\nDivergent +8 +0\.25 +0\.00 +−0\.250 ", printed)
    assert re.search(r"\ndivergent +2 +0 +0 +0\n", printed)
    with pytest.raises(CommandError, match="two different runs"):
        call_command("compare", first.pk, first.pk)


def test_the_pages_load_no_heavy_library():
    script = (
        "import sys, django; django.setup(); import diagnosis.reports.urls;"
        "print({'torch', 'econml', 'sklearn', 'numba', 'textblob', 'pandas', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"
