import pytest

from annotation.formats.faults import BadFile
from annotation.formats.jsonlines import json_lines, read_json_lines
from annotation.formats.values import as_id


def read(tmp_path, content):
    path, faults = tmp_path / "in.jsonl", []
    path.write_bytes(content)
    return list(read_json_lines(path, faults)), faults


@pytest.mark.parametrize(
    "content",
    [
        b'{"id": 7}\n{"id": "8"}',
        b'\xef\xbb\xbf{"id": 7.0}\r\n\r\n  \r\n{"ID": " 8 "}\r\n',
        b'{"id": "7"}\r\xef\xbb\xbf{"id": 8}\r',
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, content):
    records, faults = read(tmp_path, content)

    assert [record.required(as_id, "id", default="") for record in records] == ["7", "8"]
    assert faults == []


def test_every_broken_line_is_reported_and_the_rest_are_read(tmp_path):
    records, faults = read(tmp_path, b'{"id": 1\n\n[1]\n{"id": 2}\n' + b"[" * 100_000)

    assert [str(fault.place) for fault in faults] == ["in.jsonl, line 1", "in.jsonl, line 3", "in.jsonl, line 5"]
    assert [record.place.number for record in records] == [4]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_as_the_cause(tmp_path, encoding):
    with pytest.raises(BadFile, match="line 1: The encoding is not UTF-8"):
        read(tmp_path, '{"id": "café"}'.encode(encoding))


def test_an_id_that_a_spreadsheet_rounded_is_refused(tmp_path):
    (record,), _ = read(tmp_path, b'{"id": "3.37814E+11"}')

    record.required(as_id, "id", default="")

    assert "has lost digits" in record.faults[0].message


def test_written_lines_survive_readers_that_split_at_unicode_breaks(tmp_path):
    path = tmp_path / "out.jsonl"
    path.write_bytes("".join(json_lines([{"text": "a\u2028b\x85é"}])).encode())

    assert len(path.read_text(encoding="utf-8").splitlines()) == 1
    assert next(read_json_lines(path, [])).fields == {"text": "a\u2028b\x85é"}
