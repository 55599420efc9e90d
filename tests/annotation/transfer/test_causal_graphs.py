import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection

from annotation.datasets.models import Sample
from annotation.formats.causal_graphs import read_causal_graph
from annotation.formats.faults import BadValue
from annotation.graphs.causal.values import Attribute, CausalGraph, Relation, Thing
from annotation.graphs.models import SampleGraph
from annotation.jobs.working import Worker
from annotation.transfer import importing
from tests.annotation.graphs.wedding import CUSTOM, TIERED, WEDDING, draft
from tests.annotation.review.reviewing import edit, part, rewrite
from tests.annotation.transfer.files import CUP, document, jsonl, photo, refusal, row, run
from tests.factories import make_dataset, make_sample
from workers.handlers.transfer import HANDLERS

pytestmark = pytest.mark.django_db


@pytest.fixture
def sample():
    return make_sample(make_dataset("d"), key="1")


def graphs(tmp_path, graph=WEDDING, **notes):
    return jsonl(tmp_path / "graphs.jsonl", {"id": 1, "causal_graph": graph.as_json() | notes})


def test_a_graph_may_be_written_briefly():
    written = {
        "Objects": ["Dog", {"id": 1, "name": "man", "box": [0, 0, 5, 5], "attributes": {"role": "Vet"}}, "man"],
        "relations": [[1, "Holding", "dog"], {"subject": "man", "predicate": "watching", "object": "1"}],
        "assumptions": "Vets hold  animals | gently.",
    }
    dog, vet, owner = Thing("dog"), Thing("man", (0, 0, 5, 5)), Thing("man")
    statements = [Attribute(vet, "vet", "role"), Relation(vet, "holding", dog), Relation(owner, "watching", vet)]

    assert read_causal_graph(written).graph == CausalGraph.of([dog, *statements, "Vets hold animals | gently."])


@pytest.mark.parametrize(
    ("written", "fault"),
    [
        ({"objects": ["dog"], "edges": [1]}, "unknown field 'edges'"),
        ({"objects": [{"name": "dog", "bbox": [0, 0, 1, 1]}]}, "object 1: has the unknown field 'bbox'"),
        ({"objects": ["dog", "dog"]}, "'dog' more than once"),
        ({"objects": ["dog", {"name": "dog", "box": [0, 0, 2, 2]}], "relations": [["dog"] * 3]}, "fits several"),
        ({"objects": [str(n) for n in range(51)]}, "51 objects; the limit is 50"),
        ({"objects": [{"name": n, "attributes": list(range(101))} for n in "ab"]}, "the limit is 200"),
        ({"assumptions": ["x" * 1001]}, "assumption 1: has 1,001 characters"),
        ({"objects": ["dog"], "approved_at": "31/05/26"}, "must be a time"),
        ("a dog", "must be an object"),
    ],
)
def test_nothing_in_a_graph_is_dropped_or_guessed(written, fault):
    with pytest.raises(BadValue, match=fault):
        read_causal_graph(written)


def test_every_fault_is_reported_with_its_line_and_nothing_is_stored(tmp_path):
    photo(tmp_path / "1.png")
    rows = [
        row(1, causal_graph={"objects": ["dog"], "relations": [["dog", "on", "sofa"]], "rung": "top"}),
        row(2, causal_graph={"objects": [{"name": "dog", "box": [0, 0, 900, 50]}]}),
        row(3, causal_graph=WEDDING.as_json()),
    ]

    faults = refusal("import_samples", "d", jsonl(tmp_path / "in.jsonl", *rows)).splitlines()[1:4]

    assert faults[0] == "in.jsonl, line 1: `causal_graph` relation 1: 'sofa' is not among the `objects`."
    assert faults[1].startswith("in.jsonl, line 1: `causal_graph` `rung` is 'top'")
    assert faults[2].startswith("in.jsonl, line 2: `causal_graph` has the object 'dog', whose box")
    assert not Sample.objects.exists() and not SampleGraph.objects.exists()


def test_a_graph_is_approved_only_if_its_file_says_so(tmp_path, sample):
    told = run("import_graphs", "d", graphs(tmp_path, approved_at="2026-05-31"), "--curated")
    held = SampleGraph.objects.get()
    assert (held.graph, held.standing, held.source) == (WEDDING, "model-labelled", "graphs.jsonl")
    assert "Causal graphs: 1 not approved." in told

    run("import_graphs", "d", graphs(tmp_path, approved=True))
    assert SampleGraph.objects.get().standing == "approved"


