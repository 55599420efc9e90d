import json
from datetime import timedelta

import openpyxl
import pytest
from django.db import connection

from annotation.datasets import removal
from annotation.datasets.models import Dataset, Image, Sample
from annotation.formats.boxes import ORIGINS
from annotation.graphs.candidates import Proposal, replace_candidates
from annotation.graphs.models import Candidate, ShouldKnow
from annotation.graphs.versions import current_version, should_knows_changed
from annotation.transfer import importing, photos, publishing
from annotation.transfer.models import Workspace
from annotation.transfer.workspaces import LIFETIME
from tests.annotation.transfer.files import (
    CUP,
    MUG,
    candidates,
    document,
    jsonl,
    photo,
    photo_bytes,
    refusal,
    row,
    run,
    should_knows,
    stored,
    stored_files,
    write,
    zipped,
)
from tests.factories import approve, triplet

pytestmark = pytest.mark.django_db


@pytest.fixture
def samples(tmp_path):
    """Writes these rows beside a photo, 1.png."""
    photo(tmp_path / "1.png")
    return lambda *rows: jsonl(tmp_path / "in.jsonl", *rows)


def everything():
    return [
        list(manager.values())
        for manager in (Dataset.with_staged, Sample.with_staged, ShouldKnow.objects, Candidate.objects)
    ]


def test_every_field_is_kept(samples):
    fields = {
        "kind": "choice",
        "choices": ["cup", "jug"],
        "answers": ["cup"],
        "category": "Things",
        "rationales": ["It has a handle."],
        "credit": "CC0",
    }
    should_know = [{**CUP, "subject": " Tea  CUP", "origin": "model-labelled"}, MUG]

    run("import_samples", "d", samples(row(**fields, should_know=should_know, candidates=[{**CUP, "score": 0.5}])))

    assert Sample.objects.values(*fields).get() == fields
    assert list(ShouldKnow.objects.at(1).values_list("subject", "origin", "source")) == [
        ("tea cup", "model-labelled", "in.jsonl"),
        ("mug", "imported", "in.jsonl"),
    ]
    assert list(Candidate.objects.values_list("subject", "score", "retired")) == [("cup", 0.5, False)]


def test_files_can_give_every_origin():
    assert list(ORIGINS) == ShouldKnow.Origin.values


def test_a_missing_kind_follows_from_choices_and_answers(samples):
    rows = [
        row(1, choices=["a cup", "a jug"], answer="B"),
        row(2, answers=["cup"]),
        row(3, answer="A cup stands on the table."),
        row(4),
    ]

    run("import_samples", "d", samples(*rows))

    assert stored("kind") == ["choice", "short", "open", "open"]
    assert stored("answers")[0] == ["a jug"]
    assert Image.objects.count() == 1


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "id,image,question,answers\n7,1.png,How many?,3\n"),
        ("b.csv", "\ufeffQuestion ID;Image;QUESTION;Answer\r\n;;;\r\n7.0;.\\1.PNG;How many? ;3.0\r\n"),
        ("c.tsv", "\tid\timage\tquestion\tanswers\n0\t7\t1.png\tHow many?\t['3']\n"),
        ("d.json", json.dumps([row("7", question="How many?", answers=[3])], indent=2)),
        (
            "e.json",
            json.dumps(row(7, question="How many?", answers="3"))
            + "\n"
            + json.dumps(row(7, question="How many?", answers="3")),
        ),
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(samples, tmp_path, name, text):
    run("import_samples", "d", write(tmp_path / name, text))

    assert stored("key", "question", "answers") == [("7", "How many?", ["3"])]


@pytest.mark.parametrize(
    "choices", [["cat", "cup", "jug", None], "cat|cup|jug|", {"C": "jug", "A": "cat", "B": "cup", "D": ""}]
)
def test_a_letter_names_the_option_that_the_file_gives_it(samples, choices):
    run("import_samples", "d", samples(row(choices=choices, answer="B")))

    assert stored("choices", "answers") == [(["cat", "cup", "jug"], ["cup"])]


