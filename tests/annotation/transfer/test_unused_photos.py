import pytest
from django.db import connection

from annotation.datasets.images import load_pixels
from annotation.datasets.models import Dataset, Image, Sample
from annotation.datasets.removal import delete_dataset
from annotation.transfer import workspaces
from annotation.transfer.workspaces import temporary_workspace
from tests.annotation.transfer.files import jsonl, photo, row, run, stored, stored_files

pytestmark = pytest.mark.django_db


@pytest.fixture
def own_photo(tmp_path):
    """The digest of the photo that only the dataset "d" has. It shares its other one."""
    photo(tmp_path / "1.png"), photo(tmp_path / "2.png")
    run("import_samples", "d", jsonl(tmp_path / "both.jsonl", row(1), row(2, image="2.png")))
    run("import_samples", "other", jsonl(tmp_path / "one.jsonl", row(1)))
    return stored("image")[1]


def files_of(digest, settings):
    return [path for path in stored_files(settings) if digest in path.name]


def test_deleting_a_dataset_deletes_the_photos_that_no_other_has(own_photo, settings):
    assert len(files_of(own_photo, settings)) == 2

    delete_dataset(Dataset.objects.get(name="d"))

    assert files_of(own_photo, settings) == []
    assert load_pixels(Image.objects.get().digest).size == (160, 120)


def test_the_photos_outlast_an_import_that_may_count_on_them(own_photo, settings):
    with temporary_workspace():
        delete_dataset(Dataset.objects.get(name="d"))
        assert len(files_of(own_photo, settings)) == 2

    assert files_of(own_photo, settings) == []


@pytest.mark.django_db(transaction=True)
def test_a_dataset_vanishes_at_once_and_its_rows_go_in_short_transactions(own_photo, monkeypatch):
    monkeypatch.setattr(workspaces, "SAMPLES_PER_DELETION", 1)
    seen = []

    def note(execute, sql, *rest):
        if sql.startswith('DELETE FROM "datasets_sample"'):
            seen.append((len(connection.atomic_blocks), Sample.objects.count(), Sample.with_staged.count()))
        return execute(sql, *rest)

    with connection.execute_wrapper(note):
        delete_dataset(Dataset.objects.get(name="d"))

    assert seen == [(1, 1, 3), (1, 1, 2)]
    assert [each.name for each in Dataset.with_staged.all()] == ["other"]


def test_a_deletion_that_was_cut_short_is_finished_by_the_next_import(own_photo, tmp_path, monkeypatch):
    with monkeypatch.context() as killed:
        killed.setattr("annotation.datasets.removal.dataset_deleted.send", lambda sender: None)
        delete_dataset(Dataset.objects.get(name="d"))

    run("import_samples", "d", tmp_path / "one.jsonl")

    assert (Dataset.with_staged.count(), Sample.with_staged.count(), Image.objects.count()) == (2, 2, 1)
