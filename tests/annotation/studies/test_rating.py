import csv
import json

import pytest
from django.core.exceptions import ValidationError

from annotation.graphs.causal.values import CausalGraph
from annotation.review.models import Review
from annotation.review.withdrawal import withdraw
from annotation.studies.designing import create_study
from annotation.studies.enrolling import set_standing
from annotation.studies.models import Rating, Study
from tests.annotation.graphs.wedding import CUSTOM, TIERED, WEDDING, draft
from tests.annotation.review.reviewing import approve
from tests.annotation.studies.working import change, client_of, contribute, join, make_study, post_changes, take
from tests.annotation.transfer.files import run
from tests.factories import make_dataset, make_sample

pytestmark = pytest.mark.django_db


def rating_study(graphs=1, graph=WEDDING, **settings):
    for _ in range(graphs):
        draft(make_sample(), graph)
    return create_study(dataset=make_dataset(), task_kinds="rate", attention_checks=0, **settings)


def test_a_rating_study_is_set_up_by_command_api_and_form(as_admin):
    dataset = draft(make_sample(), CausalGraph.of([CUSTOM])).sample.dataset
    with pytest.raises(ValidationError, match="no causal graphs"):
        rating_study(graphs=0)
    rating_study(graphs=3)
    form = as_admin.get(url := f"/studies/new/{dataset.pk}/?tasks=rate").context["form"]

    assert "rating of 2 samples" in run("create_study", "kitchen", "--tasks", "rate", "--graphs", 2)
    made = as_admin.post("/api/studies/", {"dataset": dataset.pk, "task_kinds": "rate"}, "application/json")
    assert made.json()["places"] == 3
    as_admin.post(
        url, {field.name: field.value() for field in form if field.value()} | {"reward": 0, "graphs_to_rate": 1}
    )
    assert [task.kind for task in Study.objects.first().tasks.all()] == ["rate"]


@pytest.mark.parametrize("setting", [{"task_kinds": "rate", "gold_samples": ["1"]}, {"graphs_to_rate": 3}])
def test_a_setting_of_the_other_kind_of_study_is_refused(setting):
    with pytest.raises(ValidationError, match="rating study"):
        create_study(dataset=draft(make_sample()).sample.dataset, **setting)


def test_nothing_is_asked_about_what_a_graph_lacks():
    contribute(rating_study(graph=CausalGraph.of([TIERED])), [4])

    assert {each.level for each in Rating.objects.all()} == {"objects", "attributes"}
    assert {each.criterion for each in Rating.objects.all()} == {"correctness", "relevance", "sufficiency"}


@pytest.mark.parametrize(
    ("item", "value", "submit"),
    [
        ("objects-correctness", {"score": 6}, False),
        ("other", {"score": 1}, False),
        ("objects-relevance", {"score": 1}, True),
    ],
)
def test_a_bad_or_incomplete_rating_is_refused(item, value, submit):
    study = rating_study()
    assignment = take(participant := join(study))

    url = f"{study.home_path}tasks/{assignment.pk}/"
    assert post_changes(client_of(participant), url, change(item, value), submit=submit).status_code == 400
    assert not Rating.objects.exists()


def test_a_rating_stays_with_the_graph_that_was_shown(as_researcher):
    study = rating_study(people_per_sample=2)
    sample = study.dataset.samples.get()
    contribute(study, [2])
    draft(sample, WEDDING.without(CUSTOM))

    assert CUSTOM in client_of(join(study)).get(study.home_path).text
    page = as_researcher.get(f"/samples/{sample.pk}/causal-graph/").text
    assert "on an earlier form of this graph" in page and CUSTOM in page
    lines = as_researcher.get(f"/api/studies/{study.pk}/judgements.csv").getvalue().decode("utf-8-sig").splitlines()
    first = next(csv.DictReader(lines))
    assert (first["level"], first["criterion"], first["rating"]) == ("objects", "correctness", "2")
    assert CausalGraph.from_json(json.loads(first["graph"])) == WEDDING


def test_a_follow_up_rates_only_graphs_that_have_changed():
    study = rating_study(graphs=2)
    contribute(study, [4], [4])
    changed = draft(study.dataset.samples.first(), WEDDING.without(CUSTOM))

    assert rating_study(graphs=0).tasks.get().sample_id == changed.pk


def test_the_dashboard_reports_disagreement_among_counted_raters(as_researcher):
    study = rating_study(graphs=2, people_per_sample=5)
    contribute(study, [1], [4]), contribute(study, [2], [5]), contribute(study, [4], [5])
    set_standing(participant=contribute(study, [1], [1]), standing="excluded")
    withdraw(contribute(study, [1], [1]))
    contribute(study, [1], [1], preview=True)

    first, *_, last = as_researcher.get(f"/api/studies/{study.pk}/").json()["ratings"]
    page = as_researcher.get(study.get_absolute_url())

    assert (first["level"], first["criterion"], first["counts"]) == ("objects", "correctness", [1, 1, 0, 2, 2])
    assert (first["disagreeing"], first["pairs_agreeing"]) == (pytest.approx(2 / 6), pytest.approx(4 / 6))
    # The mid-ranks are 1, 2, 3.5 and 3.5, 5.5, 5.5. Squared differences sum to 17.5 within graphs and 99 over all.
    assert first["alpha"] == pytest.approx(1 - (17.5 / 2) / (99 / 5))
    assert (last["level"], last["criterion"], sum(last["counts"])) == ("all", "assumption", 18)
    assert "<strong>33%</strong>" in page.text and "pairs agree 67% · α 0.56" in page.text
    assert [record.peer_agreement for record in page.context["records"]] == pytest.approx([1 / 3, 0.5, 0.75, 0.75])
    assert [share for _, _, share in page.context["doubted"]] == [pytest.approx(2 / 3)]


def test_rating_neither_enters_nor_holds_up_the_review_of_triplets(researcher):
    curating = make_study(task_kinds="verify")
    draft(sample := curating.dataset.samples.get())
    contribute(rating_study(graphs=0, people_per_sample=2), [4])
    assert not Review.objects.exists()

    contribute(curating, ["keep"])

    assert Review.objects.get().status == "pending"
    approve(sample, researcher)
