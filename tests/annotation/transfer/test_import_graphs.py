import pickle

import pytest

from annotation.datasets.models import Label
from annotation.datasets.vocabulary import known_labels
from annotation.formats.folders import Name
from annotation.formats.scene_graphs import resized_size
from annotation.graphs.models import Candidate, GraphVersion, ShouldKnow
from tests.annotation.transfer.files import (
    CUP,
    MUG,
    candidates,
    document,
    jsonl,
    photo,
    refusal,
    row,
    run,
    should_knows,
    write,
)
from tests.factories import triplet

pytestmark = pytest.mark.django_db

NAME = "COCO_val2014_000000000042.jpg"
# The photo is 160 by 120, so a scene-graph model sees it five times as large.
CUP_BOX, TABLE_BOX = [100, 50, 300, 250], [0, 200, 800, 600]
INFO = {
    "idx_to_files": [f"elsewhere/{NAME}"],
    "ind_to_classes": ["__background__", "cup", "table", "mug"],
    "ind_to_predicates": ["__background__", "on", *(f"relation {n}" for n in range(30))],
}


@pytest.fixture(autouse=True)
def dataset(db, tmp_path):
    photo(tmp_path / "val" / NAME), photo(tmp_path / "7.png")
    rows = [row(1, image=f"val/{NAME}"), row(2, image=f"val/{NAME}"), row(3, image="7.png")]
    run("import_samples", "d", jsonl(tmp_path / "samples.jsonl", *rows))


def prediction(boxes, *relations):
    labels, corners = zip(*boxes, strict=True)
    pairs, predicates, scores = zip(*relations, strict=True)
    return {"bbox": corners, "bbox_labels": labels, "rel_pairs": pairs, "rel_labels": predicates, "rel_scores": scores}


def sized(name, x, y, w, h, **more):
    return {"name": name, "x": x, "y": y, "w": w, "h": h, **more}


def released(label, corners):
    names = ("top_left_x", "top_left_y", "bottom_right_x", "bottom_right_y")
    return {
        **dict(zip(names, corners, strict=True)),
        "bb_label": {"bb_label_text": label, "bb_label_full": f"0-{label}"},
    }


@pytest.mark.parametrize(
    ("size", "resized"),
    [((640, 480), (800, 600)), ((565, 640), (600, 679)), ((2000, 500), (1000, 250)), ((427, 1280), (334, 1001))],
)
def test_the_resized_image_has_a_short_side_of_600_unless_the_long_one_passes_1000(size, resized):
    assert resized_size(*size) == resized


@pytest.mark.parametrize("key", ["0", f"/data/imgs/{NAME}"])
def test_predictions_are_scaled_and_merged_for_every_question_on_the_photo(tmp_path, key):
    boxes = [(1, CUP_BOX), (2, TABLE_BOX), (1, [110, 55, 300, 250]), (3, [102, 50, 300, 250]), (0, TABLE_BOX)]
    relations = [
        ([2, 1], 1, 0.8),  # The same cup again.
        ([0, 1], 1, 0.9),
        ([3, 1], 1, 0.7),  # The same cup, called a mug.
        ([0, 2], 2, 0.6),  # The cup and itself.
        ([0, 4], 2, 0.5),  # The background.
        ([1, 2], 2, 0.4),
    ]
    document(tmp_path / "custom_data_info.json", INFO)

    run("import_graphs", "d", document(tmp_path / "custom_prediction.json", {key: prediction(boxes, *relations)}))

    cup = triplet()
    assert (
        candidates("1")
        == candidates("2")
        == [cup, triplet("table", "relation 0", "cup", cup.object_box, cup.subject_box)]
    )
    assert candidates("3") == []


def test_only_the_best_pairs_are_kept(tmp_path):
    relations = [([0, 1], number, number / 100) for number in range(2, 32)]
    files = [
        document(tmp_path / "p.json", {"0": prediction([(1, CUP_BOX), (2, TABLE_BOX)], *relations)}),
        document(tmp_path / "i.json", INFO),
    ]

    assert "need their custom_data_info.json" in refusal("import_graphs", "d", files[0])
    run("import_graphs", "d", *files)
    assert [each.relation for each in candidates()] == [f"relation {n}" for n in range(29, 14, -1)]
    run("import_graphs", "d", *files, "--top", 2, "--curated")
    assert [each.origin for each in ShouldKnow.objects.filter(sample__key="1")] == ["model-labelled"] * 2
    assert "(scaled from 400 by 300)" in refusal("import_graphs", "d", *files, "--short-side", 300)


