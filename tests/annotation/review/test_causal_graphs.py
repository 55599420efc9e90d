import pytest

from annotation.datasets.removal import is_in_use
from annotation.graphs.causal.storing import discard_built_graph, save_built_graph
from annotation.graphs.causal.values import CausalGraph
from annotation.graphs.models import SampleGraph, ShouldKnow
from annotation.review.graphs.editing import delete_graph, graph_row, stamp_of
from annotation.review.graphs.seeding import seed_graphs
from annotation.review.graphs.serving import serve_relations
from annotation.review.settling import settle
from annotation.review.withdrawal import withdraw
from annotation.studies.designing import create_study
from annotation.studies.exporting import judgement_rows
from annotation.studies.models import Rating, Study
from tests.annotation.graphs.wedding import CUSTOM, CUTTING, TIERED, WEDDING, draft
from tests.annotation.review.reviewing import approve, edit, part, rewrite, should_knows
from tests.annotation.studies.working import DOG, SPOON, change, contribute, join, make_study, post_changes, take
from tests.annotation.transfer.files import MUG, jsonl, run
from tests.factories import make_sample, triplet

pytestmark = pytest.mark.django_db


def held(sample):
    return SampleGraph.objects.get(sample=sample)


def serve(sample, author):
    return serve_relations(dataset=sample.dataset, sample_ids=[sample.pk], author=author)


@pytest.fixture
def sample():
    return draft(make_sample(), sufficient=True).sample


@pytest.mark.parametrize("work", ["edit", "approval"])
def test_a_rebuild_replaces_only_an_untouched_draft(sample, researcher, work):
    rebuilt = {"sample": sample, "graph": WEDDING.without(TIERED), "drafted_by": "other"}
    assert save_built_graph(**rebuilt | {"graph": WEDDING}) == "replaced" and not is_in_use(sample.dataset)
    edit(sample, researcher, *[rewrite(part(sample, CUSTOM))] * (work == "edit"), submit=work == "approval")

    assert save_built_graph(**rebuilt) == "kept" and not discard_built_graph(sample)
    assert TIERED in held(sample).graph.attributes and is_in_use(sample.dataset)
    assert save_built_graph(**rebuilt, replace=True) == "replaced"
    assert (held(sample).graph, held(sample).standing) == (rebuilt["graph"], "model-labelled")


def test_an_edit_takes_back_the_approval_and_the_test_of_sufficiency(sample, researcher, admin):
    assert edit(sample, researcher, submit=True)
    assert (held(sample).approved_by, held(sample).sufficient) == (researcher, True)

    edit(sample, admin, rewrite(part(sample, "cake is tiered"), object="white"))

    row = held(sample)
    assert (row.standing, row.edited_by, row.sufficient, row.drafted_by) == ("model-labelled", admin, None, "tiny-vlm")
    assert ("cake", "is", "white") in row.graph.triplets


def test_two_reviewers_never_overwrite_each_other_or_approve_what_they_have_not_seen(sample, researcher, admin):
    tiered, custom, seen = part(sample, "cake is tiered"), part(sample, CUSTOM), stamp_of(held(sample))
    edit(sample, researcher, rewrite(tiered, object="white"))

    assert not edit(sample, admin, submit=True, seen=seen)
    assert not edit(sample, admin, rewrite(tiered, object="tall"), rewrite(custom, text="New."), submit=True)

    graph = held(sample).graph
    assert (graph.attributes[1].value, graph.assumptions, held(sample).approved_at) == ("white", ("New.",), None)


def test_a_page_from_before_a_rebuild_changes_nothing(sample, researcher):
    stale, seen = part(sample, "woman role bride"), stamp_of(held(sample))
    rebuilt = draft(sample, CausalGraph.of([TIERED])).graph

    assert not edit(sample, researcher, rewrite(stale), submit=True, seen=seen)
    assert held(sample).graph == rebuilt


def test_a_page_from_before_a_deletion_cannot_approve_the_next_graph(sample, researcher):
    seen = stamp_of(held(sample))
    delete_graph(sample=sample, reviewer=researcher)
    draft(sample, CausalGraph.of([TIERED]))

    assert not edit(sample, researcher, submit=True, seen=seen)


@pytest.mark.parametrize(
    ("item", "value", "error"),
    [
        ("new-1", {"kind": "relation", "subject": "cat"}, "lacks a label"),
        ("new-1", {"kind": "object", "subject": "cat", "subject_box": [900, 0, 990, 9]}, "cover part of the photo"),
        ("rung", {"kind": "rung", "text": "top"}, "no such rung"),
        ("new-1", {"kind": "rung", "text": ""}, "one rung"),
        ("new-1", {"kind": "assumption", "text": "Only this."}, "at least one object"),
    ],
)
def test_a_bad_change_is_refused_and_stores_nothing(as_researcher, item, value, error):
    bare = make_sample()
    body = {"changes": [change(item, value)._asdict()], "submit": True, "seen": stamp_of(graph_row(bare))}

    url = f"/review/samples/{bare.pk}/causal-graph/parts/"
    assert error in as_researcher.post(url, body, content_type="application/json").json()["error"]
    assert not SampleGraph.objects.exists()


def test_a_graph_cannot_be_edited_past_its_limits(sample, as_researcher):
    changes = [change(f"new-{n}", {"kind": "assumption", "text": f"No. {n}"}) for n in range(20)]

    reply = post_changes(as_researcher, f"/review/samples/{sample.pk}/causal-graph/parts/", *changes)

    assert reply.json() == {"error": "The graph has 21 assumptions; the limit is 20."}


