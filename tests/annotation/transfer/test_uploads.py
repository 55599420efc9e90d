"""Imports by page and API, with a worker in the test's own process."""

import errno
from contextlib import ExitStack

import pytest
from django.core.files.storage import default_storage
from django.db.models import F
from playwright.sync_api import expect

from annotation.datasets.models import Dataset, Image, Sample
from annotation.jobs.working import Worker
from annotation.transfer import upload_steps
from annotation.transfer.models import Upload, Workspace
from annotation.transfer.uploads import discard_upload
from annotation.transfer.workspaces import LIFETIME, temporary_workspace
from tests.annotation.transfer.files import (
    CUP,
    jsonl,
    photo,
    photo_bytes,
    row,
    should_knows,
    stored,
    stored_files,
    write,
    zipped,
)
from tests.browser import serious_violations, sign_in
from tests.factories import make_dataset, make_sample, triplet
from workers.handlers.transfer import HANDLERS

pytestmark = pytest.mark.django_db


def work():
    Worker(HANDLERS).drain()


@pytest.fixture
def send(as_admin):
    """Posts to the API, lets the worker finish, and returns the import."""

    def post(files, images=(), **fields):
        with ExitStack() as stack:
            opened = {
                name: [stack.enter_context(path.open("rb")) for path in paths]
                for name, paths in (("files", files), ("images", images))
            }
            response = as_admin.post("/api/imports/", {"dataset": "d", **opened, **fields})
        assert response.status_code == 202, response.json()
        work()
        return as_admin.get(f"/api/imports/{response.json()['id']}/").json()

    return post


@pytest.fixture
def good(tmp_path):
    files = [
        jsonl(
            tmp_path / "in.jsonl",
            row(1, image="photos/1.png", should_know=[CUP], category="cups"),
            row(2, image="2.png"),
        )
    ]
    return files, [zipped(tmp_path / "photos.zip", {"top/photos/1.png": photo_bytes()}), photo(tmp_path / "2.png")]


def test_an_upload_is_stored_and_its_files_are_cleared(send, good, settings, admin):
    before = stored_files(settings)

    done = send(*good)

    assert (done["status"], done["report"]["new"], done["dataset"]) == ("done", 2, Dataset.objects.get().pk)
    assert should_knows() == [triplet()]
    assert Dataset.objects.get().versions.get().author == admin
    assert sorted(path.parts[-3] for path in stored_files(settings) - before) == ["images"] * 2 + ["thumbnails"] * 2
    assert send(*good)["report"]["unchanged"] == 2


def test_it_works_where_files_are_not_on_the_workers_disk(send, good, settings):
    settings.STORAGES = {**settings.STORAGES, "default": {"BACKEND": "django.core.files.storage.InMemoryStorage"}}

    assert send(*good, categories=["cups"])["status"] == "done"
    assert stored("key") == ["1"]


def test_a_preview_stores_nothing_until_it_is_confirmed_once(send, good, as_admin):
    ready = send(*good, preview=True)
    assert (ready["status"], Dataset.with_staged.count(), Image.objects.count()) == ("ready", 0, 0)

    for _ in range(2):
        assert as_admin.post(f"/api/imports/{ready['id']}/confirm/").json()["status"] == "storing"
    work()

    assert stored("key") == ["1", "2"]
    assert as_admin.delete(f"/api/imports/{ready['id']}/").status_code == 400


def test_a_discarded_preview_leaves_no_file(send, good, as_admin, settings):
    before = stored_files(settings)
    url = f"/api/imports/{send(*good, preview=True)['id']}/"

    as_admin.delete(url)

    assert (as_admin.get(url).json()["status"], stored_files(settings)) == ("discarded", before)
    assert as_admin.post(f"{url}confirm/").status_code == 400


def test_cancelling_while_it_is_being_stored_leaves_nothing(send, good, monkeypatch):
    stage = upload_steps.stage

    def stage_then_cancel(*arguments):
        yield from stage(*arguments)
        discard_upload(Upload.objects.get())

    monkeypatch.setattr(upload_steps, "stage", stage_then_cancel)

    assert send(*good)["status"] == "discarded"
    assert not Sample.with_staged.exists() and not Workspace.objects.exists()


def test_an_attempt_that_broke_down_adds_nothing_to_the_next(send, good, monkeypatch):
    attempts = iter([lambda *arguments, **options: 1 / 0, upload_steps.publish])
    monkeypatch.setattr(upload_steps, "publish", lambda *arguments, **options: next(attempts)(*arguments, **options))

    assert send(*good)["status"] == "done"
    assert (Sample.with_staged.count(), should_knows()) == (2, [triplet()])


def test_an_old_preview_that_is_confirmed_is_not_cleared_as_abandoned(send, good, as_admin):
    ready = send(*good, preview=True)
    Workspace.objects.update(created_at=F("created_at") - 2 * LIFETIME)
    as_admin.post(f"/api/imports/{ready['id']}/confirm/")

    with temporary_workspace():  # Another import begins.
        work()

    assert stored("key") == ["1", "2"]


def fill_the_disk_at(path_part, monkeypatch):
    """The second file with this in its path finds no room."""
    save, met = default_storage.save, []

    def save_if_there_is_room(name, content):
        met.extend([name] if path_part in f"^{name}" else [])
        if name in met[1:]:
            raise OSError(errno.ENOSPC, "No space left on device")
        return save(name, content)

    monkeypatch.setattr(default_storage, "save", save_if_there_is_room)


