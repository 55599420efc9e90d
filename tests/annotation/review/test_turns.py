"""Work on a whole dataset lets participants hand in while it goes on."""

from contextlib import contextmanager

import pytest
from django.db import transaction

from annotation.graphs.models import ShouldKnow
from annotation.graphs.versions import should_knows_changed
from annotation.review import turns
from annotation.review.graphs.serving import serve_relations, stop_serving
from annotation.review.mending import mend_label, undo_mending
from annotation.review.models import Mending
from tests.annotation.graphs.wedding import draft
from tests.annotation.review.reviewing import edit
from tests.annotation.studies.working import contribute, make_study

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def dataset(researcher, monkeypatch):
    """Three samples, each with an agreed SHOULD-KNOW and an approved graph, and a turn to itself."""
    monkeypatch.setattr(turns, "SAMPLES_PER_TURN", 1)
    study = make_study(samples=3, task_kinds="verify", people_per_sample=2)
    for _ in range(2):
        contribute(study, [], [], [])
    for sample in study.dataset.samples.all():
        edit(draft(sample).sample, researcher, submit=True)
    return study.dataset


def subjects():
    return [row.subject for row in ShouldKnow.objects.current().filter(origin="verified").order_by("sample")]


@contextmanager
def on_each_version(receiver):
    should_knows_changed.connect(receiver)
    try:
        yield
    finally:
        should_knows_changed.disconnect(receiver)


def test_work_on_every_sample_lets_go_of_the_lock_between_turns(dataset, researcher):
    every = {"dataset": dataset, "sample_ids": [each.pk for each in dataset.samples.all()], "author": researcher}
    events = []

    def note(sample_ids, **signal):
        events.append(len(sample_ids))
        transaction.on_commit(lambda: events.append("commit"))

    with on_each_version(note):
        mend_label(dataset=dataset, old="cup", new="mug", reviewer=researcher)
        undo_mending(mending=Mending.objects.get(), reviewer=researcher)
        assert serve_relations(**every)["served"] == 3
        stop_serving(**every)

    assert events == [1, "commit"] * 3 * 4


def test_a_mending_that_was_cut_short_is_finished_by_asking_again(dataset, researcher):
    def cut_short(sample_ids, **signal):
        if dataset.samples.first().pk not in sample_ids:
            raise ConnectionError

    for step, halfway, finished in [
        (lambda: mend_label(dataset=dataset, old="cup", new="mug", reviewer=researcher), "mug cup cup", "mug"),
        (lambda: undo_mending(mending=Mending.objects.get(), reviewer=researcher), "cup mug mug", "cup"),
    ]:
        with on_each_version(cut_short), pytest.raises(ConnectionError):
            step()
        assert subjects() == halfway.split()

        step()

        assert subjects() == [finished] * 3
