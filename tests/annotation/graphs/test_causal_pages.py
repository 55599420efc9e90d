from itertools import combinations
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotation.graphs.causal.drawing import draw_graph, draw_photo
from annotation.graphs.causal.layout import Layout, text_width
from annotation.graphs.causal.values import Attribute, CausalGraph, Relation, Thing
from tests.annotation.graphs.wedding import CAKE, CUSTOM, WEDDING, draft
from tests.annotation.review.reviewing import edit
from tests.factories import make_sample

labels = st.text("iW 语a", min_size=1, max_size=60).map(lambda text: " ".join(text.split()) or "a")
things = st.sampled_from([Thing("cat"), Thing("cat", (0, 0, 1, 1)), Thing("a very long name " * 4 + "indeed"), CAKE])


@given(st.lists(st.builds(Relation, things, labels, things) | st.builds(Attribute, things, labels) | labels | things))
def test_no_label_of_a_drawing_hides_another_or_leaves_it(elements):
    layout = Layout(CausalGraph.of(elements), "yes")
    nodes = [*layout.objects.values(), *layout.attributes.values(), *layout.relations.values(), *layout.assumptions]

    for node in [*nodes, layout.answer]:
        assert node.x >= 0 and node.right <= layout.width and 0 <= node.y < node.bottom <= layout.height
        assert max(map(text_width, node.lines)) < node.width
    for a, b in combinations([*nodes, layout.answer], 2):
        assert a.right <= b.x or b.right <= a.x or a.bottom <= b.y or b.bottom <= a.y


def test_labels_stay_text_in_a_drawing():
    thing = Thing('<b a="1">&', (0, 0, 9, 9))
    graph = CausalGraph.of([Attribute(thing, "</text>"), Relation(thing, "<i>", thing), "<script>"])

    drawing, photo = (ElementTree.fromstring(each) for each in (draw_graph(graph, "{0}"), draw_photo(graph, "/", 9, 9)))

    assert {thing.name, "</text>", "<i>", "<script>", "Answer: {0}"} <= set(drawing.itertext())
    assert list(photo.itertext()) == [thing.name]


@pytest.fixture
def samples(db, researcher):
    samples = [make_sample(question=f"Question {n}?") for n in range(3)]
    draft(samples[0], sufficient=True)
    draft(samples[1], WEDDING.without(CAKE), rung="counterfactual", sufficient=False)
    edit(samples[0], researcher, submit=True)
    return samples


@pytest.mark.parametrize(
    ("query", "found"),
    [("", [0, 1]), ("standing=approved", [0]), ("standing=model-labelled", [1]), ("sufficient=false", [1])],
)
def test_page_and_api_filter_alike(samples, as_researcher, query, found):
    dataset, wanted = samples[0].dataset_id, [samples[n].pk for n in found]

    page = as_researcher.get(f"/datasets/{dataset}/causal-graphs/?{query}")
    listed = as_researcher.get(f"/api/causal-graphs/?dataset={dataset}&{query}").json()["results"]

    assert [row.pk for row in page.context["rows"]] == [each["sample"] for each in listed] == wanted


def test_page_and_api_show_a_graph_and_who_approved_it(samples, as_researcher):
    page = as_researcher.get(f"/samples/{samples[0].pk}/causal-graph/").text
    given = as_researcher.get(f"/api/causal-graphs/{samples[0].pk}/").json()

    assert CUSTOM in page and "by researcher" in page and "tiny-vlm" in page
    assert (CausalGraph.from_json(given), given["approved_by"]) == (WEDDING, "researcher")
    assert "has no causal graph" in as_researcher.get(f"/samples/{samples[2].pk}/causal-graph/").text


def test_statistics_count_labels_sizes_and_rungs_and_follow_changes(samples, as_researcher):
    url = f"/api/causal-graphs/statistics/?dataset={samples[0].dataset_id}"

    found = as_researcher.get(url).json()

    assert [tuple(each.values()) for each in found["labels"]["objects"]["top"]] == [
        ("veil", 2),
        ("woman", 2),
        ("cake", 1),
    ]
    assert found["labels"]["attributes"]["top"][0] == {"label": "role: bride", "count": 2}
    assert found["sizes"]["relations"] == {"mean": 1.5, "graphs": [0, 1, 1]}
    assert found["rungs"] == {"association": 1, "intervention": 0, "counterfactual": 1, "unplaced": 0}
    assert as_researcher.get(f"{url}&standing=approved").json()["graphs"] == 1
    draft(samples[1])
    assert as_researcher.get(url).json()["sizes"]["relations"]["mean"] == 2
    assert "role: bride" in as_researcher.get(f"/datasets/{samples[0].dataset_id}/causal-graphs/statistics/").text
