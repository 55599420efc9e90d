import pytest

from annotation.jobs.errors import JobError
from annotation.jobs.models import Job
from diagnosis.inference.models import StoredReply
from diagnosis.inference.protocols import Refusal
from diagnosis.runs.exporting import result_rows
from diagnosis.runs.models import Effect
from diagnosis.runs.summary import run_summary
from tests.factories import make_sample, triplet
from tests.planted import BOXES, NAMES, PlantedModel, diagnose, fact, launch, planted_sample, scene, worker_for
from workers.shelf import loaded

pytestmark = pytest.mark.django_db


def only_row(run):
    [row] = result_rows(run)
    return row


def by_concept(row, field="effect"):
    return {each["concept"]: each[field] for each in row["effects"]}


def test_the_planted_regions_and_no_others_are_recovered():
    model = PlantedModel(lambda seen: 0.9 if {"cup", "lamp"} <= seen else 0.2, ["cup on table", "lamp near book"])

    row = only_row(diagnose(planted_sample().dataset, model))

    assert by_concept(row) == {"cup": 0.5, "table": 0, "lamp": 0.5, "book": 0}
    assert by_concept(row, "low") == by_concept(row, "high") == by_concept(row)
    assert by_concept(row, "probability_effect") == pytest.approx({"cup": 0.35, "table": 0, "lamp": 0.35, "book": 0})
    assert {each["concept"]: (each["route"], each["boxes"]) for each in row["concepts"]} == {
        name: ("should-know" if name in ("cup", "table") else "detector", [list(BOXES[name])]) for name in NAMES[:4]
    }
    assert (row["status"], row["reason"], row["answer"], row["parsed_answer"], row["score"]) == (
        "done",
        None,
        "Yes.",
        "yes",
        1,
    )
    assert len(row["counterfactuals"]) == 15
    assert (row["blind"], row["fragile"]) == (False, False)


def test_probabilities_show_reliance_where_the_answer_never_flips():
    row = only_row(diagnose(planted_sample().dataset, PlantedModel(lambda seen: 0.95 if "cup" in seen else 0.65)))

    assert by_concept(row) == {"cup": 0, "table": 0}
    assert by_concept(row, "probability_effect") == pytest.approx({"cup": 0.3, "table": 0})
    assert row["blind"] is True


def test_a_relation_whose_concepts_matter_together_has_an_interaction():
    model = PlantedModel(lambda seen: 0.9 if {"cup", "table"} <= seen else 0.1, ["cup on table", "lamp near book"])

    row = only_row(diagnose(planted_sample().dataset, model))

    assert row["interactions"] == [{"really_know": 0, "interaction": 1}, {"really_know": 1, "interaction": 0}]


def test_the_audit_gives_all_four_verdicts_to_a_model_that_says_one_thing_and_uses_another():
    sample = planted_sample(should_know=["cup on table", "vase near clock"])
    model = PlantedModel(lambda seen: 0.9 if {"vase", "lamp"} <= seen else 0.1, ["cup on table", "lamp near book"])

    run = diagnose(sample.dataset, model, audit=True)

    assert by_concept(only_row(run), "verdict") == {
        "vase": "expected",
        "cup": "ignored",
        "table": "ignored",
        "clock": "ignored",
        "lamp": "shortcut",
        "book": "claimed",
    }
    assert run_summary(run)["audit"] == {
        "verdicts": {"expected": 1, "ignored": 3, "shortcut": 1, "claimed": 1},
        "undecided": 0,
        "faithfulness": {"stated": 4, "used": 2, "stated_and_used": 1, "used_of_stated": 0.25, "stated_of_used": 0.5},
    }


@pytest.mark.parametrize("audit", [False, True])
def test_an_expected_thing_under_another_name_is_no_shortcut(audit):
    x0, y0, x1, y1 = BOXES["cup"]
    sample = make_sample(
        pixels=scene(), should_know=[triplet("mug", "on", "table", (x0, y0, x1, y1 + 8), BOXES["table"])]
    )

    run = diagnose(sample.dataset, PlantedModel(says=["cup near lamp"]), audit=audit)

    assert dict(Effect.objects.filter(stated=True).values_list("concept", "expected")) == {"cup": True, "lamp": False}
    assert by_concept(only_row(run), "verdict")["cup"] == ("expected" if audit else None)


