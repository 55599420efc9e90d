from io import StringIO

import pytest
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from annotation.graphs.models import ShouldKnow
from annotation.graphs.versions import should_knows_changed
from annotation.review.mending import mend_label
from annotation.review.models import Review
from annotation.review.withdrawal import withdraw
from annotation.studies.changes import Save, value_of
from annotation.studies.designing import create_study
from annotation.studies.enrolling import set_standing
from annotation.studies.saving import save_work
from tests.annotation.review.reviewing import approve, entries_of, send, should_knows, verdict_on
from tests.annotation.studies.working import DOG, SPOON, change, contribute, hand_in, join, make_study, take
from tests.factories import make_sample, triplet

pytestmark = pytest.mark.django_db


def whole_database():
    dump = StringIO()
    call_command("dumpdata", "--all", stdout=dump)
    return dump.getvalue()


def test_withdrawal_by_private_link_leaves_no_trace_and_reopens_the_samples(researcher):
    sample = make_sample(candidates=[triplet()], should_know=[DOG])
    make_sample(should_know=[DOG])
    study = make_study(samples=0)
    person = contribute(
        study, [triplet("marker-fixed")], [SPOON._replace(subject="marker-typo")], external_id="marker-id"
    )
    draft = change("new-a", value_of(SPOON._replace(subject="marker-draft")))
    save_work(assignment=take(person), save=Save([draft]), now=timezone.now())
    approve(sample, researcher)
    mend_label(dataset=study.dataset, old="marker-typo", new="marker-mended", reviewer=researcher)
    mend_label(dataset=study.dataset, old="marker-mended", new="marker-again", reviewer=researcher)
    send(sample, researcher, verdict_on(entries_of(sample)[0], "keep", triplet("marker-fixed", "atop")))
    assert "marker" in whole_database()
    relabelled = set()

    def note(sample_ids, **signal):
        relabelled.update(sample_ids)

    should_knows_changed.connect(note)
    browser = Client()
    page = browser.get(person.private_url, follow=True)
    assert "You have withdrawn" in browser.post(page.redirect_chain[-1][0]).text

    database = whole_database()
    assert not [trace for trace in ("marker", person.pseudonym, person.secret) if trace in database]
    assert {row.triplet for row in ShouldKnow.objects.all()} == {DOG}
    assert relabelled == {sample.pk}
    assert not Review.objects.exists()
    assert take(join(study)).task.sample == sample
    assert browser.get(person.private_url).status_code == 404


def test_a_reviewed_triplet_that_others_also_gave_stays_without_the_withdrawn_box(researcher):
    study = make_study(task_kinds="expand", people_per_sample=2)
    sample = study.dataset.samples.get()
    vague = SPOON._replace(relation="with")
    leaver = contribute(study, [vague._replace(subject_box=(74, 50, 94, 70))])
    contribute(study, [vague])
    approve(sample, researcher)

    withdraw(leaver)

    assert [row.triplet for row in sample.should_knows.all()] == [sample.decisions.get().triplet] == [vague]
    assert should_knows(sample) == {vague}


def test_a_should_know_that_others_still_agree_on_keeps_its_row():
    study = make_study(task_kinds="verify", people_per_sample=3)
    first, second, _ = (contribute(study, ["keep"]) for _ in range(3))
    row = ShouldKnow.objects.get()

    withdraw(first)
    assert ShouldKnow.objects.current().get() == row

    withdraw(second)
    assert not ShouldKnow.objects.exists()


def test_an_admin_withdraws_an_excluded_participant_from_old_versions_too(researcher, as_admin):
    study = make_study(task_kinds="expand")
    person = contribute(study, [SPOON._replace(subject="marker")])
    approve(study.dataset.samples.get(), researcher)
    set_standing(participant=person, standing="excluded")
    assert ShouldKnow.objects.at(1).exists()

    page = as_admin.post(
        f"/studies/participants/{person.pk}/standing/", {"action": "withdraw", "sure": "on"}, follow=True
    )

    assert "marker" not in whole_database()
    assert page.context["study"].withdrawals == 1


def test_a_withdrawal_reaches_the_gold_tasks_that_copied_its_should_knows(researcher):
    first = make_study(task_kinds="expand")
    gold = first.dataset.samples.get()
    leaver = contribute(first, [SPOON._replace(subject="marker")])
    approve(gold, researcher)
    make_sample(candidates=[triplet()])
    study = create_study(dataset=first.dataset, task_kinds="verify", people_per_sample=3, gold_samples=[gold.key])
    scored, midway = contribute(study, [], []), contribute(study, [])
    assert take(midway).task.sample == gold

    withdraw(leaver)

    assert "marker" not in whole_database()
    assert scored.assignments.last().gold_score == 0.5
    hand_in(take(latecomer := join(study)))
    assert take(midway) is take(latecomer) is None


def test_the_mending_of_a_candidates_label_outlasts_the_one_who_judged_it(researcher):
    study = make_study(candidates=[triplet("kup")], task_kinds="verify")
    leaver = contribute(study, ["keep"])
    mend_label(dataset=study.dataset, old="kup", new="cup", reviewer=researcher)

    withdraw(leaver)
    contribute(study, ["keep"])

    assert entries_of(study.dataset.samples.get())[0].triplet == triplet("cup")
