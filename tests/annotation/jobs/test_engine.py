from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from botocore.exceptions import EndpointConnectionError
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import InterfaceError, connection
from django.utils import timezone

from annotation.datasets.models import Dataset
from annotation.jobs.claims import claim_steps
from annotation.jobs.control import cancel_job, fail_steps, repeat_steps, resume_job, start_job
from annotation.jobs.errors import Interrupted, JobError
from annotation.jobs.models import Attendance, Job, Step
from annotation.jobs.progress import job_progress
from annotation.jobs.stages import QUEUES, Stage
from annotation.jobs.sweeping import WORKER_DIED, attend, sweep
from annotation.jobs.working import Worker

pytestmark = pytest.mark.django_db

WASH = Stage("wash", "Washing", batch=2)
DRY = Stage("dry", "Drying", after="wash", batch=2)
STACK = Stage("stack", "Stacking", phase=1, after="dry", batch=9)


def start(items=(1, 2, 3), stages=(WASH, DRY, STACK), priority=Job.Priority.LONG):
    return start_job(title="Dishes", steps=dict.fromkeys(stages, items), parameters={}, priority=priority)


def work(before=lambda claim: None):
    done = []

    def handle(claim):
        before(claim)
        if claim.unfinished:
            items = sorted(claim.unfinished)
            with claim.finishing():
                done.append((claim.stage.name, items))

    Worker(dict.fromkeys(("wash", "dry", "stack"), handle)).drain()
    return done


def lapse():
    Step.objects.exclude(lease=None).update(leased_until=timezone.now() - timedelta(seconds=1))
    sweep(wake=())


def test_items_go_through_stages_in_batches_and_phases_wait_for_each_other():
    job = start()

    assert work() == [("wash", [1, 2]), ("dry", [1, 2]), ("wash", [3]), ("dry", [3]), ("stack", [1, 2, 3])]
    assert job_progress(job).status == "done"


def test_a_batch_that_another_worker_is_filling_is_left_while_there_is_other_work():
    start(items=[1, 2, 3])
    washing = claim_steps(QUEUES)
    with washing.finishing(1):
        pass

    second, third = claim_steps(QUEUES), claim_steps(QUEUES)

    assert [(claim.stage, claim.items) for claim in (second, third)] == [(WASH, [3]), (DRY, [1])]


def test_short_jobs_go_first():
    start()
    short = start(priority=Job.Priority.SHORT)

    assert claim_steps(QUEUES).job == short


def test_a_long_step_makes_way_for_a_short_job_and_goes_on_afterwards():
    start(items=[1], stages=[WASH])

    def interrupt(claim):
        if Job.objects.count() == 1:
            start(items=[2], stages=[WASH], priority=Job.Priority.SHORT)
        claim.make_way()

    assert work(interrupt) == [("wash", [2]), ("wash", [1])]
    assert set(Step.objects.values_list("attempts", flat=True)) == {1}


def test_a_worker_goes_on_when_its_job_is_deleted_under_it():
    doomed = start(items=[1], stages=[WASH]).pk
    start(items=[2], stages=[WASH])

    assert work(lambda claim: Job.objects.filter(pk=doomed).delete()) == [("wash", [2])]


def test_a_failed_item_stops_there_and_can_be_retried():
    job = start()

    done = work(lambda claim: claim.fail(2, "Cracked.") if claim.stage == WASH and 2 in claim.items else None)

    assert done[-1] == ("stack", [1, 3])
    assert [(stage.done, stage.failed, stage.total) for stage in job_progress(job).stages] == [
        (2, 1, 3),
        (2, 0, 2),
        (2, 0, 2),
    ]
    resume_job(job)
    assert work() == [("wash", [2]), ("dry", [2]), ("stack", [2])]


def test_an_item_that_always_raises_takes_no_other_down():
    start()

    done = work(lambda claim: 1 / (2 not in claim.items))

    assert done[-1] == ("stack", [1, 3])
    failed = Step.objects.get(status="failed")
    assert (failed.item, failed.attempts, failed.reason) == (2, 3, "ZeroDivisionError: division by zero")


def test_a_lapsed_lease_passes_on_and_its_first_holder_writes_nothing():
    start(items=[1])
    first = claim_steps(QUEUES)
    assert claim_steps(QUEUES) is None

    lapse()

    assert claim_steps(QUEUES).items == [1]
    with pytest.raises(Interrupted), first.finishing():
        Dataset.objects.create(name="late")
    assert not Dataset.objects.exists()