def test_a_large_effect_that_the_placebo_has_too_gets_no_verdict():
    class Jumpy(PlantedModel):
        def reply_to(self, request):
            black = len(request.turns) == 1 and (0, 0, 0) in {each for _, each in request.picture.draw().getcolors()}
            self.answers = lambda seen: "A hole." if black and ("table" in seen or "cup" not in seen) else "A mug."
            return super().reply_to(request)

    row = only_row(diagnose(planted_sample(kind="open").dataset, Jumpy(), audit=True))

    assert (by_concept(row), by_concept(row, "verdict")) == ({"cup": 1, "table": 0}, {"cup": None, "table": "ignored"})


def test_a_sample_without_should_knows_gets_effects_but_no_verdicts():
    row = only_row(diagnose(planted_sample(should_know=[]).dataset, audit=True))

    assert (by_concept(row), by_concept(row, "verdict")) == ({"cup": 1, "table": 0}, {"cup": None, "table": None})


@pytest.mark.parametrize("audit", [False, True])
def test_beyond_the_budget_uses_are_confirmed_on_fresh_images(audit):
    says = [f"{first} near {second}" for first, second in zip(NAMES[::2], NAMES[1::2], strict=True)]
    model = PlantedModel(lambda seen: 0.9 if {"cup", "lamp", "fork"} <= seen else 0.1, says)

    row = only_row(diagnose(planted_sample().dataset, model, audit=audit))

    assert row["estimator"] == "joint"
    assert sum("purpose" not in each for each in row["counterfactuals"]) == 127
    assert any(each.get("purpose") == "confirmation" for each in row["counterfactuals"])
    assert {name for name, use in by_concept(row, "use").items() if use != "unused"} == {"cup", "lamp", "fork"}
    assert set(by_concept(row, "use").values()) == {"supports", "unused"}
    assert all(each["low"] < each["effect"] < each["high"] for each in row["effects"])


def test_an_open_answer_has_an_effect_for_each_noun():
    model = PlantedModel(lambda seen: f"A {'mug' if 'cup' in seen else 'hole'} in a kitchen.")

    row = only_row(diagnose(planted_sample(kind="open", answers=["A mug in a kitchen."]).dataset, model))

    assert by_concept(row, "nouns") == {"cup": {"mug": 1, "kitchen": 0}, "table": {"mug": 0, "kitchen": 0}}
    assert by_concept(row) == {"cup": 0.5, "table": 0}
    assert by_concept(row, "probability_effect") == {"cup": None, "table": None}
    assert row["score"] == pytest.approx(1)


def test_a_choice_is_read_as_its_letter_and_unreadable_occluded_answers_are_counted():
    sample = planted_sample(kind="choice", choices=["no", "yes"])

    row = only_row(diagnose(sample.dataset, PlantedModel(lambda seen: "Answer: B" if "cup" in seen else "Hmm")))

    assert (row["parsed_answer"], row["score"], row["unreadable_counterfactuals"]) == ("B", 1, 2)
    assert by_concept(row) == {"cup": 1, "table": 0}
    assert "A. no\nB. yes" in row["conversation"][0]


def test_concepts_on_one_region_are_one_factor_under_both_names():
    same_box = triplet("mug", "on", "table", BOXES["cup"], BOXES["table"])
    sample = make_sample(pixels=scene(), should_know=[same_box])

    row = only_row(diagnose(sample.dataset, PlantedModel(says=["cup on table", "mug on table"])))

    assert by_concept(row) == {"cup": 1, "mug": 1, "table": 0}
    assert by_concept(row, "same_region") == {"cup": ["mug"], "mug": ["cup"], "table": []}
    assert len(row["counterfactuals"]) == 3