@pytest.mark.parametrize("path_part", ["/unpacked/", "/images/", "^images/"])
def test_an_upload_that_fills_the_disk_gives_the_space_back(send, good, settings, monkeypatch, path_part):
    before = stored_files(settings)
    fill_the_disk_at(path_part, monkeypatch)

    failed = send(*good)

    assert failed["status"] == "failed" and "The disk is full" in failed["error"]
    assert (stored_files(settings), Image.objects.count()) == (before, 0)


def test_an_upload_that_cannot_be_received_whole_leaves_no_file(good, as_admin, settings, monkeypatch):
    before = stored_files(settings)
    fill_the_disk_at("^imports/", monkeypatch)
    as_admin.raise_request_exception = False

    with good[0][0].open("rb") as file, good[1][0].open("rb") as photos:
        response = as_admin.post("/api/imports/", {"dataset": "d", "files": file, "images": photos})

    assert (response.status_code, stored_files(settings), Workspace.objects.count()) == (503, before, 0)


def test_the_files_of_an_upload_that_broke_down_go_with_the_next_import(send, good, settings, monkeypatch):
    before = stored_files(settings)
    monkeypatch.setattr(upload_steps, "publish", lambda *arguments, **options: 1 / 0)
    assert send(*good)["status"] == "failed"

    with temporary_workspace():
        pass

    assert (stored_files(settings), Upload.objects.get().status) == (before, "failed")


def test_paths_that_leave_the_upload_are_faults_that_must_be_skipped_on_purpose(send, tmp_path, as_admin):
    outside = photo(tmp_path / "private.png")
    rows = [
        row(1),
        row(2, image=str(outside)),
        row(3, image="../" * 12 + str(outside)),
        row(4, image="..\\photos\\1.png"),
    ]

    faulty = send([jsonl(tmp_path / "in.jsonl", *rows)], [photo(tmp_path / "1.png")])

    assert (faulty["status"], stored("key")) == ("faulty", [])
    assert [
        (each["place"], "leaves the upload's folder" in each["message"]) for each in faulty["report"]["faults"]
    ] == [(f"in.jsonl, line {number}", True) for number in (2, 3, 4)]
    url = f"/api/imports/{faulty['id']}/confirm/"
    assert as_admin.post(url).status_code == 400
    as_admin.post(url, {"skip_bad": True})
    work()
    assert stored("key") == ["1"]


def test_an_unreadable_file_fails_with_its_cause(send, tmp_path):
    failed = send([write(tmp_path / "in.csv", "id;frage\n1;Wo?\n")])

    assert failed["status"] == "failed" and "these fields: id, frage" in failed["report"]["faults"][0]["message"]
    assert not Workspace.objects.exists()


def test_graphs_are_uploaded_too(send, tmp_path):
    make_sample(make_dataset("d"), key="1")

    done = send([jsonl(tmp_path / "sk.jsonl", {"id": 1, **CUP})], content="graphs", curated=True)

    assert (done["report"]["should_knows"], should_knows()) == (1, [triplet()])


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"per_catgory": 5}, "no such option"),
        ({"content": "graphs"}, "no dataset named"),
        ({"question": "Why?"}, "made open"),
    ],
)
def test_a_wrong_request_is_refused_at_once(as_admin, good, fields, cause):
    with good[0][0].open("rb") as file:
        response = as_admin.post("/api/imports/", {"dataset": "d", "files": [file], **fields})

    assert response.status_code == 400 and cause in response.text


def test_only_admins_import(as_researcher):
    assert as_researcher.post("/api/imports/").status_code == 403
    assert as_researcher.get("/imports/new/").status_code == 403
    assert as_researcher.post("/imports/1/decide/").status_code == 403


def test_from_the_upload_page_through_the_preview_to_the_dataset(page, admin, good, tmp_path):
    faulty = jsonl(tmp_path / "more.jsonl", row(3, image="<b>lost</b>.png"))
    sign_in(page, admin)
    page.get_by_role("link", name="Import samples").click()
    page.get_by_label("Dataset", exact=True).fill("d")
    page.get_by_label("Questions", exact=True).set_input_files([*good[0], faulty])
    page.get_by_label("Photos", exact=True).set_input_files(good[1])
    page.get_by_text("More options").click()
    page.get_by_label("New question").fill("Why?")
    page.get_by_role("button", name="Upload and preview").click()
    expect(page.get_by_role("alert")).to_contain_text("only for choice questions")
    assert serious_violations(page) == []

    page.get_by_label("New question").fill("")  # The chosen files are still there.
    page.get_by_role("button", name="Upload and preview").click()
    expect(page.get_by_text("Reading the files")).to_be_visible()
    work()
    expect(page.get_by_role("row", name="more.jsonl, line 1")).to_contain_text("'<b>lost</b>.png' is not found")
    assert page.request.get(page.locator(".examples image").first.get_attribute("href")).ok
    assert serious_violations(page) == [] and not Dataset.objects.exists()

    page.get_by_role("button", name="Skip the bad rows").click()
    expect(page.get_by_text("Storing photos")).to_be_visible()
    work()
    page.get_by_role("link", name="Open the dataset").click()
    expect(page.get_by_role("heading", name="2 samples")).to_be_visible()