@pytest.mark.parametrize(
    "fields",
    [
        {"choices": ["cat", None, "cup", "jug"], "answer": "C"},
        {"choices": "cat||cup|jug", "answer": "C"},
        {"choices": {"A": "cat", "C": "cup", "D": "jug"}, "answer": "C"},
        {"question_id": 1, "choices": ["cat", "", "cup", "jug"], "correct_choice_idx": 2},
    ],
)
def test_an_empty_option_never_moves_the_answer_to_the_next(samples, fields):
    assert "has no option B, though it has a later one" in refusal("import_samples", "d", samples(row(**fields)))


def test_a_table_with_an_index_for_its_id_does_not_lose_its_answers_as_mmbench(samples, tmp_path):
    table = write(tmp_path / "in.csv", "index,image,question,choices,answers\n1,1.png,What?,cup|jug,cup\n")

    assert "Samples need `id`" in refusal("import_samples", "d", table)


def test_excel_is_read_under_its_title_rows(samples, tmp_path):
    book = openpyxl.Workbook()
    for cells in (
        ["Pilot"],
        [],
        ["ID", "Image", "Question", "A", "B", "Answer"],
        [7, "1.png", "How many?", 2, 3.5, "b"],
    ):
        book.active.append(cells)
    book.create_sheet("Notes").append(["Ask about these."])
    book.save(tmp_path / "in.xlsx")

    run("import_samples", "d", tmp_path / "in.xlsx")

    assert stored("key", "choices", "answers") == [("7", ["2", "3.5"], ["3.5"])]


@pytest.fixture
def faulty(samples, tmp_path):
    write(tmp_path / "cut.jpg", photo_bytes(image_format="JPEG")[:-200])
    rows = [
        row(1, should_know=[{**CUP, "object_box": [-3, 40, 164, 122]}]),
        row(2, image="lost.png", should_know=[{**CUP, "subject_box": [60, 10, 20, 50]}]),
        row(3, image="cut.jpg"),
        row(4, candidates=[{**CUP, "object_box": [0, 0, 640, 480]}, {**CUP, "object_box": [0.1, 0.1, 0.5, 0.5]}]),
        row(5, choices=["cup", "jug"], answers=["vase"]),
        row(6),
        row(6, question="Another?"),
    ]
    return write(tmp_path / "in.jsonl", samples(*rows).read_text() + '{"id": 8,\n')


def test_all_faults_are_reported_at_once_and_nothing_is_stored(faulty, settings):
    before = stored_files(settings)

    lines = refusal("import_samples", "d", faulty).splitlines()

    expected = [
        (2, "is inverted"),
        (2, "'lost.png' is not found"),
        (3, "'cut.jpg' is damaged"),
        (4, "reaches outside the image, which is 160 by 120"),
        (4, "in fractions"),
        (5, "'vase' is neither"),
        (6, "also used at in.jsonl, line 7"),
        (7, "also used at in.jsonl, line 6"),
        (8, "not valid JSON"),
    ]
    for line, (number, cause) in zip(lines[1:-2], expected, strict=True):
        assert line.startswith(f"in.jsonl, line {number}: ") and cause in line
    assert (everything(), Image.objects.count(), stored_files(settings)) == ([[], [], [], []], 0, before)


def test_bad_rows_are_skipped_on_request_and_a_slight_overhang_is_clipped(faulty):
    printed = run("import_samples", "d", faulty, "--skip-bad")

    assert stored("key") == ["1"]
    assert should_knows()[0].object_box == (0, 40, 160, 120)
    assert "Faults skipped: 9." in printed


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("in.csv", "id,picture,question\n1,1.png,Why?\n", "No known layout has these fields: id, picture, question."),
        ("in.csv", "", "holds no records"),
        ("in.json", '[\n{"id": 1, "image": "1.png", "question": "Why?"},\n{"id" 2}]', "line 3: This is not valid JSON"),
        ("in.xls", b"\xd0\xcf\x11\xe0", "Save it as a plain .xlsx"),
        ("in.parquet", b"PAR1 and no more", "not a readable Parquet file"),
        ("in.zip", b"PK\x03\x04", "not a readable zip"),
    ],
)
def test_a_file_that_cannot_be_read_stops_the_import_even_when_skipping(samples, tmp_path, name, content, cause):
    assert cause in refusal("import_samples", "d", samples(row(9)), write(tmp_path / name, content), "--skip-bad")
    assert not Dataset.objects.exists()


