"""A damaged file is imported or refused with a message. Nothing else may come of it."""

import json
from contextlib import suppress

import openpyxl
import pytest
from django.db import transaction
from hypothesis import HealthCheck, Phase, given, settings

from annotation.formats.faults import BadInput, BadValue
from annotation.formats.photos import decode_photo
from annotation.formats.vocabularies import read_dictionary, read_label_list
from annotation.prolific.syncing import read_export
from annotation.transfer.importing import import_graphs, import_samples
from annotation.transfer.options import Options, Sources
from diagnosis.runs.importing import import_run
from diagnosis.runs.options import RunOptions
from tests.annotation.transfer.files import CUP, document, jsonl, photo, photo_bytes, row, write, zipped
from tests.annotation.transfer.test_benchmarks import SEED, parquet
from tests.annotation.transfer.test_import_graphs import INFO, prediction, sized
from tests.damage import damaged_bytes, damaged_values

pytestmark = pytest.mark.django_db

NAME = "COCO_val2014_000000000042.jpg"
ASKED, SAID = {"image_id": 42, "question_id": 1}, {"subject": "cup", "relation": "on", "object": "table"}
OWN = row(1, image=NAME, kind="choice", choices=["cup", "mug"], answers=["cup"], should_know=[CUP], candidates=[CUP])
THINGS = [sized("cup", 20, 10, 40, 40, object_id=1), sized("table", 0, 40, 160, 80, object_id=2)]
VCR = {"annot_id": "v", "img_fn": NAME, "objects": ["dog"], "question": ["Why", [0]], "answer_label": 0}
CAUSAL = {
    "objects": [{"id": "a", "name": "cup", "box": [1, 1, 9, 9], "attributes": ["red", {"value": "tall"}]}, "table"],
    "relations": [{"subject": "a", "relation": "on", "object": "table"}],
    "assumptions": ["Cups hold tea."],
    "rung": "association",
    "approved_at": "2026-01-01T10:00:00Z",
}

# Each is a list of files, and each file a JSON document.
SAMPLES = {
    "own": [[OWN]],
    "causal": [[row(1, image=NAME, causal_graph=CAUSAL)]],
    "vqa": [
        {"questions": [{**ASKED, "question": "How many?"}]},
        {"annotations": [{**ASKED, "multiple_choice_answer": "2", "answers": [{"answer": "2"}]}]},
    ],
    "aokvqa": [[{**ASKED, "question": "Where?", "choices": ["Up", "Down"], "correct_choice_idx": 0}]],
    "seed": [
        {"questions": [{**SEED, "question_id": "1", "data_id": NAME, "data_type": "image", "question_type_id": 1}]}
    ],
    "llava": [[{"question_id": 0, "image": NAME, "text": "Why?", "category": "conv"}]],
    "vcr": [[{**VCR, "answer_choices": [["Fun"], [[0]]], "rationale_choices": [[[0]], ["No"]], "rationale_label": 0}]],
}
GRAPHS = {
    "predictions": [
        {NAME: prediction([(1, [100, 50, 300, 250]), (2, [0, 200, 800, 600])], ([0, 1], 1, 0.5))},
        {**INFO, "ind_to_predicates": ["__background__", "on"]},
    ],
    "visual genome": [
        [{"image_id": 9, "objects": THINGS, "relationships": [{"predicate": "on", "subject_id": 1, "object_id": 2}]}],
        [{"image_id": 9, "coco_id": 42, "width": 160, "height": 120}],
    ],
    "gqa": [{NAME: {"objects": {"1": {**THINGS[0], "relations": [{"name": "on", "object": "2"}]}, "2": THINGS[1]}}}],
}
RECORDING = {
    "id": "1",
    "answer": "A",
    "probability": 0.5,
    "rationale": "* The cup is on the table.",
    "conversation": ["What?", "A"],
    "really_know": [{**SAID, "subject_box": CUP["subject_box"], "route": "free-form"}],
    "concepts": [{"concept": "cup", "route": "detector", "boxes": [CUP["subject_box"]], "detections": []}],
    "counterfactuals": [{"hidden": ["cup"], "answer": "B", "probability": 0.1}],
    "checks": {"blind": {"answer": "B"}},
}


