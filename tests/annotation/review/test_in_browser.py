from playwright.sync_api import expect

from tests.annotation.review.reviewing import should_knows
from tests.annotation.studies import participating as do
from tests.annotation.studies.working import DOG, SPOON, contribute, make_study
from tests.browser import serious_violations, sign_in
from tests.factories import triplet


def test_reviewing_by_keyboard_alone(page, researcher):
    study = make_study(samples=2, candidates=[triplet(), DOG])
    plain, doubtful = study.dataset.samples.all()
    contribute(study, ["keep", "wrong"], [], ["keep", "keep"], [SPOON._replace(subject="sopon")])
    sign_in(page, researcher)
    page.goto("/review/")
    assert serious_violations(page) == []
    page.keyboard.press("Enter")
    do.wait_for_editor(page)
    expect(page.locator("#evidence")).to_contain_text("“sopon” may be a typo for “spoon”")
    assert serious_violations(page) == []

    with page.expect_navigation():
        page.keyboard.press("m")
        page.keyboard.press("Enter")
    do.wait_for_editor(page)
    page.keyboard.press("s")
    do.type_label(page, "mug")
    assert do.actions_taken(page, lambda: page.keyboard.type("12")) == {"keys": 2, "presses": 0}
    for relation in ("below", "beside"):
        page.keyboard.type("a1")
        do.type_label(page, relation)
        page.keyboard.press("3")
        if relation == "below":
            do.wait_until_saved(page)
            page.keyboard.press("u")
    with page.expect_navigation():
        page.keyboard.press("Control+Enter")
    do.wait_for_editor(page)
    page.keyboard.press("Control+Enter")

    expect(page.get_by_text("Nothing is left to review")).to_be_visible()
    added = triplet("mug", "beside", "spoon", object_box=SPOON.subject_box)
    assert should_knows(doubtful) == {triplet("mug"), SPOON, added}
    assert should_knows(plain) == {triplet()}


def test_by_mouse_the_slower_of_two_reviewers_is_told_and_overwrites_nothing(new_page, researcher, admin):
    study = make_study(candidates=[triplet(), DOG], task_kinds="verify")
    sample = study.dataset.samples.get()
    contribute(study, ["keep", "keep"])
    first, second = new_page(), new_page()
    for page, user in ((first, researcher), (second, admin)):
        sign_in(page, user)
        page.goto(f"/review/samples/{sample.pk}/")
        do.wait_for_editor(page)
    expect(second.get_by_text("researcher has this open too")).to_be_visible()

    first.locator("[data-verdict=reject]").click()
    do.wait_until_saved(first)
    second.get_by_role("button", name="Approve").click()

    expect(second.locator("#notice")).to_contain_text("Someone else changed this sample first")
    expect(second.locator("#items small")).to_have_text(["rejected", "accepted"])
    assert should_knows(sample) == set()
    second.get_by_role("button", name="Add", exact=True).click()
    do.add_triplet(second, SPOON)
    with second.expect_navigation():
        second.get_by_role("button", name="Approve").click()
    assert should_knows(sample) == {DOG, SPOON}