def test_the_dictionary_can_name_predictions_that_are_keyed_by_path(tmp_path):
    dictionary = {"idx_to_label": {"1": "cup", "2": "table"}, "idx_to_predicate": {"1": "on"}}
    predictions = {NAME: prediction([(1, CUP_BOX), (2, TABLE_BOX)], ([0, 1], 1, 0.5))}

    run("import_graphs", "d", document(tmp_path / "p.json", predictions), document(tmp_path / "d.json", dictionary))

    assert candidates() == [triplet()]


def test_a_pickle_is_never_loaded(tmp_path):
    assert "This is a pickle" in refusal("import_graphs", "d", write(tmp_path / "p.pk", pickle.dumps({"0": {}})))


def test_visual_genome_in_both_its_layouts_and_again_changes_nothing(tmp_path):
    cup, table = (
        sized("Cup", 20, 10, 40, 40, object_id=1),
        {**sized(None, 0, 40, 162, 80, object_id=2), "names": ["table"]},
    )
    inline = [
        {"image_id": 7, "relationships": [{"predicate": "ON", "subject": cup, "object": table}]},
        {"image_id": 42, "relationships": []},
    ]
    referring = [
        {
            "image_id": 7,
            "objects": [cup, table],
            "relationships": [{"predicate": "on", "subject_id": 1, "object_id": 2}],
        }
    ]

    printed = run("import_graphs", "d", document(tmp_path / "r.json", inline), "--curated")
    run("import_graphs", "d", document(tmp_path / "s.json", referring), "--curated")

    assert (should_knows("3"), GraphVersion.objects.count()) == ([triplet()], 1)
    assert "1 for samples or photos that the dataset lacks" in printed  # Visual Genome's 42 is not COCO's.


def test_image_data_leads_visual_genome_to_coco_photos(tmp_path):
    relation = {"predicate": "on", "subject": sized("cup", 40, 20, 80, 80), "object": sized("table", 0, 80, 320, 160)}
    graphs = document(tmp_path / "r.json", [{"image_id": 900, "relationships": [relation]}])
    image_data = document(tmp_path / "i.json", [{"image_id": 900, "coco_id": 42, "width": 320, "height": 240}])

    assert "No graph belongs to a sample of this dataset. The first graph is for '900'." in refusal(
        "import_graphs", "d", graphs
    )
    run("import_graphs", "d", graphs, image_data)
    assert candidates("1") == [triplet()]


def test_gqa_is_read_and_its_stated_size_is_checked(tmp_path):
    objects = {
        "1": sized("cup", 20, 10, 40, 40, relations=[{"name": "on", "object": "2"}]),
        "2": sized("table", 0, 40, 160, 80),
    }

    turned = document(tmp_path / "t.json", {"7": {"width": 120, "height": 160, "objects": objects}})
    assert "drawn on an image of 120 by 160" in refusal("import_graphs", "d", turned)
    run("import_graphs", "d", document(tmp_path / "g.json", {"7": {"width": 160, "height": 120, "objects": objects}}))
    assert candidates("3") == [triplet()]


def test_the_three_files_of_the_release(tmp_path):
    cup, table, on = released("cup", CUP_BOX), released("table", TABLE_BOX), {"rel_label": {"rel_label_text": "on"}}
    relation = {"from_concept": cup, "to_concept": table, **on}
    scored = {"from_concept": cup["bb_label"], "to_concept": table["bb_label"], **on, "rel_score": "0.25"}
    raw = {
        "dataset_name": "x",
        "imgs": [{"img_id": "7", "img_path": "7.jpg", "bboxes": [cup, table], "relations": [scored]}],
    }
    crowd = jsonl(tmp_path / "crowd.jsonl", {"img_id": "42", "img_path": "42.jpg", "rel_clusters_unique": [relation]})

    run("import_graphs", "d", document(tmp_path / "raw.json", raw), crowd)
    run("import_graphs", "d", jsonl(tmp_path / "sk.jsonl", {"question_id": 2, "relations": [relation]}), "--curated")

    assert candidates("1") == candidates("3") == should_knows("2") == [triplet()]
    assert (should_knows("1"), Candidate.objects.get(sample__key="3").score) == ([], 0.25)