def test_a_file_undoes_a_reviewers_work_only_when_told_to(tmp_path, sample, researcher):
    draft(sample, WEDDING.without(TIERED))
    run("import_graphs", "d", graphs(tmp_path))
    edit(sample, researcher, rewrite(part(sample, CUSTOM)), submit=True)

    assert "1 unchanged" in run("import_graphs", "d", graphs(tmp_path))
    other = graphs(tmp_path, WEDDING.without(TIERED))
    assert "--replace" in refusal("import_graphs", "d", other)
    assert SampleGraph.objects.approved().get().graph == WEDDING.without(CUSTOM)

    run("import_graphs", "d", other, "--replace")
    assert SampleGraph.objects.get(approved_at=None).graph == WEDDING.without(TIERED)


def test_an_approval_during_an_import_is_not_overwritten(tmp_path, sample, researcher, monkeypatch):
    draft(sample, WEDDING.without(TIERED))
    stage = importing.stage
    monkeypatch.setattr(importing, "stage", lambda *given: [*stage(*given), edit(sample, researcher, submit=True)])

    assert "changed during the import" in refusal("import_graphs", "d", graphs(tmp_path))
    assert SampleGraph.objects.approved().get().graph == WEDDING.without(TIERED)


def test_of_two_graphs_for_one_sample_neither_is_taken(tmp_path, sample):
    rows = [{"id": 1, "causal_graph": each.as_json()} for each in (WEDDING, WEDDING.without(TIERED))]

    told = run("import_graphs", "d", jsonl(tmp_path / "two.jsonl", *rows), "--skip-bad")

    assert "line 2: Sample '1' is given another causal graph at two.jsonl, line 1" in told
    assert not SampleGraph.objects.exists()


def test_graphs_exported_alone_go_back_to_their_samples(tmp_path, sample):
    draft(sample, sufficient=True)
    run("export_samples", "d", "--what", "causal-graphs", "--out", tmp_path / "out.jsonl")
    SampleGraph.objects.all().delete()

    run("import_graphs", "d", tmp_path / "out.jsonl")

    held = SampleGraph.objects.get()
    assert (held.graph, held.drafted_by, held.rung, held.sufficient) == (WEDDING, "tiny-vlm", "association", True)


def test_graphs_come_through_an_upload(tmp_path, as_admin):
    rows = jsonl(tmp_path / "in.jsonl", row(causal_graph=WEDDING.as_json() | {"approved": True}))
    files = {"files": rows, "images": photo(tmp_path / "1.png")}

    sent = {name: SimpleUploadedFile(path.name, path.read_bytes()) for name, path in files.items()}
    upload = as_admin.post("/api/imports/", {"dataset": "d", **sent}).json()
    Worker(HANDLERS).drain()

    assert as_admin.get(f"/api/imports/{upload['id']}/").json()["report"]["causal_graphs_approved"] == 1
    assert SampleGraph.objects.approved().get().graph == WEDDING


def test_a_document_of_one_sample_is_not_taken_for_scene_graphs_keyed_by_photo(tmp_path, sample):
    run("import_graphs", "d", document(tmp_path / "one.json", {"id": 1, "causal_graph": WEDDING.as_json()}, indent=2))

    assert SampleGraph.objects.get().graph == WEDDING


def test_no_graph_or_note_is_sent_to_the_database_while_participants_wait(tmp_path, sample, monkeypatch):
    photo(tmp_path / "1.png")
    run("import_samples", "d", jsonl(tmp_path / "in.jsonl", row(2)))
    publish, sent = importing.publish, []

    def note(execute, sql, values, *rest):
        sent.append(repr(values))
        return execute(sql, values, *rest)

    def publish_and_note(*arguments):
        assert not SampleGraph.objects.exists()
        with connection.execute_wrapper(note):
            return publish(*arguments)

    monkeypatch.setattr(importing, "publish", publish_and_note)
    rows = [row(key, category="weddings", causal_graph=WEDDING.as_json(), candidates=[CUP]) for key in (2, 3)]

    run("import_samples", "d", jsonl(tmp_path / "in.jsonl", *rows))

    assert [(each.sample.category, each.graph) for each in SampleGraph.objects.all()] == [("weddings", WEDDING)] * 2
    assert sent and "wedding" not in "".join(sent)


def test_an_accent_is_the_same_label_however_it_was_typed():
    graph = read_causal_graph({"objects": ["cafe\u0301", "man"], "relations": [["man", "in", "Caf\u00e9"]]}).graph

    assert graph.triplets == [("man", "in", "caf\u00e9")]
