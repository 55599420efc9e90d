from io import StringIO

from django.core.management import call_command
from playwright.sync_api import expect

from annotation.graphs.models import ShouldKnow
from annotation.studies.models import Study
from tests.annotation.studies import participating as do
from tests.browser import sign_in
from tests.factories import make_sample, triplet


def test_one_person_takes_a_default_study_from_its_link_to_approved_should_knows(new_page, researcher):
    imported = triplet("lamp", "above", "table", (100, 0, 140, 30))
    good, bad = triplet(), triplet("dog", "under", "table", (5, 90, 40, 118))
    added = triplet("spoon", "beside", "plate", (70, 50, 90, 70), (95, 45, 150, 80))
    sample = make_sample(candidates=[good, bad], should_know=[imported])
    output = StringIO()
    call_command("create_study", "kitchen", stdout=output)
    path = Study.objects.get().participant_path
    assert output.getvalue().splitlines()[-1] == f"http://127.0.0.1:8000{path}"

    page = new_page()
    do.start_study(page, path)
    do.judge(page, "keep", "wrong")
    do.hand_in(page)
    expect(page.locator("#known li")).to_have_text(["✓lamp above table", "✓cup on table"])
    do.add_triplet(page, added)
    do.hand_in(page)
    expect(page.get_by_role("heading", name="All done")).to_be_visible()
    assert [row.triplet for row in ShouldKnow.objects.current()] == [imported]

    reviewer = new_page()
    sign_in(reviewer, researcher)
    assert do.approve_all(reviewer) == 1

    assert {(row.triplet, row.origin) for row in sample.should_knows.current()} == {
        (imported, "imported"),
        (good, "verified"),
        (added, "expanded"),
    }