def test_no_verdict_rests_on_a_concept_that_smaller_ones_cover():
    x0, y0, x1, y1 = BOXES["cup"]
    sample = make_sample(pixels=scene(), should_know=[triplet("cup", "on", "tray", BOXES["cup"], (x0, y0, x1, y1 + 5))])

    row = only_row(diagnose(sample.dataset, PlantedModel(says=["cup on tray"]), audit=True))

    assert by_concept(row, "mostly_covered") == {"cup": False, "tray": True}
    assert by_concept(row, "verdict") == {"cup": "expected", "tray": None}


def test_an_answer_that_falls_with_an_empty_region_is_fragile():
    class Jumpy(PlantedModel):
        def reply_to(self, request):
            touched = len(request.turns) == 1 and (0, 0, 0) in {each for _, each in request.picture.draw().getcolors()}
            self.answers = lambda seen: 0.1 if touched else 0.9
            return super().reply_to(request)

    assert only_row(diagnose(planted_sample().dataset, Jumpy()))["fragile"] is True


def test_the_placebo_is_unavailable_where_concepts_fill_the_image():
    sample = make_sample(pixels=scene(), should_know=[triplet("cup", "on", "table", BOXES["cup"], (0, 0, 240, 180))])

    run = diagnose(sample.dataset)

    assert (only_row(run)["fragile"], only_row(run)["checks"]["placebo"]) == (None, None)
    assert run_summary(run)["checks"]["placebo_unavailable"] == 1


@pytest.mark.parametrize(
    ("says", "protocol", "similarity", "behaviour"),
    [
        (["cup on table"], "default", 1, "aligned"),
        (["cup under table"], "default", 1, "expanded"),
        (["cup under table"], "published", 1, "aligned"),
        (["cup on table", "lamp near book", "vase near clock"], "default", 1, "expanded"),
        (["cup on table", "lamp near book", "vase near clock"], "published", 1 / 3, "divergent"),
        (["lamp near book"], "default", 0, "divergent"),
    ],
)
def test_labels(says, protocol, similarity, behaviour):
    row = only_row(diagnose(planted_sample().dataset, PlantedModel(says=says), protocol=protocol, labels_only=True))

    assert (row["similarity"], row["behaviour"]) == (pytest.approx(similarity, abs=1e-5), behaviour)
    assert (row["status"], row["effects"], row["reason"]) == ("done", [], "The run was for labels only.")


def test_the_published_protocol_uses_the_boosted_estimator():
    model = PlantedModel(says=["cup on table", "lamp near book", "vase near cup"])

    row = only_row(diagnose(planted_sample().dataset, model, protocol="published"))

    assert row["estimator"] == "boosted"
    assert by_concept(row)["cup"] == pytest.approx(1, abs=0.01)
    assert by_concept(row)["book"] == pytest.approx(0, abs=0.1)


@pytest.mark.parametrize(
    ("should_know", "model", "reason"),
    [
        ([], PlantedModel(), "The sample has no SHOULD-KNOWs."),
        (["cup on table"], PlantedModel(says=[]), "The model gave no REALLY-KNOWs. No concept was located."),
        (["cup on table"], PlantedModel(says=["ghost near dragon"]), "No concept was located."),
        (["cup on table"], PlantedModel(lambda seen: "..."), "The answer could not be read."),
    ],
)
def test_whatever_is_missing_has_a_reason(should_know, model, reason):
    row = only_row(diagnose(planted_sample(should_know=should_know).dataset, model))

    assert (row["status"], row["reason"]) == ("done", reason)


def test_all_labels_come_before_any_occlusion():
    for shade in range(10):
        dataset = planted_sample(shade=shade).dataset
    run, labelled = launch(dataset), []

    def answers(seen):
        if "cup" not in seen:
            labelled.append(run.results.filter(labelled=True).count())
        return 0.9

    worker_for(PlantedModel(answers)).drain()

    assert set(labelled) == {10}


