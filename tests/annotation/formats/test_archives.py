from contextlib import closing
from io import BytesIO
from zipfile import ZIP_BZIP2, ZipFile

import pytest

from annotation.formats import archives
from annotation.formats.archives import Archive, zip_chunks
from annotation.formats.faults import BadFile, BadValue
from annotation.formats.files import read_records
from tests.annotation.transfer.files import write, zipped


@pytest.mark.parametrize("name", ["../up.png", "a/../../up.png", "/root.png", "C:\\photo.png", "..\\up.png"])
def test_a_path_that_leaves_the_folder_refuses_the_archive(tmp_path, name):
    with pytest.raises(BadFile, match="leaves the archive's folder"):
        Archive(zipped(tmp_path / "a.zip", {"fine.png": b"", name: b""}))


def test_an_archive_or_workbook_that_expands_too_far_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "ALWAYS_SMALL_BYTES", 1000)
    path = zipped(tmp_path / "a.xlsx", {"sheet.xml": bytes(2_000_000)})

    with pytest.raises(BadFile, match="unpacks to 2 MB"):
        read_records(path, [], bool)


def test_a_compression_that_cannot_be_bounded_is_refused(tmp_path):
    with ZipFile(tmp_path / "a.zip", "w", ZIP_BZIP2) as archive:
        archive.writestr("a.png", b"x")

    with pytest.raises(BadFile, match="unusual compression"):
        Archive(tmp_path / "a.zip")


def test_a_damaged_member_is_named_as_such(tmp_path):
    content = b"".join(zip_chunks([("a.png", [b"pixels"])])).replace(b"pixels", b"pixelz")

    with closing(Archive(write(tmp_path / "a.zip", content))) as archive, pytest.raises(BadValue, match="damaged"):
        archive.read("a.png")


def test_names_as_macos_writes_them_are_found(tmp_path):
    decomposed = "cafe\u0301.png".encode()
    content = zipped(tmp_path / "a.zip", {"cafe__.png": b"x"}).read_bytes().replace(b"cafe__.png", decomposed)

    with closing(Archive(write(tmp_path / "a.zip", content))) as archive:
        assert archive.read(archive.find("café.png")) == b"x"


def test_a_streamed_archive_is_a_whole_one():
    content = b"".join(zip_chunks([("a.jsonl", [b"one ", b"two"]), ("images/b.png", [b"pixels"])]))

    with ZipFile(BytesIO(content)) as archive:
        assert [archive.read(name) for name in archive.namelist()] == [b"one two", b"pixels"]