def test_faulty_relations_are_all_reported_and_can_be_skipped(tmp_path):
    good = {"predicate": "on", "subject": sized("cup", 20, 10, 40, 40), "object": sized("table", 0, 40, 160, 80)}
    relations = [{**good, "subject": sized("cup", 20, 10, -5, 40)}, {"predicate": "on"}, "text", good]
    path = jsonl(tmp_path / "r.jsonl", {"image_id": 7, "relationships": relations})

    message = refusal("import_graphs", "d", path)

    assert "3 faults" in message and "r.jsonl, line 1: Relation 2 lacks 'subject'." in message
    assert not Candidate.objects.exists()
    run("import_graphs", "d", path, "--skip-bad")
    assert candidates("3") == [triplet()]


def test_a_name_shared_by_different_photos_is_not_guessed(tmp_path):
    photo(tmp_path / "other/7.png")
    run("import_samples", "d", jsonl(tmp_path / "more.jsonl", row(4, image="other/7.png")))

    message = refusal("import_graphs", "d", jsonl(tmp_path / "r.jsonl", {"image_id": 7, "relationships": []}))

    assert "'7' names different photos, those of the samples '3' and '4'." in message


def test_a_dictionary_adds_its_labels_once(tmp_path):
    dictionary = {
        "label_to_idx": {"": 1, " Quokka": 2, "quokka": 3, "objects": 4},
        "object_count": {" Quokka": 2, "quokka": 5},
        "idx_to_predicate": {"1": "gnaws at"},
    }
    path = document(tmp_path / "dicts.json", dictionary)

    assert "Relations: 1 read, 1 new." in run("import_vocabulary", path)
    assert "Relations: 1 read, 0 new." in run("import_vocabulary", path)
    assert known_labels(Label.Kind.CONCEPT)["quokka"] == 7
    assert "not an IETrans dictionary" in refusal("import_vocabulary", document(tmp_path / "x.json", {"a": 1}))


def test_a_plain_list_of_labels_needs_its_kind(tmp_path):
    path = write(tmp_path / "labels.txt", "Wombat\t12\r\n\r\nnumbat\r\n")

    assert "--kind" in refusal("import_vocabulary", path)
    run("import_vocabulary", path, "--kind", "concept")
    assert dict(Label.objects.values_list("text", "count")) == {"wombat": 12, "numbat": 1}


def test_a_row_with_only_candidates_is_not_approved_where_other_rows_have_should_knows(tmp_path):
    path = jsonl(tmp_path / "mixed.jsonl", {"id": 1, "candidates": [MUG]}, {"id": 2, "should_know": [CUP]})

    run("import_graphs", "d", path, "--curated")
    run("import_graphs", "d", path)

    assert (should_knows("1"), candidates("1")) == ([], [triplet("mug")])
    assert (should_knows("2"), candidates("2")) == ([triplet("cup")], [])


def test_photos_of_one_name_are_told_apart_by_their_folders_without_comparing_each_with_each(tmp_path, monkeypatch):
    scenes = range(40)
    for scene in scenes:
        photo(tmp_path / f"all/{scene}/rgb/0.png")
    rows = [row(f"s{scene}", image=f"{scene}/rgb/0.png") for scene in scenes]
    graphs = {
        f"/data/{n}/rgb/0.png": prediction([(1, CUP_BOX), (2, TABLE_BOX)], ([0, 1], n % 30 + 2, 1)) for n in scenes
    }
    files = document(tmp_path / "graphs.json", graphs), document(tmp_path / "info.json", INFO)
    reads = []
    monkeypatch.setattr(Name, "folders", property(lambda name: reads.append(name) or name[0]))

    run("import_samples", "d", jsonl(tmp_path / "scenes.jsonl", *rows))
    run("import_graphs", "d", *files)

    assert [candidates(f"s{scene}")[0].relation for scene in scenes] == [f"relation {n % 30}" for n in scenes]
    assert len(reads) < len(scenes) ** 2
