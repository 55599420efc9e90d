import json

import pytest

from annotation.formats.faults import BadInput
from annotation.jobs.control import resume_job
from diagnosis.inference.protocols import Refusal
from diagnosis.runs.exporting import result_rows, results_as_text
from diagnosis.runs.importing import import_run
from diagnosis.runs.models import Run
from diagnosis.runs.options import RunOptions
from diagnosis.runs.summary import run_summary
from tests.factories import approve
from tests.planted import NAMES, PlantedModel, diagnose, fact, planted_sample, worker_for

pytestmark = pytest.mark.django_db

RECORDED = {
    "id": 7,
    "answer": "Yes.",
    "really_know": [{"subject": "Cup", "relation": "on", "object": "table"}],
    "counterfactuals": [
        {"hidden": ["cup"], "answer": "No"},
        {"hidden": ["Table"], "answer": "yes"},
        {"hidden": ["cup", "table"], "answer": ""},
    ],
}


@pytest.fixture
def analyse(tmp_path):
    def analysed(dataset, content, **options):
        path = tmp_path / "run.jsonl"
        path.write_text(content if isinstance(content, str) else "\n".join(map(json.dumps, content)), encoding="utf-8")
        run = import_run(dataset=dataset, path=path, options=RunOptions("elsewhere", **options))
        worker_for(PlantedModel(lambda seen: 1 / 0)).drain()
        return Run.objects.get(pk=run.pk)

    return analysed


def test_a_recorded_run_is_labelled_and_its_effects_estimated(analyse):
    [row] = result_rows(analyse(planted_sample(key="7").dataset, [RECORDED]))

    assert (row["status"], row["score"], row["behaviour"], row["unreadable_counterfactuals"]) == (
        "done",
        1,
        "aligned",
        1,
    )
    assert [(each["concept"], each["effect"], each["verdict"]) for each in row["effects"]] == [
        ("cup", 1, None),
        ("table", 0, None),
    ]


def test_raw_text_is_parsed_and_held_to_the_rationale(analyse):
    line = {
        "id": "7",
        "answer": "yes",
        "rationale": "* A cup.",
        "structured": "1. (cup, on, table)\n2. (dog, has, ball)",
    }

    [row] = result_rows(analyse(planted_sample(key="7").dataset, [line]))

    assert [each["subject"] for each in row["really_know"]] == ["cup"]
    assert row["reason"] == "No counterfactuals were recorded."


def test_a_table_that_cannot_tell_effects_apart_says_so(analyse):
    line = {**RECORDED, "counterfactuals": RECORDED["counterfactuals"][:2]}

    [row] = result_rows(analyse(planted_sample(key="7").dataset, [line]))

    assert row["effects"] == []
    assert "too few images" in row["reason"]


@pytest.mark.parametrize("concepts", [4, 10])
def test_exported_results_come_back_whole(analyse, concepts):
    planted_sample(kind="open", question="Describe it.", shade=1)
    planted_sample(question="Refuse this.", shade=2)
    dataset = planted_sample().dataset

    class Model(PlantedModel):
        def reply_to(self, request):
            if "Refuse" in request.turns[0]:
                return Refusal("Refused.")
            wordy = "Describe" in request.turns[0]
            self.answers = lambda seen: (
                ("A mug." if "cup" in seen else "A hole.") if wordy else 0.1 + 0.8 * ("cup" in seen)
            )
            return super().reply_to(request)

    says = [f"{NAMES[n]} near {NAMES[n + 1]}" for n in range(0, concepts, 2)]
    run = diagnose(dataset, Model(says=says), audit=True)

    again = analyse(dataset, "".join(results_as_text(run, form="jsonl")))

    assert list(result_rows(again)) == list(result_rows(run))


def test_every_fault_is_named_with_its_line_and_nothing_is_stored(analyse):
    for key in "789":
        dataset = planted_sample(key=key).dataset
    lines = [
        RECORDED,
        RECORDED,
        {**RECORDED, "id": "absent"},
        {"id": 8, "really_know": []},
        {"id": 9, "answer": "no", "counterfactuals": [{"hidden": ["cup"], "answer": "x", "probability": 2}, {}]},
    ]

    with pytest.raises(BadInput) as caught:
        analyse(dataset, "\n".join(map(json.dumps, lines)) + "\n{broken")

    assert [fault.place.number for fault in caught.value.faults] == [2, 3, 4, 5, 5, 5, 5, 6]
    assert "entry 1: `probability` must lie between 0 and 1" in str(caught.value)
    assert not Run.objects.exists()


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_list_is_refused_with_the_cause(analyse, indent):
    with pytest.raises(BadInput, match="one JSON list"):
        analyse(planted_sample(key="7").dataset, json.dumps([RECORDED], indent=indent))


def test_a_file_with_a_byte_order_mark_and_blank_lines_reads_the_same(analyse):
    dataset = planted_sample(key="7").dataset

    untidy = analyse(dataset, "\ufeff\r\n" + json.dumps(RECORDED) + "\r\n\r\n")

    assert list(result_rows(untidy)) == list(result_rows(analyse(dataset, [RECORDED])))


def test_recorded_verdicts_follow_new_should_knows(analyse):
    sample = planted_sample(key="7")
    run = analyse(sample.dataset, [RECORDED], audit=True)
    assert next(result_rows(run))["effects"][0]["verdict"] == "expected"

    approve(sample, [fact("lamp near book")])

    worker_for(PlantedModel()).drain()
    [row] = result_rows(run)
    assert (row["effects"][0]["verdict"], row["effects_stale"], row["status"]) == ("shortcut", False, "done")


def test_retrying_does_not_score_a_sample_without_an_answer_as_wrong(analyse):
    planted_sample(key="8")
    run = analyse(planted_sample(key="7").dataset, [RECORDED, {"id": 8, "status": "failed", "reason": "Timed out."}])

    resume_job(run.job)
    worker_for(PlantedModel()).drain()

    assert [(row["status"], row["score"]) for row in result_rows(run)] == [("done", 1), ("failed", None)]
    assert run_summary(run)["failures"] == {"Timed out.": 1}


def test_verdicts_in_the_file_do_not_make_an_audit_of_labels_only(analyse):
    line = {**RECORDED, "effects": [{"concept": "cup", "verdict": "expected"}]}

    assert run_summary(analyse(planted_sample(key="7").dataset, [line], labels_only=True))["audit"] is None
