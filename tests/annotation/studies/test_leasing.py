from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from threading import Barrier

import pytest
from django.db import connection
from django.utils import timezone

from annotation.graphs.candidates import Proposal, replace_candidates
from annotation.studies import designing, leasing, offering
from annotation.studies.changes import Save, value_of
from annotation.studies.models import Assignment, Judgement, Report
from annotation.studies.saving import report_sample, save_work
from tests.annotation.studies.working import DOG, change, contribute, hand_in, join, later, make_study, take
from tests.factories import make_sample, triplet

pytestmark = pytest.mark.django_db


def all_at_once(action, people):
    barrier = Barrier(len(people))

    def run(person):
        barrier.wait()
        try:
            return action(person)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(people)) as pool:
        return list(pool.map(run, people))


@pytest.mark.django_db(transaction=True)
def test_fifty_people_claiming_at_once_fill_every_place_and_no_more():
    study = make_study(samples=7, people_per_sample=3, task_kinds="verify")

    leased = all_at_once(take, [join(study) for _ in range(50)])

    assert list(Counter(each.task_id for each in leased if each).values()) == [3] * 7


@pytest.mark.django_db(transaction=True)
def test_people_working_at_once_finish_the_study_with_exactly_its_overlap():
    study = make_study(samples=4, people_per_sample=2)

    def work(person):
        while assignment := take(person):
            hand_in(assignment)

    all_at_once(work, [join(study) for _ in range(6)])
    for _ in range(2):
        person = join(study)
        while assignment := take(person):
            hand_in(assignment)

    assert list(Counter(Assignment.objects.counted().values_list("task", flat=True)).values()) == [2] * 8


@pytest.mark.django_db(transaction=True)
def test_one_person_in_many_tabs_gets_one_task():
    person = join(make_study(samples=5))

    assert len({each.pk for each in all_at_once(take, [person] * 6)}) == 1


def test_a_person_verifies_then_expands_each_of_their_samples_and_no_more():
    study = make_study(samples=3, samples_per_person=2)
    person, done = join(study), []
    while assignment := take(person):
        done.append((hand_in(assignment).task.position, assignment.task.kind))

    assert done == [(0, "verify"), (0, "expand"), (1, "verify"), (1, "expand")]
    assert designing.people_needed(study) == 1


def test_expansion_waits_for_every_verification_unless_there_is_nothing_to_verify():
    bare = make_sample()
    study = make_study(people_per_sample=2)
    first = contribute(study, ["keep"])

    assert (take(first).task.sample, take(first).task.kind) == (bare, "expand")
    hand_in(take(first))
    assert take(first) is None
    contribute(study, ["keep"])
    assert take(first).task.kind == "expand"


def test_an_expansion_study_waits_for_another_studys_verification_until_that_closes():
    verification = make_study(task_kinds="verify")
    person = join(make_study(samples=0, task_kinds="expand"))

    assert take(person) is None
    designing.set_open(study=verification, is_open=False)
    assert take(person).task.kind == "expand"


def test_an_idle_task_passes_on_and_work_handed_in_late_is_kept():
    study = make_study(task_kinds="verify")
    slow, other = join(study), join(study)
    assignment = take(slow)

    assert take(other, later(19)) is None
    assert take(other, later(21)).task == assignment.task
    assert take(slow, later(22)) == assignment
    assert Assignment.objects.filter(leased_until__gt=later(22)).count() == 1
    hand_in(assignment, now=later(23))
    hand_in(take(other, later(24)), now=later(24))

    assert [each.late for each in Assignment.objects.counted()] == [True, False]
    assert Judgement.objects.count() == 2


def test_saving_renews_a_lease_and_counts_time_without_long_pauses():
    study = make_study()
    start = timezone.now()
    assignment = take(join(study), start)
    first = change("0", value_of(triplet(), "wrong"))
    save_work(assignment=assignment, save=Save([first]), now=start + timedelta(seconds=10))
    second = change("0", value_of(triplet(), "keep"), first.version)
    save_work(assignment=assignment, save=Save([second]), now=start + timedelta(minutes=15))

    assert take(join(study), later(30)) is None
    assert assignment.seconds == 130


def test_nothing_that_an_admin_does_disturbs_open_work():
    study = make_study(task_kinds="verify")
    person = join(study)
    assignment = take(person)
    sample = assignment.task.sample

    replace_candidates(proposals={sample.pk: [Proposal(DOG), Proposal(triplet("fork"))]}, source="new")
    designing.screen_samples(dataset=study.dataset, sample_ids=[sample.pk], screened_out=True)
    designing.change_study(study=study, samples_per_person=1, consent_text="Other terms")
    designing.set_open(study=study, is_open=False)
    hand_in(take(person), "keep")

    assert Judgement.objects.get().triplet == triplet()


def test_a_reported_sample_is_replaced_and_paused_until_someone_puts_it_back():
    study = make_study(samples=2, task_kinds="verify", samples_per_person=1, people_per_sample=2)
    reporter, unaware = join(study), join(study)
    reported = take(reporter)
    assert leasing.lease_task(participant=unaware, now=timezone.now()).task == reported.task

    for _ in range(2):
        report_sample(assignment=reported, reason="offensive", details="")

    assert take(reporter).task == take(unaware).task != reported.task
    assert take(join(study)) is None
    designing.screen_samples(dataset=study.dataset, sample_ids=[reported.task.sample_id], screened_out=False)
    assert take(join(study)).task == reported.task
    assert not Report.objects.get().is_open


def test_one_person_cannot_pause_a_whole_study():
    person = join(make_study(samples=offering.MAX_REPORTS + 2))
    while assignment := take(person):
        report_sample(assignment=assignment, reason="other", details="")

    assert Report.objects.count() == offering.MAX_REPORTS


def test_one_person_on_prolific_never_judges_a_sample_twice():
    study = make_study(samples=2, task_kinds="verify", people_per_sample=2, samples_per_person=1)
    first = contribute(study, ["keep"], external_id="abc").assignments.get()

    assert take(join(study, external_id="abc")).task != first.task


def test_previews_work_in_a_finished_closed_study_and_hold_no_place():
    study = make_study()
    take(join(study, preview=True))
    contribute(study, ["keep"], [])
    designing.set_open(study=study, is_open=False)

    for _ in range(2):
        contribute(study, ["wrong"], [DOG], preview=True)

    assert list(Judgement.objects.values_list("verdict", flat=True)) == ["keep"]
    assert Assignment.objects.counted().count() == 2
