import pytest

from annotation.review.models import Review
from annotation.studies.designing import set_open
from tests.annotation.review.reviewing import approve, entries_of, should_knows
from tests.annotation.studies.working import DOG, SPOON, contribute, hand_in, join, later, make_study, take
from tests.factories import make_sample, triplet

pytestmark = pytest.mark.django_db


def curate(kind, *people, candidates=None):
    study = make_study(task_kinds=kind, people_per_sample=len(people), candidates=candidates)
    for answers in people:
        contribute(study, answers)
    return study.dataset.samples.get()


def test_what_everyone_agrees_on_needs_no_reviewer():
    boxes = [(20, 10, 60, 50), (22, 12, 64, 50), (21, 9, 61, 58)]
    people = [
        [triplet(subject_box=box), verdict]
        for box, verdict in zip(boxes, ["wrong", "irrelevant", "wrong"], strict=True)
    ]

    sample = curate("verify", *people, candidates=[triplet(), DOG])

    assert sample.review.status == "approved"
    assert should_knows(sample) == {triplet(subject_box=(21, 10, 61, 50))}


def test_only_disputes_go_to_review_with_the_majoritys_view_proposed(researcher):
    elsewhere = SPOON._replace(subject_box=(0, 0, 20, 20))
    sample = curate(
        "verify",
        ["keep", "keep", elsewhere],
        ["keep", "wrong", "keep"],
        ["keep", "wrong", "keep"],
        candidates=[triplet(), DOG, SPOON],
    )

    assert [(entry.settled, entry.keep) for entry in entries_of(sample)] == [
        (True, True),
        (False, False),
        (False, True),
    ]
    assert (sample.review.status, sample.review.reasons) == ("pending", ["disagreement"])
    assert should_knows(sample) == set()
    approve(sample, researcher)
    assert should_knows(sample) == {triplet(), SPOON}


def test_two_boxes_on_different_things_are_never_averaged():
    [entry] = entries_of(curate("verify", ["keep"], [triplet(subject_box=(100, 10, 140, 50))]))

    assert (entry.triplet, entry.disputed) == (triplet(), True)


def test_additions_merge_by_labels_and_boxes():
    close, far = SPOON._replace(subject_box=(72, 50, 92, 70)), SPOON._replace(subject_box=(0, 0, 20, 20))

    entries = entries_of(curate("expand", [SPOON], [close, DOG], [far]))

    assert [(entry.triplet, entry.settled) for entry in entries] == [
        (SPOON._replace(subject_box=(71, 50, 91, 70)), True),
        (DOG, False),
        (far, False),
    ]


def test_one_persons_word_is_never_enough_even_said_twice():
    sample = curate("expand", [SPOON, SPOON._replace(subject_box=(71, 50, 90, 70))])

    assert [(entry.settled, entry.keep) for entry in entries_of(sample)] == [(False, True), (False, False)]
    assert should_knows(sample) == set()


def test_a_sample_joins_the_queue_when_its_work_is_in_or_its_study_closes():
    study = make_study()
    contribute(study, ["keep"])
    assert Review.objects.get().status == "collecting"

    set_open(study=study, is_open=False)

    assert Review.objects.get().status == "pending"


def test_late_dissent_goes_to_review_and_the_should_know_stays_meanwhile():
    study = make_study(task_kinds="verify", people_per_sample=2)
    slow = take(join(study))
    for _ in range(2):
        hand_in(take(join(study), later(30)))

    hand_in(slow, "wrong", now=later(31))

    assert Review.objects.get().status == "pending"
    assert should_knows(slow.task.sample) == {triplet()}


def test_a_sample_left_with_nothing_is_shown_to_a_reviewer(researcher):
    sample = curate("verify", ["wrong"], ["wrong"])
    assert sample.review.reasons == ["nothing kept"]

    approve(sample, researcher)

    assert Review.objects.get().status == "approved"


@pytest.mark.parametrize(
    ("added", "flags"),
    [
        (SPOON, []),
        (triplet("mug", "is", "white", SPOON.subject_box, SPOON.subject_box), []),
        (SPOON._replace(subject="red wooden spoons"), []),
        (SPOON._replace(subject="dachshund"), []),
        (SPOON._replace(object_box=SPOON.subject_box), ["identical boxes"]),
        (SPOON._replace(subject="spoon on a plate"), ["whole triplet"]),
        (SPOON._replace(subject="spoon, touching, plate"), ["whole triplet"]),
        (SPOON._replace(relation="spoon beside plate"), ["whole triplet"]),
        (SPOON._replace(subject="umbrlela"), ["typo"]),
        (SPOON._replace(subject="wooden sopon"), ["typo"]),
        (SPOON._replace(relation="besdie"), ["typo"]),
        (SPOON._replace(relation="with"), ["vague relation"]),
        (triplet(subject_box=(21, 10, 60, 50)), ["duplicate"]),
        (triplet(subject="mug"), ["duplicate"]),
    ],
    ids=str,
)
def test_likely_slips_are_flagged(added, flags):
    sample = make_sample(should_know=[triplet()])
    contribute(make_study(samples=0), [added])

    assert [flag.name for flag in entries_of(sample)[0].flags] == flags


def test_a_slip_that_everyone_made_still_goes_to_review():
    typo = SPOON._replace(subject="sopon")

    assert curate("expand", [typo], [typo]).review.reasons == ["typo"]
