import json
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import ttest_rel

from annotation.graphs.causal.storing import graphs_purged, save_built_graph
from annotation.graphs.causal.values import CausalGraph, Thing
from annotation.graphs.models import SampleGraph
from diagnosis.inference.models import StoredReply
from diagnosis.inference.protocols import Request
from diagnosis.method.splits import split_images
from diagnosis.reasoning.evaluating import stages
from diagnosis.reasoning.evaluating.comparing import Scores
from diagnosis.reasoning.evaluating.findings import headlines
from diagnosis.reasoning.exporting import items_of, rows_of
from diagnosis.reasoning.models import Reasoning
from diagnosis.reasoning.procedures import EVALUATION
from diagnosis.reasoning.removing import delete_work
from diagnosis.reasoning.summaries import summary_of
from tests.diagnosis.reasoning.planting import Reasoner, asking, evaluate, graphed_dataset, launch, work_off
from tests.mock_endpoint import MockEndpoint, pixels_of, serving, turns_of
from workers.adapters.vlm import open_model

pytestmark = pytest.mark.django_db


def test_a_model_that_needs_its_graph_gains_from_that_and_not_from_another():
    summary = summary_of(evaluate(graphed_dataset()))

    assert summary["graph"] == pytest.approx({"ca": 1, "ci": 0.99, "qa": 1, "bleu": 1, "rouge": 1})
    for setting in ("zero_shot", "in_context", "control"):
        assert [summary[setting][score] for score in ("ca", "ci", "qa")] == pytest.approx([0, 0.01, 0])
    assert summary["control"]["rouge"] == pytest.approx(4 / 5)
    assert summary["differences"]["graph_less_control"]["qa"]["low"] > 0
    assert (summary["samples"], summary["without_spelled_out"]["samples"]) == (5, 4)
    assert summary["graphs"] == {"spell_out_the_answer": 1, "drafted_by_this_model": 0, "model_labelled": 5}
    assert set(summary["provenance"]["helper_models"]) == {"judge", "contextual_words", "static_words"}


def test_a_model_is_warned_of_its_own_graphs_under_any_of_its_names():
    summary = summary_of(evaluate(graphed_dataset(drafted_by="/models/Planted"), model="someone/planted"))

    assert summary["warnings"][0].startswith("This model drafted 5 of the 5 graphs")


@pytest.mark.parametrize("split", ["test", "all"])
def test_examples_come_from_the_training_split_and_their_images_are_never_scored(split):
    dataset, model = graphed_dataset(), Reasoner()
    for shade in range(6):
        twin = asking("What about the fork?", shade)
        save_built_graph(sample=twin, graph=CausalGraph.of([Thing("fork")]), drafted_by="")

    evaluation = evaluate(dataset, model, split=split)

    splits = split_images(list(dataset.samples.values_list("image", flat=True)), seed=0)
    example = dataset.samples.get(key=evaluation.examples[0]["id"])
    expected = {image for image in splits if image != example.image_id and split in ("all", splits[image])}
    assert splits[example.image_id] == "train"
    assert sorted(evaluation.items.values_list("sample__image", flat=True)) == sorted([*expected] * 2)
    assert all(case.lender.image_id != case.sample.image_id for case in evaluation.items.all())
    with_answer = [request.turns[0] for request in model.requests if "Answer: tea" in request.turns[0]]
    assert len(with_answer) == 2 * 2 * len(expected)
    assert all(text.count("Answer:") == 1 and example.question in text and "Facts" not in text for text in with_answer)


def test_what_cannot_be_scored_is_null_and_not_zero():
    dataset = graphed_dataset()
    dataset.samples.update(rationales=[])
    SampleGraph.objects.update(content=CausalGraph.of(["Forks are for eating."]).as_json())

    summary = summary_of(evaluate(dataset))

    assert summary["scored"] == {"ca": 0, "ci": 5, "qa": 5, "bleu": 0, "rouge": 0}
    assert summary["graph"]["ca"] is summary["graph"]["bleu"] is None


def test_a_refusal_in_one_setting_takes_the_sample_out_of_all():
    summary = summary_of(evaluate(graphed_dataset(), Reasoner(refuses="means tea")))

    # The vase's own graph, and the control that it was lent to.
    assert summary["failures"] == {"It would rather not.": 2}
    assert summary["scored"]["qa"] == 3


def test_graphs_are_scored_as_they_were_at_the_launch():
    evaluation = launch(EVALUATION, graphed_dataset(), split="all", examples=1)
    SampleGraph.objects.all().delete()

    work_off()

    assert summary_of(evaluation)["graph"]["ca"] == 1


