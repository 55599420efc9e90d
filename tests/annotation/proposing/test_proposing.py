"""The proposer through its job, its page, its API and its command."""

import time
from io import StringIO
from threading import Event, Thread

import PIL.Image
import pytest
from django.core.management import CommandError, call_command
from django.db import connection, transaction
from playwright.sync_api import expect

from annotation.datasets.locking import lock_dataset
from annotation.graphs.candidates import Proposal, replace_candidates
from annotation.graphs.models import Candidate, ShouldKnow
from annotation.jobs.control import cancel_job
from annotation.jobs.working import Worker
from annotation.proposing import steps
from annotation.proposing.launching import PROPOSE, CannotPropose, start_proposing
from annotation.proposing.models import Proposing
from tests.annotation.proposing.scenes import CUP, KITCHEN, TABLE, FondScorer, ListedDetector, TopicEmbedder
from tests.browser import serious_violations, sign_in
from tests.factories import make_dataset, make_sample, triplet

pytestmark = pytest.mark.django_db
IMPORTED = triplet("dog", "on", "sofa")


def work(detector=None):
    detector = detector or ListedDetector(*KITCHEN)

    def handle(claim):
        steps.propose_candidates(
            claim, detector=lambda _: detector, scorer=lambda _: FondScorer(), embedder=lambda _: TopicEmbedder()
        )

    Worker({PROPOSE.name: handle}).drain()


def start(**options):
    return start_proposing(dataset=make_dataset(), **{"profile": "compact", **options})


def candidates(sample):
    return [str(each) for each in sample.candidates.filter(retired=False)]


def test_questions_about_one_image_share_a_detection_and_the_answer_guides_the_order():
    pixels, detector = PIL.Image.new("RGB", (160, 120)), ListedDetector(*KITCHEN)
    cup = make_sample(pixels=pixels, question="What is that?", answers=["shirt", "cup", "cup"])
    shirt = make_sample(pixels=pixels, question="What is that?", answers=["shirt"])
    screened, elsewhere = make_sample(screened_out=True), make_sample(make_dataset("other"), pixels=pixels)
    start()

    work(detector)

    assert (candidates(cup)[0], candidates(shirt)[0], detector.calls) == ("cup on table", "person wearing shirt", 1)
    assert candidates(screened) == candidates(elsewhere) == []
    assert "listed" in cup.candidates.first().source


def test_existing_candidates_stay_unless_asked_and_then_are_only_retired():
    sample, _ = make_sample(candidates=[IMPORTED]), make_sample()
    start()
    work()
    assert candidates(sample) == ["dog on sofa"]

    start(replace=True)
    work()

    assert "cup on table" in candidates(sample)
    assert Candidate.objects.get(subject="dog").retired


def test_candidates_imported_while_the_models_work_are_kept():
    sample = make_sample()

    class Slow(ListedDetector):
        def detect(self, pixels, labels):
            replace_candidates(proposals={sample.pk: [Proposal(IMPORTED)]}, source="file")
            return super().detect(pixels, labels)

    start()
    work(Slow(*KITCHEN))

    assert candidates(sample) == ["dog on sofa"]


@pytest.mark.django_db(transaction=True)
def test_candidates_that_an_import_is_publishing_just_then_are_kept_and_not_added_to():
    sample, published = make_sample(), Event()

    def publish_slowly():
        with transaction.atomic():
            lock_dataset(sample.dataset_id)
            replace_candidates(proposals={sample.pk: [Proposal(IMPORTED)]}, source="file")
            published.set()
            time.sleep(0.5)
        connection.close()

    importer = Thread(target=publish_slowly)

    class Slow(ListedDetector):
        def detect(self, pixels, labels):
            importer.start()
            published.wait(30)
            return super().detect(pixels, labels)

    start()
    work(Slow(*KITCHEN))
    importer.join()

    assert candidates(sample) == ["dog on sofa"]


def test_finding_nothing_is_counted_and_retires_nothing():
    sample = make_sample(candidates=[IMPORTED])
    start(replace=True)

    work(ListedDetector())

    assert candidates(sample) == ["dog on sofa"]
    assert Proposing.objects.values_list("samples", "empty", "job__status").get() == (0, 1, "done")


def test_the_same_request_joins_or_resumes_and_another_must_wait():
    make_sample()
    first = start(replace=True)

    assert start(replace=True) == first
    with pytest.raises(CannotPropose, match="other settings"):
        start(profile="paper", replace=True)
    cancel_job(first.job)
    assert start(replace=True) == first
    assert Proposing.objects.get().job.active


@pytest.mark.parametrize(("origin", "relation"), [("imported", "atop"), ("model-labelled", "on")])
def test_peoples_graphs_in_any_dataset_teach_it(origin, relation):
    for _ in range(6):
        make_sample(make_dataset("curated"), should_know=[triplet("cup", "atop", "table", CUP, TABLE)])
    ShouldKnow.objects.update(origin=origin)
    sample = make_sample()
    start()

    work()

    assert candidates(sample)[0] == f"cup {relation} table"


def test_the_command_reports_what_was_made_and_what_failed(monkeypatch):
    class Fussy(ListedDetector):
        def detect(self, pixels, labels):
            if pixels.width == 1:
                raise ValueError("too narrow")
            return super().detect(pixels, labels)

    make_sample()
    narrow, out = make_sample(pixels=PIL.Image.new("RGB", (1, 9))), StringIO()
    monkeypatch.setattr("diavlo_site.management.commands.propose.wait_for_job", lambda job: work(Fussy(*KITCHEN)))

    with pytest.raises(CommandError, match="1 image failed: ValueError: too narrow") as raised:
        call_command("propose", "kitchen", stdout=out)
    narrow.delete()
    call_command("propose", "kitchen", stdout=out)

    assert raised.value.returncode == 3
    assert out.getvalue().splitlines() == [
        "Proposed candidates for 1 sample.",
        "Every sample has candidates already. Add --replace to make new ones.",
    ]


def test_the_api_starts_and_follows_it(as_admin, as_researcher):
    url = f"/api/datasets/{make_sample().dataset_id}/propose/"

    assert as_researcher.get(url).status_code == 404
    assert as_researcher.post(url).status_code == 403
    assert as_admin.post(url, {"profile": "huge"}, content_type="application/json").status_code == 400
    assert as_admin.post(url).status_code == 202
    work()
    assert as_researcher.get(url).json().items() >= {"status": "done", "images_done": 1, "samples": 1}.items()
    assert as_admin.post(url).status_code == 409


def test_only_admins_start_or_cancel_it(as_admin, as_researcher):
    url = f"/datasets/{make_sample().dataset_id}/propose/"

    assert as_researcher.post(url, {"profile": "compact"}).status_code == 403
    as_admin.post(url, {"profile": "compact"})
    cancel = f"/proposals/{Proposing.objects.get().pk}/cancel/"
    assert as_researcher.post(cancel).status_code == 403
    assert "Cancelled" in as_admin.post(cancel, follow=True).text


@pytest.mark.django_db(transaction=True)
def test_the_button_shows_progress_and_then_the_outcome(page, admin):
    sample = make_sample()
    sign_in(page, admin)
    page.goto(sample.dataset.get_absolute_url())
    page.get_by_role("link", name="Propose candidates").click()
    expect(page.get_by_text("1 of 1 sample has no candidates")).to_be_visible()
    page.get_by_role("button", name="Propose candidates").click()
    expect(page.get_by_text("0 of 1")).to_be_visible()

    work()

    expect(page.get_by_text("Proposed candidates for 1 sample.")).to_be_visible()
    assert serious_violations(page) == []
