"""Runs come and go in short transactions, and nobody sees half of one."""

from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F

from annotation.graphs.models import ShouldKnow
from annotation.graphs.versions import purge_should_knows
from annotation.jobs.claims import claim_steps
from annotation.jobs.models import Job, Step
from annotation.jobs.stages import QUEUES
from diagnosis.runs import deleting, launching, staging
from diagnosis.runs.exporting import result_rows
from diagnosis.runs.models import Effect, Result, Run
from diagnosis.runs.options import RunOptions
from diagnosis.runs.statuses import visible_runs
from tests.factories import approve, make_dataset
from tests.planted import diagnose, fact, launch, planted_sample

pytestmark = pytest.mark.django_db


@pytest.fixture
def before_publishing(monkeypatch):
    """Has something happen once, when a launch has made all its rows."""

    def arrange(event):
        def interrupted(run, **options):
            monkeypatch.setattr(launching, "stage_job", staging.stage_job)
            job = staging.stage_job(run, **options)
            event()
            return job

        monkeypatch.setattr(launching, "stage_job", interrupted)

    return arrange


def die():
    raise KeyboardInterrupt


def rows_left():
    return [model.objects.count() for model in (Run, Result, Effect, Job, Step)]


@pytest.mark.django_db(transaction=True)
def test_a_run_is_made_unlocked_and_unseen_and_starts_from_the_latest_should_knows(before_publishing):
    sample = planted_sample()

    def meanwhile():
        assert not connection.in_atomic_block
        assert (visible_runs().count(), claim_steps(QUEUES)) == (0, None)
        approve(sample, [fact("lamp near book")])

    before_publishing(meanwhile)
    run = diagnose(sample.dataset)

    assert (run.should_know_version, next(result_rows(run))["behaviour"]) == (2, "divergent")


def test_of_two_like_launches_at_once_the_slower_joins_the_other(before_publishing):
    dataset = planted_sample().dataset
    before_publishing(lambda: launch(dataset))

    launches = launching.launch_runs(datasets=[dataset], options=[RunOptions("planted")])

    assert launches == [(Run.objects.get(), True)]
    assert Job.objects.get().status == Job.Status.QUEUED


def test_an_empty_dataset_keeps_all_of_a_launch_from_being_queued():
    with pytest.raises(ValueError, match="empty has no samples"):
        launching.launch_runs(datasets=[planted_sample().dataset, make_dataset("empty")], options=[RunOptions("one")])

    assert not any(rows_left())


def test_an_interrupted_launch_leaves_nothing(before_publishing):
    before_publishing(die)

    with pytest.raises(KeyboardInterrupt):
        launch(planted_sample().dataset)

    assert not any(rows_left())


def test_what_a_killed_launch_leaves_is_not_joined_and_goes_after_a_day(before_publishing, monkeypatch):
    dataset = planted_sample().dataset
    before_publishing(die)
    monkeypatch.setattr(staging, "remove_unseen", lambda run: None)
    with pytest.raises(KeyboardInterrupt):
        launch(dataset)
    abandoned = Run.objects.get()

    run = diagnose(dataset)
    assert (run.job.status, list(Run.objects.all())) == (Job.Status.DONE, [run, abandoned])
    Run.objects.update(created_at=F("created_at") - timedelta(hours=25))
    later = launch(dataset)

    assert list(Run.objects.all()) == [later, run]
    assert set(Job.objects.all()) == {later.job, run.job}


def test_deleting_a_run_takes_its_rows_and_jobs_and_no_others():
    sample = planted_sample()
    diagnose(sample.dataset, labels_only=True, seed=1)
    before = rows_left()
    run = diagnose(sample.dataset)

    deleting.delete_run(run)

    assert rows_left() == before


def test_a_half_deleted_run_is_unseen_and_idle_but_withdrawals_reach_it(monkeypatch):
    sample = planted_sample()
    run = diagnose(sample.dataset)
    approve(sample, [fact("cup on table"), fact("lamp near book")])
    monkeypatch.setattr(deleting, "remove_unseen", lambda run: None)

    deleting.delete_run(run)
    purge_should_knows(dataset=sample.dataset, rows=ShouldKnow.objects.all(), note="Withdrawn")

    assert (visible_runs().count(), claim_steps(QUEUES)) == (0, None)
    assert (Result.objects.get().concepts, Effect.objects.count()) == ([], 0)
