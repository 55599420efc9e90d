import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.formats.faults import BadFile
from annotation.formats.spreadsheets import csv_lines, read_csv


def read(tmp_path, text):
    path, faults = tmp_path / "in.csv", []
    path.write_bytes(text.encode())
    return list(read_csv(path, faults, lambda names: "id" in names)), faults


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        ("=1+1", '"\'=1+1"'),
        ("@SUM(A1)", '"\'@SUM(A1)"'),
        (" +1", '"\' +1"'),
        ("- a bullet", '"\'- a bullet"'),
        ("a;=1", '"a;=1"'),
        (-0.25, "-0.25"),
        (3, "3"),
        (["a", 1], '"[""a"", 1]"'),
    ],
)
def test_formulas_stay_text_and_numbers_stay_numbers(value, cell):
    assert list(csv_lines(["x"], [{"x": value}])) == ['\ufeff"x"\r\n', f"{cell}\r\n"]


@given(st.lists(st.text("'=+-@\t\r\n \",;|a1é"), min_size=1, max_size=4))
def test_written_text_is_read_back_unchanged(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "round.csv"
    path.write_bytes("".join(csv_lines(["id", "text"], [{"id": 1, "text": text} for text in texts])).encode())

    assert [record.fields["text"] for record in read_csv(path, [])] == texts


@pytest.mark.parametrize(
    "text",
    [
        'id,my text\n1,"a, b"\n',
        "\ufeffID;My Text;;\r\n;;;\r\n1;a, b;;\r\n\r\n",
        "sep=;\nQuestions, first draft\n\n id ;my-text\n1;a, b",
        "id\tmy_text\r1\ta, b\rid\tmy_text\r",
    ],
)
def test_a_table_as_people_save_it_reads_like_the_clean_one(tmp_path, text):
    records, faults = read(tmp_path, text)

    assert ([record.fields for record in records], faults) == ([{"id": "1", "my_text": "a, b"}], [])


def test_a_row_with_too_many_cells_is_reported_at_its_own_line(tmp_path):
    records, faults = read(tmp_path, 'id,text\n1,"two\nlines"\n2,a, b\n3,c\n')

    assert [record.place.number for record in records] == [2, 5]
    assert str(faults[0]).startswith("in.csv, line 4: The row has 3 cells under 2 headings.")


def test_an_unclosed_quote_cannot_swallow_rows_unnoticed(tmp_path):
    with pytest.raises(BadFile, match="line 2: A quotation mark"):
        read(tmp_path, 'id,text\n1,"open\n2,b\n')


def test_a_repeated_heading_is_ambiguous(tmp_path):
    with pytest.raises(BadFile, match="More than one column is named `text`"):
        read(tmp_path, "id,text,Text\n1,a,b\n")
