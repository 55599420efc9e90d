"""The pages and the API of datasets, samples and SHOULD-KNOWs."""

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from annotation.datasets.models import Dataset, Sample
from tests.browser import serious_violations, sign_in
from tests.factories import approve, make_dataset, make_sample, triplet

pytestmark = pytest.mark.django_db


@pytest.fixture
def dataset(db):
    curated = make_sample(key="a", should_know=[triplet("cup"), triplet("mug")], candidates=[triplet("vase")])
    approve(curated, [triplet("cup"), triplet("jug", subject_box=(70, 10, 90, 50))])
    make_sample(key="b", question="<i>Where</i> is it?", kind="open", category="places", candidates=[triplet()])
    make_sample(key="c")
    make_sample(make_dataset("other"), key="z", should_know=[triplet("jug")])
    return curated.dataset


def test_a_dataset_counts_only_its_present_triplets(dataset, as_researcher):
    (found,) = as_researcher.get("/api/datasets/?name=kitchen").json()["results"]
    versions = as_researcher.get(dataset.get_absolute_url()).context["versions"]

    counts = [found[f"{name}_count"] for name in ("sample", "curated", "candidate", "should_know")]
    assert (counts, found["version"]) == ([3, 1, 2, 2], 2)
    assert [(each["version"].number, each["added"], each["removed"]) for each in versions] == [(2, 1, 1), (1, 2, 0)]


@pytest.mark.parametrize(
    ("query", "keys"),
    [
        ("", "abc"),
        ("search=WHERE", "b"),
        ("search=Jug", "a"),
        ("search=mug", ""),
        ("search=c", "c"),
        ("category=places&kind=open", "b"),
        ("triplets=curated", "a"),
        ("triplets=uncurated", "bc"),
        ("triplets=proposed", "ab"),
        ("triplets=bare", "c"),
    ],
)
def test_page_and_api_filter_alike(dataset, as_researcher, query, keys):
    page = as_researcher.get(f"{dataset.get_absolute_url()}?{query}")
    api = as_researcher.get(f"/api/samples/?dataset={dataset.pk}&{query}").json()

    assert [sample.key for sample in page.context["samples"]] == [each["key"] for each in api["results"]] == list(keys)
    assert "<i>" not in page.text


def test_should_knows_are_listed_by_version(dataset, as_researcher):
    def subjects(query):
        rows = as_researcher.get(f"/api/should-knows/?dataset={dataset.pk}&{query}").json()["results"]
        return [(each["sample_key"], each["subject"]) for each in rows]

    assert subjects("") == [("a", "cup"), ("a", "jug")]
    assert subjects("version=1") == [("a", "cup"), ("a", "mug")]
    assert subjects("version=0") == subjects("origin=verified") == []
    assert as_researcher.get("/api/should-knows/?version=1e30").status_code == 400


def test_no_query_count_grows_with_the_rows(dataset, as_admin):
    sample = Sample.objects.get(key="a")
    urls = [
        *("/datasets/", dataset.get_absolute_url(), f"/datasets/{dataset.pk}/versions/", sample.get_absolute_url()),
        *("/api/datasets/", f"/api/datasets/{dataset.pk}/versions/", "/api/samples/", "/api/should-knows/"),
    ]

    def queries(url):
        with CaptureQueriesContext(connection) as captured:
            assert as_admin.get(url).status_code == 200
        return len(captured)

    before = [queries(url) for url in urls]
    for number in range(4):
        make_sample(should_know=[triplet()], candidates=[triplet()]), make_dataset(f"more {number}")
        approve(sample, [triplet(f"cup {each}") for each in range(number + 3)])

    assert [queries(url) for url in urls] == before


def test_only_admins_rename_and_names_stay_unique(dataset, as_admin, as_researcher):
    url = f"/datasets/{dataset.pk}/settings/"

    assert as_researcher.post(url, {"name": "mine"}).status_code == 403
    assert "already exists" in as_admin.post(url, {"name": "other"}).text
    assert (
        as_admin.patch(f"/api/datasets/{dataset.pk}/", {"name": "pantry"}, "application/json").json()["name"]
        == "pantry"
    )


def test_deleting_needs_the_name_and_spares_what_a_study_uses(dataset, as_admin):
    other = Dataset.objects.get(name="other")
    call_command("create_study", dataset.name)

    as_admin.post(f"/datasets/{other.pk}/delete/", {"confirmation": "kitchen"})
    assert as_admin.delete(f"/api/datasets/{dataset.pk}/").status_code == 400
    assert Dataset.objects.count() == 2
    as_admin.post(f"/datasets/{other.pk}/delete/", {"confirmation": "other"})
    assert list(Dataset.objects.all()) == [dataset]


def test_a_sample_shows_its_boxes_and_where_each_should_know_came_from(page, researcher, dataset):
    sign_in(page, researcher)
    assert serious_violations(page) == []
    page.get_by_role("link", name="kitchen").click()
    assert serious_violations(page) == []
    page.get_by_role("link", name="What is on the table?").first.click()
    shown = page.locator("svg .triplet:visible .box-subject")
    expect(shown).to_have_text(["cup", "jug"])

    page.get_by_label("Candidate boxes").check()
    expect(shown).to_have_text(["vase", "cup", "jug"])
    jug = page.get_by_role("button", name="jug on table")
    jug.click()

    expect(shown).to_have_text(["jug"])
    expect(shown.locator("polygon")).to_have_attribute("points", "70,10 90,10 90,50 70,50")
    expect(jug).to_contain_text("Imported · since version 2")
    assert serious_violations(page) == []
