from playwright.sync_api import expect

from annotation.graphs.causal.values import Attribute, Relation, Thing
from tests.annotation.graphs.wedding import CAKE, CUSTOM, WOMAN, draft
from tests.annotation.review.reviewing import should_knows
from tests.annotation.studies import participating as do
from tests.annotation.studies.working import DOG, SPOON, contribute, make_study
from tests.browser import serious_violations, sign_in
from tests.factories import make_sample, triplet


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


def test_editing_and_approving_a_causal_graph(page, researcher):
    first, second = (draft(make_sample()) for _ in range(2))
    sign_in(page, researcher)
    page.goto(f"/datasets/{first.sample.dataset_id}/causal-graphs/")
    assert serious_violations(page) == []
    page.get_by_role("link", name="Review graphs").click()
    do.wait_for_editor(page)
    assert serious_violations(page) == []

    for name in ("lady", "wife"):
        page.keyboard.press("s")
        do.type_label(page, name)
    page.keyboard.press("u")
    expect(page.locator("#items .words", has_text="lady")).to_have_count(3)
    page.get_by_role("button", name="lady wearing veil").click()
    page.locator("#object-box").click()
    do.drag(page, (60, 10, 90, 30))
    page.get_by_role("button", name="cake is tiered").click()
    page.keyboard.press("Delete")
    do.add_triplet(page, SPOON)
    page.get_by_role("button", name="Attribute", exact=True).click()
    for label in ("cake", "white"):
        do.type_label(page, label)
    page.get_by_role("button", name="Object", exact=True).click()
    do.type_label(page, "celebration")
    page.keyboard.press("w")
    do.type_label(page, "Brides wear veils.")
    page.get_by_label("Rung").select_option("intervention")
    do.wait_until_saved(page)
    expect(page.locator("#drawing")).to_contain_text("celebration")
    page.reload()
    do.wait_for_editor(page)
    page.keyboard.press("Control+Enter")
    page.wait_for_url(f"**/samples/{second.pk}/causal-graph/")

    first.refresh_from_db()
    lady, spoon, plate = Thing("lady", WOMAN.box), Thing("spoon", SPOON.subject_box), Thing("plate", SPOON.object_box)
    relations = [(lady, "cutting", CAKE), (lady, "wearing", Thing("veil", (60, 10, 90, 30))), (spoon, "beside", plate)]
    assert set(first.graph.relations) == {Relation(*each) for each in relations}
    assert first.graph.attributes == (Attribute(lady, "bride", "role"), Attribute(CAKE, "white"))
    assert Thing("celebration") in first.graph.objects and first.graph.assumptions == (CUSTOM, "Brides wear veils.")
    assert (first.approved_by, first.rung) == (researcher, "intervention")
    for path in (first.get_absolute_url(), f"/datasets/{first.sample.dataset_id}/causal-graphs/statistics/"):
        page.goto(path)
        assert serious_violations(page) == []
