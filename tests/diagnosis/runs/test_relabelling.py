import pytest

from annotation.graphs.models import ShouldKnow
from annotation.graphs.versions import purge_should_knows
from annotation.jobs.models import Job
from diagnosis.method.behaviour import Thresholds
from diagnosis.reports.frames import Frame
from diagnosis.runs.exporting import result_rows, results_as_text
from diagnosis.runs.relabelling import relabel_run
from diagnosis.runs.staleness import refresh_stale_effects
from diagnosis.runs.summary import run_summary
from tests.factories import approve, triplet
from tests.planted import BOXES, Helpers, PlantedModel, diagnose, fact, planted_sample, worker_for

pytestmark = pytest.mark.django_db


def after_work(run, model=None):
    """The run's one row, once a worker has caught up; without `model`, asking one is an error."""
    worker_for(model or PlantedModel(lambda seen: 1 / 0)).drain()
    assert not Job.objects.exclude(status=Job.Status.DONE).exists()
    run.refresh_from_db()
    return next(result_rows(run))


def test_new_should_knows_relabel_a_run_without_its_model():
    sample = planted_sample()
    run = diagnose(sample.dataset)

    approve(sample, [fact("lamp near book")])

    assert run_summary(run)["awaiting_relabelling"] == 1
    row = after_work(run)
    assert (row["behaviour"], row["should_know"]) == (
        "divergent",
        [{"subject": "lamp", "relation": "near", "object": "book"}],
    )
    assert run_summary(run)["provenance"]["should_know_version"] == 2


def test_many_changes_share_one_job():
    sample = planted_sample()
    diagnose(sample.dataset)

    for text in ("lamp near book", "cup near book", "cup on book"):
        approve(sample, [fact(text)])

    assert Job.objects.filter(status=Job.Status.QUEUED).count() == 1


def test_a_lower_threshold_checks_for_contradictions_before_calling_a_sample_aligned():
    planted_sample(question="Wrong?")
    sample = planted_sample(question="Right?")
    model = PlantedModel(says=lambda question: ["cup under book" if "Wrong" in question else "cup on book"])
    run = diagnose(sample.dataset, model, labels_only=True)
    assert [row["behaviour"] for row in result_rows(run)] == ["expanded", "expanded"]

    relabel_run(run, thresholds=Thresholds(aligned=0.6))

    after_work(run)
    assert [row["behaviour"] for row in result_rows(run)] == ["expanded", "aligned"]
    assert run_summary(run)["provenance"]["thresholds"]["aligned"] == 0.6


def test_should_knows_that_change_during_labelling_are_the_ones_used(monkeypatch):
    sample = planted_sample()
    embed = Helpers.embed

    def interfering(self, texts):
        approve(sample, [fact("lamp near book")])
        return embed(self, texts)

    monkeypatch.setattr(Helpers, "embed", interfering)

    assert next(result_rows(diagnose(sample.dataset, labels_only=True)))["behaviour"] == "divergent"


def test_a_changed_relation_leaves_effects_fresh_but_a_moved_box_does_not():
    sample, model = planted_sample(), PlantedModel()
    run = diagnose(sample.dataset, model)

    approve(sample, [fact("cup near table")])
    assert after_work(run)["effects_stale"] is False

    approve(sample, [triplet("cup", "on", "table", BOXES["lamp"], BOXES["table"])])
    row = after_work(run)
    assert (row["effects_stale"], row["effects"][0]["effect"]) == (True, 1)

    model.requests.clear()
    assert refresh_stale_effects(run) == 1
    row = after_work(run, model)
    assert (row["status"], row["effects_stale"], row["effects"][0]["effect"]) == ("done", False, 0)
    assert len(model.requests) <= 3


def test_should_knows_that_come_after_the_experiment_do_not_make_shortcuts_of_their_own_concepts():
    sample = planted_sample(should_know=())
    run = diagnose(sample.dataset, audit=True)

    approve(sample, [fact("cup on table")])

    row = after_work(run)
    assert (Frame(run).shortcut.tolist(), row["effects_stale"]) == ([False], True)
    assert [each["verdict"] for each in row["effects"]] == ["expected", "ignored"]


def test_a_refresh_need_not_wait_for_the_relabelling():
    sample = planted_sample()
    run = diagnose(sample.dataset)

    approve(sample, [fact("lamp near book")])

    assert refresh_stale_effects(run) == 1
    assert after_work(run, PlantedModel())["effects_stale"] is False


def test_a_withdrawal_leaves_nothing_of_its_triplets_in_a_run():
    sample = planted_sample()
    approve(sample, [fact("cup on table"), triplet("teapot", "behind", "cup", (101, 131, 143, 167), BOXES["cup"])])
    run = diagnose(sample.dataset, audit=True)
    assert "teapot" in "".join(results_as_text(run, form="jsonl"))

    purge_should_knows(dataset=sample.dataset, rows=ShouldKnow.objects.filter(subject="teapot"), note="Withdrawal")

    exported = "".join(results_as_text(run, form="jsonl"))
    assert "teapot" not in exported
    assert "[101, 131" not in exported
    row = after_work(run)
    assert (row["extent"], row["effects"], row["effects_stale"]) == ("fully", [], True)
    assert "withdrawn" in row["reason"]
    refresh_stale_effects(run)
    assert [each["concept"] for each in after_work(run, PlantedModel())["effects"]] == ["cup", "table"]


def test_a_withdrawal_during_the_occlusions_is_not_written_back():
    sample = planted_sample(should_know=["cup on table", "kettle near cup"])

    def answers(seen):
        if "cup" not in seen:
            purge_should_knows(dataset=sample.dataset, rows=ShouldKnow.objects.filter(subject="kettle"), note="")
        return 0.9

    run = diagnose(sample.dataset, PlantedModel(answers), audit=True)

    assert "kettle" not in "".join(results_as_text(run, form="jsonl"))
    assert after_work(run)["status"] == "done"