def test_reviewers_are_steered_to_different_graphs(sample, as_researcher, as_admin):
    other, url = draft(make_sample()), f"/review/datasets/{sample.dataset_id}/causal-graphs/next/"

    opened = [client.get(url, follow=True).context["sample"].pk for client in (as_researcher, as_admin)]

    assert opened == [sample.pk, other.pk]


def test_seeding_joins_one_things_boxes_and_spares_existing_graphs(as_researcher):
    white = triplet("cup", "is", "white", (21, 11, 60, 50), (21, 11, 60, 50))
    bare, drafted = make_sample(should_know=[triplet(), white, DOG]), make_sample(should_know=[DOG])
    draft(drafted), make_sample()

    url = f"/review/datasets/{bare.dataset_id}/causal-graphs/change/"
    assert "Seeded 1 graph." in as_researcher.post(url, {"action": "seed"}, follow=True).text

    graph = held(bare).graph
    assert [thing.name for thing in graph.objects] == ["cup", "table", "dog"]
    assert graph.triplets == [("cup", "is", "white"), ("cup", "on", "table"), ("dog", "under", "table")]
    assert (held(bare).standing, held(drafted).graph, SampleGraph.objects.count()) == ("unapproved", WEDDING, 2)


def test_approved_relations_serve_as_should_knows_through_review_and_edits(researcher, as_researcher):
    study = make_study(task_kinds="verify")
    sample = draft(study.dataset.samples.get()).sample
    assert not serve(sample, researcher)
    edit(sample, researcher, submit=True)

    assert serve(sample, researcher) == {"served": 1, "unboxed": 1}
    contribute(study, ["keep"]), approve(sample, researcher)
    edit(sample, researcher, rewrite(part(sample, "woman cutting cake"), relation="slicing"))
    assert should_knows(sample) == {CUTTING.triplet, triplet()}
    assert "From the approved causal graph · drafted by tiny-vlm" in as_researcher.get(sample.get_absolute_url()).text

    edit(sample, researcher, submit=True)
    assert should_knows(sample) == {CUTTING.triplet._replace(relation="slicing"), triplet()}
    as_researcher.post(f"/review/samples/{sample.pk}/causal-graph/change/", {"action": "unapprove"})
    assert should_knows(sample) == {triplet()}


def test_a_whole_datasets_approved_relations_serve_and_stop(sample, researcher, as_researcher):
    unapproved, url = draft(make_sample()).sample, f"/review/datasets/{sample.dataset_id}/causal-graphs/change/"
    edit(sample, researcher, submit=True)

    assert "1 relation serves" in as_researcher.post(url, {"action": "serve"}, follow=True).text
    assert (should_knows(sample), should_knows(unapproved)) == ({CUTTING.triplet}, set())
    as_researcher.post(url, {"action": "stop"})
    assert should_knows(sample) == set()


def test_only_an_admin_deletes_a_graph(sample, as_researcher, as_admin):
    url, asked = f"/review/samples/{sample.pk}/causal-graph/change/", {"action": "delete", "sure": "on"}

    assert as_researcher.post(url, asked).status_code == 403 and held(sample)
    assert as_admin.post(url, asked).status_code == 302 and not SampleGraph.objects.exists()


def test_a_withdrawal_reaches_seeded_graphs_their_should_knows_and_their_rated_copies(researcher):
    study = make_study(task_kinds="expand")
    sample = study.dataset.samples.get()
    leaving = contribute(study, [SPOON, triplet(object_box=(1, 41, 159, 119))])
    contribute(create_study(dataset=study.dataset, task_kinds="expand", only_unfinished=False), [DOG])
    approve(sample, researcher)
    seed_graphs(dataset=sample.dataset, sample_ids=[sample.pk])
    edit(sample, researcher, rewrite(part(sample, "spoon beside plate"), relation="left of"), submit=True)
    assert serve(sample, researcher) == {"served": 1, "known": 2}
    rating = create_study(dataset=study.dataset, task_kinds="rate", people_per_sample=2)
    contribute(rating, [5])

    withdraw(leaving)

    row = held(sample)
    assert ([each.triplet for each in row.graph.relations], row.approved_at) == ([DOG], None)
    assert [each.triplet for each in ShouldKnow.objects.all()] == [DOG]
    exported = list(judgement_rows(Study.objects.filter(pk=rating.pk)))
    assert "spoon" not in str([row.parts, rating.tasks.get().graph, exported])
    assert Rating.objects.count() == len(exported) == 6 and exported[0]["graph_purged"]
    assert take(join(rating)) is None


def test_should_knows_that_a_file_replaced_do_not_come_back(tmp_path, researcher):
    study = make_study(candidates=[triplet(), DOG], task_kinds="verify", people_per_sample=2)
    sample = study.dataset.samples.get()
    contribute(study, ["keep", "keep"]), contribute(study, ["keep", "keep"])
    assert should_knows(sample) == {triplet(), DOG}
    rows = jsonl(tmp_path / "sk.jsonl", {"id": sample.key, "should_know": [MUG, DOG._asdict()]})

    run("import_graphs", "kitchen", rows, "--curated", "--replace")
    settle(dataset=sample.dataset, sample_ids=[sample.pk], note="Again")

    assert should_knows(sample) == {triplet("mug"), DOG}
    assert (sample.dataset.versions.count(), sample.review.status) == (2, "approved")
