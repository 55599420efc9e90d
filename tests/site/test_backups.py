import json
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.apps import apps
from django.contrib.sessions.models import Session
from django.core.management import CommandError, call_command
from django.db import connection

from annotation.datasets.images import load_pixels
from annotation.datasets.models import Dataset, Image
from annotation.studies.models import Judgement
from diavlo_site.backups import writing
from diavlo_site.backups.tables import schema
from tests.annotation.studies.working import contribute, make_study
from tests.factories import make_dataset
from tests.planted import diagnose, planted_sample

pytestmark = pytest.mark.django_db(transaction=True)


def every_row():
    return {
        model._meta.label: sorted(map(repr, model._base_manager.values_list()))
        for model in apps.get_models(include_auto_created=True)
    }


@pytest.fixture
def backup(settings, tmp_path, admin):
    settings.MEDIA_ROOT = tmp_path / "old"
    contribute(make_study(reward="2.25"), ["keep"])
    diagnose(planted_sample(make_dataset("Küche")).dataset, audit=True)
    return tmp_path / "backup.zip"


@pytest.fixture
def start_anew(settings, tmp_path):
    def emptied():
        call_command("flush", interactive=False)
        settings.MEDIA_ROOT = tmp_path / "new"

    return emptied


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(members)
    with zipfile.ZipFile(target := path.with_name("changed.zip"), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return target


def test_every_row_and_photo_comes_back_and_no_id_is_given_twice(backup, start_anew):
    deleted = make_dataset("deleted").pk
    Dataset.objects.filter(pk=deleted).delete()
    rows, photos = every_row(), [load_pixels(image.digest) for image in Image.objects.order_by("pk")]
    call_command("backup", backup)
    start_anew()

    call_command("restore", backup)

    assert every_row() == rows
    assert [load_pixels(image.digest) for image in Image.objects.order_by("pk")] == photos
    assert make_dataset("next").pk == deleted + 1
    assert backup.stat().st_mode & 0o077 == 0


def test_a_backup_shows_one_moment_and_holds_no_participant_up(backup, start_anew, monkeypatch):
    write_table, study = writing._write_table, Judgement.objects.get().assignment.task.study

    def meanwhile():
        contribute(make_study(task_kinds="verify"), ["keep"])
        connection.close()

    def write_amid_work(archive, table):
        if table.model is type(study):
            with ThreadPoolExecutor() as pool:
                pool.submit(meanwhile).result()
        return write_table(archive, table)

    monkeypatch.setattr(writing, "_write_table", write_amid_work)
    call_command("backup", backup)
    assert Judgement.objects.count() == 2
    start_anew()

    call_command("restore", backup)

    assert Judgement.objects.count() == 1


def test_nothing_is_ever_replaced(backup):
    call_command("backup", backup)
    make_dataset("newer")
    rows, content = every_row(), backup.read_bytes()

    with pytest.raises(CommandError, match="holds data already"):
        call_command("restore", backup)
    with pytest.raises(CommandError, match="exists already"):
        call_command("backup", backup)

    assert (every_row(), backup.read_bytes()) == (rows, content)


def test_a_backup_of_the_wrong_place_is_an_error(backup, start_anew, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "elsewhere"
    with pytest.raises(CommandError, match="lacks photos that the storage does not hold: 2"):
        call_command("backup", backup)

    start_anew()
    with pytest.raises(CommandError, match="holds no data"):
        call_command("backup", tmp_path / "empty.zip")


def test_a_restore_tells_of_photos_that_neither_the_backup_nor_the_storage_has(backup, start_anew, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "elsewhere"
    with pytest.raises(CommandError):
        call_command("backup", backup)

    start_anew()
    with pytest.raises(CommandError, match="lacks photos that its samples need: 2"):
        call_command("restore", backup)

    start_anew()
    settings.MEDIA_ROOT = tmp_path / "old"
    call_command("restore", backup)


def test_a_stored_file_stands_in_for_the_backups_only_if_it_is_the_same(backup, start_anew, settings, tmp_path):
    (upload := tmp_path / "old/imports/1/files/samples.jsonl").parent.mkdir(parents=True)
    upload.write_text("ours")
    call_command("backup", backup)
    start_anew()
    settings.MEDIA_ROOT = tmp_path / "old"

    upload.write_text("else")
    with pytest.raises(CommandError, match=r"Nothing was restored.*another file named 'imports/1/"):
        call_command("restore", backup)
    assert (upload.read_text(), Judgement.objects.count()) == ("else", 0)

    upload.write_text("ours")
    call_command("restore", backup)
    assert Judgement.objects.count() == 1


def test_a_backup_signs_nobody_in(backup, as_admin):
    call_command("backup", backup)

    with zipfile.ZipFile(backup) as archive:
        assert Session.objects.get().session_key.encode() not in b"".join(map(archive.read, archive.namelist()))


def test_a_bad_backup_is_refused_with_its_cause_and_leaves_nothing(backup, start_anew, tmp_path):
    call_command("backup", backup)
    start_anew()
    rows, whole, judgements = every_row(), backup.read_bytes(), "tables/studies_judgement.jsonl"
    with zipfile.ZipFile(backup) as archive:
        last_file = max(name for name in archive.namelist() if name.startswith("files/"))
        middle = whole.index(archive.read(last_file)) + 100

    def in_manifest(**changes):
        return lambda zip: zip.update({"manifest.json": json.dumps(json.loads(zip["manifest.json"]) | changes)})

    def without_assignments(zip):
        counts = json.loads(zip["manifest.json"])["rows"] | {"studies_assignment": 0}
        in_manifest(rows=counts)(zip)
        zip["tables/studies_assignment.jsonl"] = b""

    cases = [
        (b"", "not a zip file"),
        (whole[: len(whole) // 2], "damaged"),
        (whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :], "Bad CRC"),
        (lambda zip: zip.pop("manifest.json"), "not from `diavlo backup`"),
        (lambda zip: zip.update({"manifest.json": b"[]"}), "damaged"),
        (in_manifest(schema={}, version="0.0.1"), "tables of DiaVLo '0.0.1'"),
        (in_manifest(schema={"migrations": [*schema()["migrations"], "axes.0099"]}), "the migration 'axes.0099'"),
        (in_manifest(last_ids={}), "damaged"),
        (lambda zip: zip.pop(judgements), "studies_judgement is damaged"),
        (lambda zip: zip.update({judgements: b""}), "0 rows, not 1"),
        (lambda zip: zip.update({judgements: b"[1, 2]\n"}), "studies_judgement is damaged"),
        (lambda zip: zip.update({judgements: zip[judgements] * 2}), "studies_judgement is damaged"),
        (without_assignments, "foreign key"),
        (lambda zip: zip.pop(last_file), "3 files, not 4"),
        (lambda zip: zip.update({"files/../outside": zip.pop(last_file)}), "leaves the folder"),
    ]
    for damage, cause in cases:
        path = rewritten(backup, damage) if callable(damage) else tmp_path / "cut.zip"
        if not callable(damage):
            path.write_bytes(damage)
        with pytest.raises(CommandError, match=f"Nothing was restored.*{cause}"):
            call_command("restore", path)
        assert every_row() == rows
        assert not [path for path in (tmp_path / "new").rglob("*") if path.is_file()]

    with pytest.raises(CommandError, match="No such file"):
        call_command("restore", tmp_path / "absent.zip")
    call_command("restore", backup)
    assert Judgement.objects.count() == 1
