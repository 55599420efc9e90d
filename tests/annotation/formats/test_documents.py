import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.formats.documents import read_json
from annotation.formats.faults import BadFile
from tests.annotation.transfer.files import write

VALUES = st.recursive(st.none() | st.integers() | st.text('{}[],:"\\\né'), st.lists, max_leaves=4)
RECORDS = st.lists(st.dictionaries(st.sampled_from(["id", "text"]), VALUES), max_size=4)


@given(RECORDS, st.sampled_from([None, 0, 2]), st.booleans())
def test_it_reads_what_the_json_module_writes(tmp_path_factory, records, indent, wrapped):
    value = {"info": {"a": [1]}, "questions": records, "after": 1} if wrapped else records
    path = write(tmp_path_factory.getbasetemp() / "a.json", json.dumps(value, indent=indent))

    assert [record.fields for record in read_json(path, [])] == records


def test_a_record_is_placed_by_its_line_or_in_one_long_line_by_its_number(tmp_path):
    def places(text):
        return [str(record.place) for record in read_json(write(tmp_path / "a.json", text), [])]

    assert places('\ufeff[\r\n{"id": 1},\r\n\r\n{"id":\r\n2}]') == ["a.json, line 2", "a.json, line 4"]
    assert places('[{"id": 1}, {"id": 2}]\n') == ["a.json, record 1", "a.json, record 2"]


def test_a_file_cut_off_anywhere_is_refused(tmp_path):
    text = '{"questions": [{"id": 1}, {"id": 2}], "more": 3}'
    for length in range(1, len(text)):
        with pytest.raises(BadFile, match="not valid JSON"):
            list(read_json(write(tmp_path / "a.json", text[:length]), []))