def test_importing_again_changes_nothing(samples):
    path = samples(row(should_know=[CUP, CUP], candidates=[MUG]))
    run("import_samples", "d", path)
    before = everything()

    assert "Samples: 1 unchanged." in run("import_samples", "d", path)
    assert everything() == before


def test_importing_again_does_not_undo_review_or_proposals(samples):
    path = samples(row(should_know=[CUP], candidates=[CUP]))
    run("import_samples", "d", path)
    sample = Sample.objects.get()
    approve(sample, [triplet("jug")])
    replace_candidates(proposals={sample.pk: [Proposal(triplet("vase"))]}, source="proposer")

    assert "and left so: 2." in run("import_samples", "d", path)
    assert (should_knows(), candidates()) == ([triplet("jug")], [triplet("vase")])


def test_an_edited_file_makes_a_new_version_and_says_so(samples):
    run("import_samples", "d", samples(row(should_know=[CUP]), row(2, should_know=[CUP])))
    heard = []

    def listen(version, sample_ids, **_):
        heard.append((version, sample_ids))

    should_knows_changed.connect(listen)
    run("import_samples", "d", samples(row(should_know=[MUG], answers=["mug"], kind="open"), row(2)))
    should_knows_changed.disconnect(listen)

    assert (should_knows("1"), should_knows("2")) == ([triplet("mug")], [triplet("cup")])
    assert [each.subject for each in ShouldKnow.objects.at(1)] == ["cup", "cup"]
    assert stored("answers") == [["mug"], []]
    assert heard == [(2, {Sample.objects.get(key="1").pk})]


def test_a_file_removes_reviewed_should_knows_only_on_request(samples):
    run("import_samples", "d", samples(row()))
    approve(Sample.objects.get(), [triplet("jug")])
    path = samples(row(should_know=[CUP]))

    assert "SHOULD-KNOWs from review" in refusal("import_samples", "d", path)
    run("import_samples", "d", path, "--replace")
    assert should_knows() == [triplet("cup")]


@pytest.mark.parametrize("change", [{"question": "Why?"}, {"image": "2.png"}, {"answers": ["jug"]}])
def test_an_id_changes_its_meaning_only_on_request(samples, tmp_path, change):
    photo(tmp_path / "2.png")
    run("import_samples", "d", samples(row(answers=["cup"], should_know=[CUP])))
    changed = {**row(answers=["cup"]), **change}

    assert f"with a different {next(iter(change))}" in refusal(
        "import_samples", "d", samples({**changed, "should_know": [MUG]})
    )
    assert "SHOULD-KNOWs rest on" in refusal("import_samples", "d", samples(changed), "--replace")
    assert "1 replaced" in run("import_samples", "d", samples({**changed, "should_know": [MUG]}), "--replace")
    assert should_knows() == [triplet("mug")]


def test_a_sample_that_a_study_uses_is_never_replaced(samples):
    run("import_samples", "d", samples(row(candidates=[CUP])))
    run("create_study", "d")

    assert "Studies or runs rest on" in refusal("import_samples", "d", samples(row(question="Why?")), "--replace")
    assert removal.is_in_use(Dataset.objects.get())


def test_nothing_shows_before_publishing_and_an_interrupt_leaves_nothing(samples, monkeypatch, as_researcher):
    def interrupt(*arguments):
        assert Sample.with_staged.exists() and ShouldKnow.objects.exists()
        for name in ("datasets", "samples", "should-knows"):
            assert as_researcher.get(f"/api/{name}/").json()["count"] == 0
        assert not Candidate.objects.filter(retired=False).exists() and not ShouldKnow.objects.at(0).exists()
        raise KeyboardInterrupt

    monkeypatch.setattr(importing, "publish", interrupt)

    assert refusal("import_samples", "d", samples(row(should_know=[CUP], candidates=[CUP]))) == "Interrupted."
    assert everything() == [[], [], [], []]


