"""Each benchmark's layout, with made-up records."""

import base64

import pyarrow
import pyarrow.parquet
import pytest

from tests.annotation.transfer.files import document, jsonl, photo, photo_bytes, refusal, row, run, stored, write

pytestmark = pytest.mark.django_db

FIELDS = ("key", "question", "kind", "choices", "answers", "category")
SEED = {
    "question": "Where?",
    "choice_a": "Up",
    "choice_b": "Down",
    "choice_c": "Left",
    "choice_d": "Right",
    "answer": "C",
}
WAYS = ["Up", "Down", "Left", "Right"]


def parquet(path, *rows):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(list(rows)), path)
    return path


def embedded():
    return {"bytes": photo_bytes(), "path": None}


def test_vqa_joins_its_two_files_in_either_order(tmp_path):
    photo(tmp_path / "train2014/COCO_train2014_000000000042.jpg")
    ids = {"image_id": 42, "question_id": 42001}
    questions = document(tmp_path / "q.json", {"info": {"year": 2017}, "questions": [{**ids, "question": "How many?"}]})
    given = [{"answer": word, "answer_id": 1} for word in ("2", "two")]
    annotation = {**ids, "question_type": "how many", "multiple_choice_answer": "2", "answers": given}
    answers = document(tmp_path / "a.json", {"annotations": [annotation], "data_subtype": "train2014"})

    assert "belong to none of the questions" in refusal("import_samples", "d", answers)
    run("import_samples", "d", answers, questions)

    assert stored(*FIELDS) == [("42001", "How many?", "short", [], ["2", "two"], "how many")]


def test_aokvqa_keeps_its_rationales(tmp_path):
    photo(tmp_path / "val2017/000000000042.jpg")
    record = {
        "image_id": 42,
        "question_id": "xY",
        "question": "Where?",
        "choices": WAYS,
        "correct_choice_idx": 0,
        "rationales": ["It flies."],
    }

    run("import_samples", "d", document(tmp_path / "a.json", [record]))

    assert stored(*FIELDS, "rationales") == [("xY", "Where?", "choice", WAYS, ["Up"], "", ["It flies."])]


def test_mmbench_follows_pointers_and_skips_rotated_copies(tmp_path):
    image = base64.b64encode(photo_bytes()).decode()
    rows = [
        "index\tquestion\thint\tA\tB\tC\tD\tanswer\tcategory\timage",
        "5\tWhich letter?\t\tB\tA\t\t\tA\tocr\t7",
        f"7\tWhere?\tLook closely.\tUp\tDown\tNone\t\tC\tscene\t{image}",
        "1000007\tWhere?\tLook closely.\tDown\tNone\tUp\t\tB\tscene\t7",
        f"8\tWhich?\t\tx\ty\t\t\tA\tscene\t['{image}', '{image}']",
    ]

    printed = run("import_samples", "d", write(tmp_path / "m.tsv", "\n".join(rows)))

    assert stored(*FIELDS) == [
        ("7", "Look closely.\nWhere?", "choice", ["Up", "Down", "None"], ["None"], "scene"),
        ("5", "Which letter?", "choice", ["B", "A"], ["B"], "ocr"),
    ]
    assert "1 repeating a question with rotated options, 1 with several images" in printed


def test_seed_bench_skips_and_counts_videos_and_several_images(tmp_path):
    photo(tmp_path / "cc3m/12_34")
    questions = [
        {**SEED, "question_id": "1", "data_id": "12_34", "data_type": "image", "question_type_id": 1},
        {**SEED, "question_id": "8_0", "data_id": "12_34", "data_type": "Single Image", "question_type_id": 8},
        {**SEED, "question_id": "v1", "data_id": "9.webm", "data_type": "video", "question_type_id": 10},
        {
            **SEED,
            "question_id": "17_0",
            "data_id": ["a.png", "b.png"],
            "data_type": "Multiple Images",
            "question_type_id": 17,
        },
    ]

    printed = run("import_samples", "d", document(tmp_path / "s.json", {"questions": questions}, indent=1))

    assert stored("key", "answers", "category") == [
        ("1", ["Left"], "Scene Understanding"),
        ("8_0", ["Left"], "Visual Reasoning"),
    ]
    assert "Records skipped: 1 with video, 1 with several images." in printed


def test_llava_bench_takes_its_answers_from_a_second_file(tmp_path):
    photo(tmp_path / "images/001.jpg")
    questions = jsonl(tmp_path / "q.jsonl", {"question_id": 0, "image": "001.jpg", "text": "Why?", "category": "conv"})
    answers = jsonl(tmp_path / "a.jsonl", {"question_id": "0", "prompt": "Why?", "text": "This | that."})

    run("import_samples", "d", questions, answers)

    assert stored(*FIELDS) == [("0", "Why?", "open", [], ["This | that."], "conv")]


def test_vcr_spells_out_its_references(tmp_path):
    photo(tmp_path / "film/a@0.jpg")
    record = {
        "annot_id": "val-3",
        "img_fn": "film/a@0.jpg",
        "objects": ["person", "person", "dog"],
        "question": ["Why", "do", [0, 1], "run", "?"],
        "answer_choices": [["For", "fun", "."], ["It", "'", "s", [2], "."]],
        "answer_label": 1,
        "rationale_choices": [[[2], "barks", "."], ["No", "."]],
        "rationale_label": 0,
    }

    run("import_samples", "d", jsonl(tmp_path / "val.jsonl", record))

    assert stored("question", "answers", "rationales") == [
        ("Why do person 1 and person 2 run?", ["It's dog 3."], ["dog 3 barks."])
    ]