@pytest.fixture(autouse=True)
def dataset(db, tmp_path):
    photo(tmp_path / NAME)
    return import_samples("d", Sources([jsonl(tmp_path / "first.jsonl", OWN)]), Options()).dataset


def holds_up(read, good, damaged):
    """The good input must be taken, or its damaged forms would all be turned away at the door."""

    def attempt(content):
        with transaction.atomic():
            read(content)
            transaction.set_rollback(True)

    @settings(max_examples=settings().max_examples // 2, phases=[Phase.generate], suppress_health_check=HealthCheck)
    @given(damaged(good))
    def check(content):
        with suppress(BadInput, BadValue):
            attempt(content)

    attempt(good)
    check()


def sources(folder, documents):
    return Sources([document(folder / f"{number}.json", each) for number, each in enumerate(documents or [None])])


def as_samples(sources):
    return import_samples("new", sources, Options())


def as_lists(value):
    return json.loads(json.dumps(value))


@pytest.mark.parametrize("layout", SAMPLES)
def test_samples_with_odd_values(tmp_path, layout):
    holds_up(lambda files: as_samples(sources(tmp_path, files)), SAMPLES[layout], damaged_values)


@pytest.mark.parametrize("layout", GRAPHS)
def test_graphs_with_odd_values(tmp_path, dataset, layout):
    def read(files):
        import_graphs(dataset, sources(tmp_path, files), Options())

    holds_up(read, as_lists(GRAPHS[layout]), damaged_values)


def test_a_recorded_run_with_odd_values(tmp_path, dataset):
    def read(line):
        import_run(dataset=dataset, path=jsonl(tmp_path / "run.jsonl", line), options=RunOptions("recorded"))

    holds_up(read, RECORDING, damaged_values)


def test_a_dictionary_with_odd_values(tmp_path):
    good = {"label_to_idx": {"cup": 1}, "predicate_to_idx": {"on": 1}, "object_count": {"cup": 3}}
    holds_up(lambda value: read_dictionary(document(tmp_path / "d.json", value)), good, damaged_values)


def workbook(path):
    book = openpyxl.Workbook()
    book.active.append(["id", "image", "question"]), book.active.append([1, NAME, "What?"])
    book.save(path)
    return path


CONTAINERS = {
    "s.jsonl": lambda path: jsonl(path, OWN),
    "s.json": lambda path: document(path, {"samples": [OWN]}),
    "s.csv": lambda path: write(path, f'id,image,question\n1,{NAME},"What, then?"\n'),
    "s.xlsx": workbook,
    "s.parquet": lambda path: parquet(path, row(1, image=NAME)),
    "s.zip": lambda path: zipped(path, {"s.jsonl": json.dumps(row(1)), "1.png": photo_bytes()}),
}


@pytest.mark.parametrize("name", CONTAINERS)
def test_samples_with_damaged_bytes(tmp_path, name):
    path = CONTAINERS[name](tmp_path / name)
    holds_up(lambda content: as_samples(Sources([write(path, content)])), path.read_bytes(), damaged_bytes)


@pytest.mark.parametrize("image_format", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_damaged_photos(image_format):
    holds_up(decode_photo, photo_bytes((16, 12), image_format), damaged_bytes)


@pytest.mark.parametrize(
    ("read", "good"),
    [(read_label_list, b"cup\t3\ntable\t2\n"), (read_export, b"Submission id,Participant id,Status\na1,b2,APPROVED\n")],
)
def test_other_damaged_tables(tmp_path, read, good):
    holds_up(lambda content: read(write(tmp_path / "t.csv", content)), good, damaged_bytes)