def test_a_withdrawal_empties_the_copies_of_a_seeded_graph():
    dataset = graphed_dataset()
    SampleGraph.objects.update(origin="seeded")
    finished, evaluation = evaluate(dataset), launch(EVALUATION, dataset, split="all", examples=1)

    graphs_purged.send(SampleGraph, sample_ids=[dataset.samples.get(key="vase").pk])
    work_off()

    assert "means tea" not in str(list(evaluation.items.values()))
    assert "vase on table" not in str(list(rows_of(items_of(finished))))
    assert sum("withdrew" in (row["reason"] or "") for row in rows_of(items_of(evaluation))) == 2
    assert not StoredReply.objects.filter(text__contains="vase on table").exists()
    assert StoredReply.objects.filter(text__contains=" on table").exists()


@pytest.mark.parametrize("during", ["reasonings_of", "match_triplets"])
def test_a_withdrawal_during_a_step_leaves_no_words_either(monkeypatch, during):
    dataset, work = graphed_dataset(), getattr(stages, during)
    SampleGraph.objects.update(origin="seeded")

    def overtaken(*arguments):
        graphs_purged.send(SampleGraph, sample_ids=[dataset.samples.get(key="vase").pk])
        return work(*arguments)

    monkeypatch.setattr(stages, during, overtaken)
    evaluate(dataset)

    assert "vase" not in str(list(Reasoning.objects.values("text", "triplets")))
    assert not StoredReply.objects.filter(text__contains="vase on table").exists()


def test_a_failed_sample_leaves_no_reply_that_a_withdrawal_could_not_find():
    dataset = graphed_dataset()
    SampleGraph.objects.update(origin="seeded")
    evaluation = evaluate(dataset, Reasoner(refuses="other images"))

    assert summary_of(evaluation)["done"] == 0
    assert StoredReply.objects.exists()
    assert not StoredReply.objects.filter(text__contains=" on table").exists()


@pytest.mark.parametrize(("spelled_out", "warnings"), [(0, 0), (6, 1), (12, 1)])
def test_the_headlines_warn_of_leakage_once(spelled_out, warnings):
    values = np.zeros((12, 4, 5))
    values[:, 2] = 1

    said = str(list(headlines(Scores(np.arange(12), np.arange(12), np.arange(12) < spelled_out, values))))

    assert "The graph raises" in said
    assert said.count("leakage") == warnings


def test_deleting_an_evaluation_leaves_no_reply_that_repeats_a_seeded_graph():
    dataset = graphed_dataset()
    SampleGraph.objects.update(origin="seeded")
    evaluation, repeats = evaluate(dataset), StoredReply.objects.filter(text__contains=" on table")
    assert repeats.exists()

    delete_work(evaluation)

    assert not repeats.exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"examples": 9}, "too few for 9 in-context examples"),
        ({"examples": 0}, "from 1 to 16"),
        ({"split": "train"}, "The split is one of"),
        ({"seed": -1}, "The seed lies between"),
        ({"model": "google/flan-t5-large"}, "cannot judge itself"),
    ],
)
def test_a_launch_that_cannot_work_says_why(options, message):
    with pytest.raises(ValueError, match=message):
        launch(EVALUATION, graphed_dataset(), **options)


def test_intervals_are_students_paired_ones_and_repeating_an_image_does_not_narrow_them():
    values = np.random.default_rng(0).random((12, 4, 5))
    once = Scores(np.arange(12), np.arange(12), np.zeros(12, bool), values)

    estimate = once.difference("graph", "zero_shot", "ci")

    assert estimate.interval == pytest.approx(ttest_rel(values[:, 2, 1], values[:, 0, 1]).confidence_interval())
    assert once.where(np.arange(36) % 12).difference("graph", "zero_shot", "ci") == pytest.approx(estimate)


class Served(MockEndpoint):
    """Follows the schema for sentences too."""

    def complete(self, body):
        if "Question:" not in (turns := turns_of(body))[0]:
            return super().complete(body)
        text = self.model.reply_to(Request(turns, pixels_of(body))).text
        content = json.dumps({"sentences": text}) if "response_format" in body else text
        return {"choices": [{"message": {"content": content}, "finish_reason": "stop"}]}


@pytest.mark.parametrize("schemas", [True, False])
def test_a_model_at_an_endpoint_is_scored_alike(schemas, monkeypatch):
    monkeypatch.setattr("tests.mock_endpoint.MockEndpoint", Served)
    with serving(Reasoner(), schemas=schemas) as server:
        evaluation = evaluate(graphed_dataset(), SimpleNamespace(open=open_model), endpoint=server.url, limit=2)

    summary = summary_of(evaluation)

    assert (summary["done"], summary["provenance"]["constrained_decoding"]) == (2, schemas)
    assert summary["graph"] == pytest.approx({"ca": 1, "ci": 0.99, "qa": 1, "bleu": 1, "rouge": 1})
