import pytest

from annotation.datasets.images import load_pixels
from annotation.datasets.models import Dataset, Image
from annotation.datasets.removal import delete_dataset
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