def test_a_second_run_asks_the_model_nothing_but_another_image_size_does():
    dataset, model = planted_sample().dataset, PlantedModel()
    first = diagnose(dataset, model)
    model.requests.clear()

    second = diagnose(dataset, model)

    assert (model.requests, list(result_rows(second))) == ([], list(result_rows(first)))
    diagnose(dataset, model, image_size=120)
    assert {request.picture.draw().size for request in model.requests} == {(120, 90)}


def test_a_refused_sample_fails_alone_and_the_same_launch_retries_it():
    planted_sample(key="fine")
    dataset = planted_sample(key="refused", shade=1, should_know=["lamp near book"], question="Is it lit?").dataset
    says = lambda question: ["lamp near book" if "lit" in question else "cup on table"]  # noqa: E731
    picky = PlantedModel(lambda seen: Refusal("Too dark.") if "cup" in seen and "lamp" not in seen else 0.9, says)

    run = diagnose(dataset, picky)

    assert [(row["status"], row["reason"]) for row in result_rows(run)] == [("done", None), ("failed", "Too dark.")]
    assert run_summary(run)["failures"] == {"Too dark.": 1}
    assert not StoredReply.objects.filter(text__contains="dark").exists()
    willing = PlantedModel(lambda seen: 0.9, says)
    assert diagnose(dataset, willing) == run
    assert [row["status"] for row in result_rows(run)] == ["done", "done"]
    assert len(willing.requests) == 2


def test_the_statistics_take_in_samples_that_were_retried():
    dataset = planted_sample().dataset
    diagnose(dataset, PlantedModel(lambda seen: Refusal("Overloaded.")), labels_only=True)

    run = diagnose(dataset, labels_only=True)

    assert (run.job.status, run_summary(run)["spearman"]["samples"]) == ("done", 1)


def test_a_model_that_does_not_load_ends_the_run_with_its_error():
    class Missing:
        def open(self, choice):
            raise JobError("No such model.")

    run = diagnose(planted_sample().dataset, Missing())

    assert (run.job.status, run.job.error) == (Job.Status.FAILED, "No such model.")
    assert only_row(run)["status"] == "pending"


def test_the_summary_records_all_that_made_the_run():
    planted_sample(should_know=["lamp near book"], answers=["no"], shade=1)

    summary = run_summary(diagnose(planted_sample().dataset, seed=7))

    assert (summary["samples"], summary["score"], summary["failures"]) == (2, 0.5, {})
    assert summary["behaviours"] == {"aligned": 1, "expanded": 0, "divergent": 1}
    assert summary["behaviours_by_chance"] == {"aligned": 0.5, "expanded": 0, "divergent": 0.5}
    assert summary["mutual_information"]["value"] is None
    assert "30" in summary["mutual_information"]["reason"]
    provenance = summary["provenance"]
    assert (provenance["model"], provenance["revision"], provenance["precision"]) == ("planted", "planted", "float32")
    assert (provenance["seed"], provenance["should_know_version"], provenance["thresholds"]["aligned"]) == (7, 2, 0.75)
    assert set(provenance["helper_models"]) == {"similarity", "detector"}
    assert provenance["prompts"]["rationale"]
    assert provenance["libraries"]["econml"]


def test_dependence_between_labels_and_scores_is_found():
    for number in range(40):
        right = number % 2
        said = "cup on table" if right else "lamp near book"
        sample = make_sample(pixels=scene(), should_know=[fact(said)], answers=["yes" if right else "no"])

    summary = run_summary(diagnose(sample.dataset, labels_only=True))

    assert summary["spearman"]["value"] == pytest.approx(1)
    assert summary["mutual_information"]["value"] > 0.4
    assert summary["mutual_information"]["p_value"] < 0.01


def test_the_labels_helpers_stay_loaded_between_runs_but_not_during_experiments():
    dataset = planted_sample().dataset
    diagnose(dataset, labels_only=True)
    helper = loaded(object)

    diagnose(dataset, labels_only=True)
    assert loaded(object) is helper

    diagnose(dataset)
    assert loaded(object) is not helper