def test_a_step_whose_workers_keep_dying_fails_with_a_reason():
    job = start(items=[1])

    while claim_steps(QUEUES):
        lapse()

    assert Step.objects.get(status="failed").reason == WORKER_DIED
    assert job_progress(job).status == "done"


def test_cancelling_stops_the_worker_and_resuming_repeats_nothing():
    job = start()

    before = work(lambda claim: cancel_job(job) if claim.items == [3] else None)

    assert job_progress(job).status == "cancelled"
    resume_job(job)
    assert before + work() == [("wash", [1, 2]), ("dry", [1, 2]), ("wash", [3]), ("dry", [3]), ("stack", [1, 2, 3])]


def test_a_job_error_ends_the_job():
    def no_water(claim):
        raise JobError("No water.")

    job = start()

    assert work(no_water) == []
    assert (job_progress(job).status, job.error) == ("failed", "No water.")


def test_steps_can_be_repeated_for_some_items():
    job = start()
    work()

    repeat_steps(job, stages=[DRY, STACK], items=[2])

    assert work() == [("dry", [2]), ("stack", [2])]


def test_repeating_or_failing_many_items_takes_few_queries(django_assert_max_num_queries):
    items = list(range(1, 101))
    job = start_job(title="Dishes", steps={WASH: items, DRY: items}, parameters={}, priority=Job.Priority.LONG)

    with django_assert_max_num_queries(30):
        fail_steps(job, stage=WASH, reasons=dict.fromkeys(items, "Cracked."))
        repeat_steps(job, stages=[WASH, DRY], items=items[1:])

    assert [(stage.total, stage.failed) for stage in job_progress(job).stages] == [(100, 1), (99, 0)]


def long_ago():
    Job.objects.update(queued_at=timezone.now() - timedelta(minutes=1))


def test_a_job_that_no_worker_takes_says_so():
    job = start()
    assert job_progress(job).waiting == ""

    long_ago()

    assert "No worker" in job_progress(job).waiting


def test_a_running_job_says_which_queue_has_no_worker(settings):
    settings.EMBEDDED = False
    job = start(stages=[WASH, Stage("count", "Counting", queue="statistics", after="wash")])
    long_ago()
    attend(["model"])
    assert job_progress(job).waiting == ""

    with claim_steps(["model"]).finishing():
        pass

    assert job_progress(job).waiting.endswith("`diavlo worker --queue statistics`.")
    attend(["statistics"])
    assert job_progress(job).waiting == ""


def test_a_job_whose_only_worker_has_died_says_so():
    job = start(items=[1])
    attend(QUEUES)
    claim_steps(QUEUES)

    long_ago()
    Attendance.objects.update(seen_at=timezone.now() - timedelta(minutes=1))
    Step.objects.exclude(lease=None).update(leased_until=timezone.now() - timedelta(seconds=1))

    assert "No worker" in job_progress(job).waiting


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize(
    "outage", [InterfaceError("connection already closed"), EndpointConnectionError(endpoint_url="")]
)
def test_an_outage_uses_up_no_attempts(outage, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    job, outages = start(items=[1], stages=[WASH]), [outage] * 5

    def fail_for_a_while(claim):
        if outages:
            raise outages.pop()

    assert work(fail_for_a_while) == [("wash", [1])]
    assert job.steps.get().attempts == 1


def test_a_job_whose_files_fill_the_disk_ends_and_can_be_resumed(monkeypatch):
    job = start(items=[1], stages=[WASH])
    save = lambda claim: default_storage.save("dishes", ContentFile(b"clean"))  # noqa: E731

    with monkeypatch.context() as patch:
        patch.setattr("diavlo_site.storage.RESERVED_BYTES", 10**18)
        assert work(save) == []

    assert (job_progress(job).status, job.error) == ("failed", "The disk is full. Free some space, and try again.")
    resume_job(job)
    assert work(save) == [("wash", [1])]


@pytest.mark.django_db(transaction=True)
def test_workers_side_by_side_do_each_step_once():
    job = start(items=range(1, 41))

    def one_worker(_):
        try:
            return work()
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        done = [
            (stage, item) for batches in pool.map(one_worker, range(4)) for stage, items in batches for item in items
        ]

    assert len(done) == len(set(done)) == 120
    assert job_progress(job).status == "done"