def test_what_a_killed_import_left_is_no_obstacle_and_is_cleared_later(samples, monkeypatch):
    path = samples(row(should_know=[CUP]))
    with monkeypatch.context() as killed:
        killed.setattr("annotation.transfer.workspaces.discard_workspace", lambda workspace: None)
        killed.setattr(importing, "publish", lambda *arguments: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            run("import_samples", "d", path)

    run("import_samples", "d", path)
    assert (Sample.with_staged.count(), should_knows()) == (2, [triplet()])

    Workspace.objects.update(created_at=Workspace.objects.get().created_at - LIFETIME - timedelta(minutes=1))
    run("import_samples", "d", path)
    assert [len(rows) for rows in everything()] == [1, 1, 1, 0]


def test_a_review_during_the_import_is_not_overwritten(samples, monkeypatch):
    run("import_samples", "d", samples(row(should_know=[CUP])))
    publish = importing.publish

    def review_then_publish(*arguments):
        approve(Sample.objects.get(), [triplet("jug")])
        return publish(*arguments)

    monkeypatch.setattr(importing, "publish", review_then_publish)

    assert "changed during the import" in refusal("import_samples", "d", samples(row(should_know=[MUG])))
    assert (should_knows(), current_version(Dataset.objects.get())) == ([triplet("jug")], 2)


def test_a_dataset_deleted_during_the_import_stops_it_with_a_reason(samples, monkeypatch):
    run("import_samples", "d", samples(row()))
    publish = importing.publish

    def delete_then_publish(*arguments):
        removal.delete_dataset(Dataset.objects.get())
        return publish(*arguments)

    monkeypatch.setattr(importing, "publish", delete_then_publish)

    assert "changed during the import" in refusal("import_samples", "d", samples(row(2)))
    assert everything() == [[], [], [], []]


@pytest.mark.skipif(
    connection.vendor != "postgresql", reason="Only PostgreSQL keeps plans from when a table was small."
)
@pytest.mark.django_db(transaction=True)
def test_the_planner_learns_of_new_samples_before_rows_refer_to_them(samples, monkeypatch):
    monkeypatch.setattr(publishing, "ROWS_PER_BATCH", 2)
    known = []

    def stage_should_knows(rows, staging):
        with connection.cursor() as cursor:
            cursor.execute("SELECT reltuples FROM pg_class WHERE relname = 'datasets_sample'")
            known.append(cursor.fetchone()[0])

    monkeypatch.setattr(publishing, "stage_should_knows", stage_should_knows)

    run("import_samples", "d", samples(row(1, should_know=[CUP]), row(2), row(3)))

    assert known == [3]


@pytest.mark.django_db(transaction=True)
def test_no_transaction_is_open_while_photos_are_decoded(samples, monkeypatch):
    decode, main, open_transactions = photos.decode_photo, connection.cursor().db, []
    monkeypatch.setattr(
        photos, "decode_photo", lambda data: open_transactions.append(main.in_atomic_block) or decode(data)
    )

    run("import_samples", "d", samples(row()))

    assert open_transactions == [False]


def test_a_zip_can_hold_the_questions_the_photos_or_both(tmp_path):
    table, content = "id,image,question\n1,photos/1.png,Why?\n", photo_bytes()
    both = zipped(
        tmp_path / "both.zip",
        {
            "top/in.csv": table,
            "top/photos/1.png": content,
            "top/licences.csv": "a,b\n1,2\n",
            "__MACOSX/top/._in.csv": b"\0",
        },
    )
    only_photos = zipped(tmp_path / "photos.zip", {"1.png": content})

    assert "licences.csv: not in a known layout" in run("import_samples", "d", both)
    assert "1 unchanged" in run("import_samples", "d", write(tmp_path / "in.csv", table), "--images", only_photos)


def test_a_photo_is_never_taken_from_another_folder_of_the_same_name(tmp_path):
    photo(tmp_path / "val/1.png"), photo(tmp_path / "test/1.png")

    message = refusal("import_samples", "d", document(tmp_path / "in.json", [row(1, image="train/1.png"), row(2)]))

    assert "record 1: The image 'train/1.png' is not found" in message
    assert "record 2: The image '1.png' could be 'test/1.png' or 'val/1.png'" in message
