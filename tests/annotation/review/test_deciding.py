import pytest
from django.core.exceptions import ValidationError

from annotation.graphs.versions import current_version
from annotation.review import deciding
from annotation.review.mending import mend_label, undo_mending
from annotation.review.models import Decision, Mending
from annotation.studies.changes import value_of
from annotation.studies.enrolling import set_standing
from annotation.studies.models import Judgement
from tests.annotation.review.reviewing import approve, entries_of, send, should_knows, verdict_on
from tests.annotation.studies.working import DOG, SPOON, change, contribute, hand_in, make_study, take
from tests.factories import make_sample, triplet

pytestmark = pytest.mark.django_db
LAMP = triplet("lamp", "above", "table", (100, 0, 140, 30))


def test_decisions_become_should_knows_on_approval_and_each_shows_its_origin(researcher, as_researcher):
    sample = make_sample(candidates=[triplet(), DOG], should_know=[LAMP])
    study = make_study(samples=0)
    person = contribute(study, ["keep", "keep"], [SPOON])
    cup, dog, spoon = entries_of(sample)
    fork, knife = SPOON._replace(subject="fork"), triplet("knife", subject_box=(0, 0, 9, 9))

    changes = [verdict_on(cup, "keep"), verdict_on(dog, "reject"), verdict_on(spoon, "keep", fork)]
    send(sample, researcher, *changes, change("new-a", value_of(knife, "keep")))
    assert should_knows(sample) == {LAMP}
    assert send(sample, researcher, *changes, submit=True)

    assert {(row.triplet, row.origin, row.source) for row in sample.should_knows.current()} == {
        (LAMP, "imported", ""),
        (triplet(), "verified", f"study {study.pk}"),
        (fork, "reviewer", f"review of study {study.pk}"),
        (knife, "reviewer", "review"),
    }
    assert [each.action for each in Decision.objects.all()] == ["accept", "reject", "edit", "add"]
    assert (current_version(sample.dataset), Judgement.objects.last().triplet) == (2, SPOON)
    history = as_researcher.get(f"/review/samples/{sample.pk}/history/").text
    assert f"Added by {person.pseudonym}. Edited by researcher." in history


def test_an_imported_should_know_survives_its_twins_rejection_and_exclusion(researcher):
    sample = make_sample(candidates=[LAMP], should_know=[LAMP])
    person = contribute(make_study(samples=0), ["keep"], [])
    imported = sample.should_knows.get()

    for verdict in ("keep", "reject"):
        assert send(sample, researcher, verdict_on(entries_of(sample)[0], verdict), submit=True)
    set_standing(participant=person, standing="excluded")

    assert list(sample.should_knows.all()) == list(sample.should_knows.current()) == [imported]


def test_two_reviewers_never_overwrite_each_other(researcher, admin):
    sample = make_sample(candidates=[triplet(), DOG])
    contribute(make_study(samples=0, task_kinds="verify"), ["keep", "keep"])
    cup, dog = entries_of(sample)

    send(sample, researcher, verdict_on(cup, "reject"))
    approved = send(sample, admin, verdict_on(cup, "keep"), verdict_on(dog, "keep"), submit=True)

    assert not approved
    assert [(entry.keep, entry.decision.reviewer) for entry in entries_of(sample)] == [
        (False, researcher),
        (True, admin),
    ]


def test_work_that_arrives_during_review_cannot_be_approved_unseen(researcher):
    sample = make_sample(candidates=[triplet()])
    person = contribute(make_study(samples=0), ["keep"])
    [seen] = entries_of(sample)
    hand_in(take(person), DOG)

    assert not send(sample, researcher, verdict_on(seen, "keep"), submit=True)
    assert should_knows(sample) == set()


def test_a_decision_can_be_taken_back_and_history_keeps_both(researcher):
    sample = make_sample()
    contribute(make_study(samples=0), [DOG])
    approve(sample, researcher)

    send(sample, researcher, verdict_on(entries_of(sample)[0], None))

    assert (should_knows(sample), entries_of(sample)[0].settled) == (set(), False)
    assert [each.action for each in sample.decisions.all()] == ["accept", "undo"]


def test_the_queue_gives_the_most_doubtful_first_and_each_reviewer_another(researcher, admin):
    study = make_study(samples=3, task_kinds="expand")
    plain, doubtful, worst = study.dataset.samples.all()
    contribute(study, [DOG], [DOG._replace(relation="with")], [DOG._replace(subject="umbrlela", relation="with")])

    first = deciding.claim_next(reviewer=researcher, dataset_id=None)
    assert first.sample == worst
    assert deciding.claim_next(reviewer=admin, dataset_id=None).sample == doubtful
    assert deciding.claim_next(reviewer=researcher, dataset_id=None, after=first).sample == plain


def test_excluding_a_participant_recomputes_and_reopens_and_can_be_reversed(researcher, as_admin, as_researcher):
    study = make_study()
    sample, person = study.dataset.samples.get(), contribute(study, ["keep"], [SPOON])
    send(sample, researcher, change("new-a", value_of(LAMP, "keep")))
    approve(sample, researcher)
    url = f"/studies/participants/{person.pk}/standing/"
    assert as_researcher.post(url, {"action": "excluded"}).status_code == 403

    as_admin.post(url, {"action": "excluded"})
    assert should_knows(sample) == {LAMP}
    assert [task.missing for task in study.tasks.all()] == [1, 1]

    as_admin.post(url, {"action": "kept"})
    assert should_knows(sample) == {LAMP, triplet(), SPOON}


def test_a_rejection_that_followed_an_excluded_participant_does_not_bind_their_replacement(researcher):
    study = make_study(task_kinds="verify")
    sample, careless = study.dataset.samples.get(), contribute(study, ["wrong"])
    approve(sample, researcher)

    set_standing(participant=careless, standing="excluded")
    contribute(study, ["keep"])

    assert [(entry.settled, entry.keep) for entry in entries_of(sample)] == [(False, True)]
    assert sample.review.status == "pending"


def test_a_candidate_that_a_reviewer_rescued_outlasts_its_votes(researcher):
    study = make_study(task_kinds="verify")
    sample, person = study.dataset.samples.get(), contribute(study, ["wrong"])
    send(sample, researcher, verdict_on(entries_of(sample)[0], "keep"), submit=True)

    set_standing(participant=person, standing="excluded")

    assert should_knows(sample) == {triplet()}


def test_a_label_is_mended_everywhere_and_in_later_work_until_that_is_undone(researcher):
    study = make_study(samples=3, task_kinds="expand")
    approved, pending, later = study.dataset.samples.all()
    typo = SPOON._replace(subject="sopon")
    person = contribute(study, [typo], [typo])
    approve(approved, researcher)

    assert mend_label(dataset=study.dataset, old="sopon", new="spoon", reviewer=researcher) == 2
    hand_in(take(person), typo)

    assert should_knows(approved) == {SPOON}
    assert [entries_of(each)[0].triplet for each in (pending, later)] == [SPOON, SPOON]
    assert {each.subject for each in Judgement.objects.all()} == {"sopon"}
    for old, new, message in [("spoon", "sopon", "already mended"), ("ladle", "spoon", "No judged")]:
        with pytest.raises(ValidationError, match=message):
            mend_label(dataset=study.dataset, old=old, new=new, reviewer=researcher)
    assert mend_label(dataset=study.dataset, old="spoon", new="ladle", reviewer=researcher) == 3
    assert {each.subject for each in should_knows(approved)} == {"ladle"}

    undo_mending(mending=Mending.objects.first(), reviewer=researcher)
    assert should_knows(approved) == {typo}
