import csv
import json

import pytest

from annotation.datasets.models import Dataset, Image, Sample
from annotation.graphs.models import SampleGraph, ShouldKnow
from annotation.transfer.exports import EXPORTS, Snapshot
from tests.annotation.graphs.wedding import WEDDING
from tests.annotation.transfer.files import CUP, MUG, jsonl, photo, refusal, row, run, stored_files, write
from tests.factories import approve, triplet

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def dataset(db, tmp_path):
    photo(tmp_path / "in/1.png"), photo(tmp_path / "in/0042.jpg")
    verified = {
        **MUG,
        "subject": "=mug",
        "subject_box": [0.1, 10.25, 60.3, 50],
        "origin": "verified",
        "source": "Study 3",
    }
    rows = [
        row("007", question='=1+1, "café"\nor not?', answers=["3.0", "a|b"], kind="short", should_know=[CUP, verified]),
        row(
            "-2",
            image="0042.jpg",
            choices=["B", "A"],
            answers=["A"],
            rationales=["'=x"],
            credit="@me",
            screened_out=True,
        ),
        row(3, category="+more", candidates=[{**CUP, "score": 0.125}], should_know=[MUG]),
        row(4, causal_graph={**WEDDING.as_json(), "rung": "intervention", "drafted_by": "vlm", "approved": True}),
        row(5, causal_graph={**WEDDING.as_json(), "origin": "drafted", "sufficient": False, "edited_at": "2026-05-31"}),
    ]
    run("import_samples", "d", jsonl(tmp_path / "in/in.jsonl", *rows))
    Dataset.objects.update(description="Cups and mugs.")
    return Dataset.objects.get()


def contents(name):
    return list(Snapshot(Dataset.objects.get(name=name)).sample_rows())


@pytest.mark.parametrize("name", ["out.jsonl", "out.csv", "out.zip"])
def test_export_then_import_elsewhere_gives_the_same_dataset(tmp_path, settings, name):
    before = contents("d")
    run("export_samples", "d", "--out", tmp_path / "new" / name)
    Dataset.objects.all().delete(), Image.objects.all().delete()
    for path in stored_files(settings):
        path.unlink()

    run("import_samples", "copy", tmp_path / "new" / name)

    assert contents("copy") == before
    assert before[0]["question"] == '=1+1, "café"\nor not?' and before[0]["should_know"][1]["source"] == "Study 3"
    assert [each.graph for each in SampleGraph.objects.all()] == [WEDDING, WEDDING]
    assert Dataset.objects.get().description == ("Cups and mugs." if name == "out.zip" else "")


def test_an_export_without_photos_finds_them_in_the_same_installation(tmp_path):
    run("export_samples", "d", "--out", tmp_path / "bare/out.csv", "--no-images")
    run("import_samples", "copy", tmp_path / "bare/out.csv")

    assert [path.name for path in (tmp_path / "bare").iterdir()] == ["out.csv"]
    assert contents("copy") == contents("d")


@pytest.mark.parametrize("name", ["sk.jsonl", "sk.csv", "sk.json"])
def test_should_knows_come_back_with_their_origins(tmp_path, name):
    def held():
        return [(each.sample.key, each.triplet, each.origin) for each in ShouldKnow.objects.current()]

    before = held()
    run("export_samples", "d", "--what", "should-knows", "--out", tmp_path / name)
    ShouldKnow.objects.all().delete()

    run("import_graphs", "d", tmp_path / name, "--curated", "--replace")

    assert held() == before


def test_visual_genome_boxes_are_position_and_size(tmp_path):
    run("export_samples", "d", "--what", "candidates", "--out", tmp_path / "vg.json")

    (graph,) = json.loads((tmp_path / "vg.json").read_text())
    subject = graph["relationships"][0]["subject"]
    assert (graph["image_id"], [subject[name] for name in ("name", *"xywh")]) == (1, ["cup", 20, 10, 40, 40])


def test_no_cell_starts_like_a_formula(tmp_path):
    run("export_samples", "d", "--what", "should-knows", "--out", tmp_path / "sk.csv")

    with (tmp_path / "sk.csv").open(encoding="utf-8-sig", newline="") as file:
        second = list(csv.DictReader(file))[1]
    assert (second["subject"], second["question"][:3]) == ("'=mug", "'=1")


def test_an_earlier_version_can_be_exported_and_a_refusal_spares_the_file(tmp_path):
    approve(Sample.objects.get(key="3"), [triplet("jug")])
    out = write(tmp_path / "sk.jsonl", "earlier")
    command = ["export_samples", "d", "--what", "should-knows", "--out", out, "--sk-version"]

    assert "the latest is 2" in refusal(*command, 3) and out.read_text() == "earlier"
    run(*command, 1)
    assert json.loads(out.read_text().splitlines()[-1])["subject"] == "mug"


@pytest.mark.parametrize("name", EXPORTS)
def test_page_and_api_give_the_same_download_to_signed_in_users_only(dataset, as_researcher, client, name):
    url = f"/datasets/{dataset.pk}/exports/{name}"

    page, api = as_researcher.get(url), as_researcher.get(f"/api{url}", headers={"Accept": "text/csv"})

    assert page.getvalue() == api.getvalue() == b"".join(EXPORTS[name].chunks(Snapshot(dataset)))
    assert page["Content-Disposition"] == f'attachment; filename="d-v1-{name}"'
    assert (client.get(url).status_code, client.get(f"/api{url}").status_code) == (302, 401)
    assert as_researcher.get(f"/api{url}?version=9").status_code == 400
