import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.utils import timezone

from annotation.graphs.models import SampleGraph
from diagnosis.inference.protocols import Reply
from diagnosis.reasoning.building import stages
from diagnosis.reasoning.exporting import items_of, rows_of
from diagnosis.reasoning.procedures import BUILD
from diagnosis.reasoning.prompts import prose_of
from diagnosis.reasoning.summaries import summary_of
from tests.diagnosis.reasoning.planting import ASSUMPTION, Reasoner, asking, build, launch, work_off
from tests.planted import BOXES, Helpers

pytestmark = pytest.mark.django_db

MINIMAL = ["cup", "table", "cup on table", ASSUMPTION]


def elements(sample):
    return list(map(str, SampleGraph.objects.get(pk=sample.pk).graph.elements))


def rows(work):
    return list(rows_of(items_of(work)))


@pytest.mark.parametrize("form", [{}, {"kind": "short", "choices": []}])
def test_each_stage_removes_its_own_and_says_why(form):
    sample = asking("Would it be served?", **form)

    [row] = rows(build(sample.dataset))

    assert elements(sample) == MINIMAL
    assert {each["text"]: (each["stage"], each["reason"]) for each in row["removed"]} == {
        "There are clues in the answer.": ("draft", "It gave no triplet."),
        "The fork is beside the bowl.": ("draft", "It gave no triplet."),
        "unicorn": ("ground", "The detector did not find it."),
        "unicorn behind lamp": ("ground", "Its object was removed."),
        "book is purple": ("ground", "Its image-text score is too low."),
        **dict.fromkeys(["lamp", "book", "lamp near book"], ("prune", "The right answer stands without it.")),
    }
    assert "heron" not in str(row)
    stored = SampleGraph.objects.get()
    assert (stored.standing, stored.drafted_by, stored.sufficient) == ("model-labelled", "planted", True)
    assert (stored.rung, stored.graph.objects[0].box) == ("counterfactual", BOXES["cup"])


def test_every_sample_ends_in_a_counted_state():
    plain, _, hard, obvious, untested, _ = samples = [
        asking("What colour is it?"),
        asking("Why is it that colour?"),
        asking("Is it hard?"),
        asking("Is it obvious?"),
        asking("Tell me.", kind="open", choices=[]),
        asking("Is it rude?"),
    ]

    summary = summary_of(build(plain.dataset, Reasoner(refuses="rude")))

    outcomes = {"minimal": 1, "insufficient": 1, "guessable": 1, "untested": 1, "filtered": 1}
    assert summary["outcomes"] == {**outcomes, "protected": 0, "empty": 0}
    assert (summary["done"], summary["pending"], summary["failures"]) == (5, 0, {"It would rather not.": 1})
    assert set(summary["provenance"]["helper_models"]) == {"language", "detector", "image_text"}
    sufficient = dict(SampleGraph.objects.values_list("sample", "sufficient"))
    assert sufficient == {samples[1].pk: True, hard.pk: False, obvious.pk: None, untested.pk: None}
    assert elements(hard) == elements(obvious) == elements(untested)
    assert "lamp near book" in elements(hard)


def test_an_earlier_draft_does_not_outlive_a_build_that_finds_nothing(monkeypatch):
    dataset = asking("Is it served?").dataset
    build(dataset)
    monkeypatch.setattr(Helpers, "detect", lambda *arguments: [])

    [row] = rows(build(dataset))

    assert (row["outcome"], SampleGraph.objects.count()) == ("empty", 0)


def test_keeping_every_question_still_records_its_kind():
    [row] = rows(build(asking("What colour is it?").dataset, keep_all=True))

    assert (row["question_kind"], row["outcome"]) == ("perception", "minimal")


def test_the_same_launch_retries_the_failed_samples_alone():
    asking("Is it served?")
    dataset = asking("Is it rude?").dataset
    first, model = build(dataset, Reasoner(refuses="rude")), Reasoner()

    again = build(dataset, model)

    assert again == first
    assert [row["status"] for row in rows(again)] == ["done", "done"]
    assert all("rude" in request.turns[0] for request in model.requests)


@pytest.mark.django_db(transaction=True)
def test_joining_a_build_while_it_saves_a_graph_is_no_deadlock(monkeypatch, caplog):
    dataset, save, joining = asking("Is it served?").dataset, stages.save_built_graph, []
    asking("Is it poured?")

    def join():
        try:
            return launch(BUILD, dataset)
        finally:
            connection.close()

    def save_while_someone_joins(**fields):
        if not joining:
            joining.append(pool.submit(join))
            time.sleep(0.5)
        return save(**fields)

    monkeypatch.setattr(stages, "save_built_graph", save_while_someone_joins)
    with ThreadPoolExecutor() as pool:
        first = build(dataset)

    assert joining[0].result().pk >= first.pk
    assert "deadlock" not in caplog.text


def test_a_build_never_replaces_a_graph_that_someone_approved_before_or_during_it():
    before, during = asking("Is it served?"), asking("Is it poured?")
    build(before.dataset)
    SampleGraph.objects.filter(sample=before).update(approved_at=timezone.now())
    second = launch(BUILD, before.dataset, model="other")
    SampleGraph.objects.filter(sample=during).update(approved_at=timezone.now())

    work_off()

    assert (second.protected, [row["outcome"] for row in rows(second)]) == (1, ["protected"])
    assert set(SampleGraph.objects.values_list("drafted_by", flat=True)) == {"planted"}
    with pytest.raises(ValueError, match="never replaces"):
        launch(BUILD, before.dataset)


@pytest.mark.parametrize(
    "text", ['{"sentences": "A cup."}', '{"sentences": "A cup."', '{"sentences": "A cup.', "A cup."]
)
def test_an_endpoints_json_is_unwrapped_even_if_cut_short(text):
    assert prose_of(Reply(text)) == "A cup."