def test_the_release_gets_its_kinds_without_is_open(tmp_path):
    def record(key, benchmark, is_open, options, answer):
        path = f"./data/datasets/{benchmark}/imgs/some_class/{key}.jpg"
        return {
            "question_id": key,
            "question": "Where?",
            "class": "c",
            "img": str(key),
            "img_path": path,
            "is_open": is_open,
            "options": options,
            "answer": answer,
        }

    for name in ("some_class/1.jpg", "some_class/2.jpg", "val2014/COCO_val2014_000000000003.jpg"):
        photo(tmp_path / "imgs" / name)
    records = [
        record(1, "mmbench", False, None, "A park."),
        record(2, "seed", False, {"A": "Up", "B": "Down"}, "B"),
        record(3, "vqav2", True, None, "3"),
    ]

    run("import_samples", "d", document(tmp_path / "q.json", records), "--images", tmp_path / "imgs")

    assert stored("kind", "answers") == [("open", ["A park."]), ("choice", ["Down"]), ("short", ["3"])]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (
            {
                "question_id": 1,
                "image_id": 42,
                "question_type": "where",
                "multiple_choice_answer": "up",
                "answers": [{"answer": "up"}],
            },
            ("short", [], ["up"], "where"),
        ),
        (
            {
                "index": 1,
                "hint": "nan",
                "A": "Up",
                "B": "Down",
                "C": "nan",
                "D": None,
                "answer": "B",
                "category": "scene",
            },
            ("choice", ["Up", "Down"], ["Down"], "scene"),
        ),
        (
            {**SEED, "question_id": "1", "data_id": "12_34", "data_type": "Single Image", "question_type_id": 16},
            ("choice", WAYS, ["Left"], "Visual Mathematics"),
        ),
        (
            {"question_id": 1, "image_id": "001.jpg", "gpt_answer": "Up.", "caption": "A kite.", "category": "conv"},
            ("open", [], ["Up."], "conv"),
        ),
        ({"question_id": "1", "choices": WAYS, "correct_choice_idx": 1}, ("choice", WAYS, ["Down"], "")),
        ({"id": 1, "answer": "up"}, ("short", [], ["up"], "")),
    ],
    ids=["vqa", "mmbench", "seed", "llava", "aokvqa", "own"],
)
def test_parquet_carries_its_photos(tmp_path, fields, expected):
    image = [embedded()] if "data_id" in fields else embedded()

    run(
        "import_samples",
        "d",
        parquet(tmp_path / "test-00000.parquet", {"question": "Where?", "image": image, **fields}),
    )

    assert stored(*FIELDS, "image__width") == [("1", "Where?", *expected, 160)]


@pytest.fixture
def many(tmp_path):
    photo(tmp_path / "1.png")
    questions = ["How many people are here?", "What is the person holding?", "What is the personality?"]
    return [row(n, question=questions[n % 3], category=["Image Scene", "ocr"][n % 2]) for n in range(60)]


def test_a_draw_takes_so_many_of_each_category_whatever_the_order(tmp_path, many):
    def draw(name, rows, *options):
        run("import_samples", name, jsonl(tmp_path / "in.jsonl", *rows), *options)
        return set(stored("key", "category", dataset=name))

    first = draw("a", many, "--per-category", 5)

    assert sorted(category for _, category in first) == ["Image Scene"] * 5 + ["ocr"] * 5
    assert draw("b", reversed(many), "--per-category", 5) == first
    assert draw("c", many, "--per-category", 5, "--seed", 1) != first
    assert draw("d", many, "--per-category", 8) > first
    assert draw("e", many, "--category", "image_scene", "--pick", 5) == {each for each in first if each[1] != "ocr"}


def test_prefixes_match_whole_words_and_are_drawn_apart(tmp_path, many):
    many.append(row(99, image="lost.png", question="Unchosen, so its photo is not needed?"))
    prefixes = ["--prefix", "how many people are...", "--prefix", "What is the person"]

    run("import_samples", "d", jsonl(tmp_path / "in.jsonl", *many), *prefixes, "--per-category", 15)

    assert sorted(stored("question")) == ["How many people are here?"] * 15 + ["What is the person holding?"] * 15


def test_a_misspelt_category_lists_the_real_ones(tmp_path, many):
    message = refusal(
        "import_samples", "d", jsonl(tmp_path / "in.jsonl", *many), "--category", "ocr", "--category", "scene"
    )

    assert "No question has the category 'scene'. The categories are: Image Scene (30), ocr (30)." in message


def test_choices_can_be_made_open(tmp_path):
    photo(tmp_path / "1.png")
    path = jsonl(tmp_path / "in.jsonl", row(1, choices=WAYS, answers=["Up"]), row(2, question="Why?", answers=["so"]))

    run("import_samples", "d", path, "--open", "--question", "Describe it.")

    assert stored("question", "kind", "choices", "answers") == [
        ("Describe it.", "open", [], ["Up"]),
        ("Why?", "short", [], ["so"]),
    ]
