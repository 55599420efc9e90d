from playwright.sync_api import expect

from annotation.studies.designing import create_study
from annotation.studies.models import Participant, Rating
from tests.annotation.graphs.wedding import CUSTOM, draft
from tests.annotation.studies import participating as do
from tests.browser import serious_violations, sign_in
from tests.factories import make_sample


def test_rating_from_the_link_to_the_dashboard(page, researcher):
    sample, _ = (draft(make_sample()).sample for _ in range(2))
    study = create_study(dataset=sample.dataset, task_kinds="rate")
    page.goto(study.participant_path)
    page.get_by_role("button", name="I agree").click()
    do.wait_for_editor(page)
    page.keyboard.type("55")
    expect(page.locator("#coach")).to_contain_text("Not quite. The clock")
    assert serious_violations(page) == []
    page.keyboard.type("2144")
    page.keyboard.press("Enter")
    do.pass_the_check(page)

    expect(page.get_by_role("img", name=f"Assumptions: {CUSTOM} Answer: cup")).to_be_visible()
    page.keyboard.type("54321")
    do.wait_until_saved(page)
    page.route("**/tasks/*/", lambda route: route.abort(), times=1)
    page.keyboard.press("2")
    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    do.wait_for_editor(page)
    expect(page.locator("#submit")).to_contain_text("6 left to rate")
    assert serious_violations(page) == []
    page.keyboard.press("ArrowUp")
    assert do.actions_taken(page, lambda: page.keyboard.type("3444444")) == {"keys": 7, "presses": 0}
    do.hand_in(page)
    for _ in range(12):
        page.locator(".statement.current").get_by_role("button", name="Strongly agree").click()
    do.hand_in(page)

    expect(page.get_by_role("heading", name="All done")).to_be_visible()
    assert "".join(str(each.score) for each in Rating.objects.all()) == "543213444444" + "5" * 12
    assert Participant.objects.get().attention == [True, True]
    sign_in(page, researcher)
    page.goto(study.get_absolute_url())
    expect(page.locator("#ratings tbody tr").first.locator("strong")).to_have_text(["0%", "0%", "0%", "50%"])
    assert serious_violations(page) == []
