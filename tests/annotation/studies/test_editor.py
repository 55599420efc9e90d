"""The editor in Chromium."""

import PIL.Image
import pytest
from playwright.sync_api import expect

from annotation.studies.models import Assignment, Judgement, Participant, Report
from annotation.studies.suggesting import suggest
from tests.annotation.studies import participating as do
from tests.annotation.studies.working import DOG, SPOON, join, make_study
from tests.browser import serious_violations, sign_in
from tests.factories import make_sample, triplet


def open_task(page, live_server, study):
    person = join(study)
    page.context.add_cookies([{"name": "participant", "value": person.secret, "url": live_server.url}])
    page.goto(study.home_path)
    do.wait_for_editor(page)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def handed_in():
    return [(row.triplet, row.verdict) for row in Judgement.objects.all()]


def drafted(page):
    do.wait_until_saved(page)
    draft = Assignment.objects.get(status="open").draft
    return [draft[item]["value"] for item in sorted(draft) if draft[item]["value"]]


def tab_to(page, name):
    """Reach a control as someone without a mouse does."""
    for _ in range(40):
        if page.evaluate("(n) => document.activeElement.matches(n)", name):
            return
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reaches {name}")


def go_on(page, *keys):
    with page.expect_navigation():
        press(page, *keys)


def test_a_whole_study_by_keyboard_alone(page):
    page.goto(make_study(candidates=[triplet(), DOG, SPOON, triplet("fork")]).participant_path)
    assert serious_violations(page) == []
    tab_to(page, "[value=agree]")
    go_on(page, "Enter")
    do.wait_for_editor(page)
    press(page, "1", "1")
    expect(page.locator("#coach")).to_contain_text("Not quite")
    press(page, "2", "3", "o")
    do.type_label(page, "book")
    go_on(page, "1", "Enter")
    do.wait_for_editor(page)
    go_on(page, "Control+Enter")
    assert serious_violations(page) == []
    for name, steps in (("true_but_useless", 1), ("untrue", 2), ("what_to_add", 1)):
        tab_to(page, f"[name={name}]")
        press(page, *["ArrowDown"] * steps)
    go_on(page, "Tab", "Enter")
    do.wait_for_editor(page)

    assert do.actions_taken(page, lambda: do.judge(page, "keep", "wrong", "irrelevant")) == {"keys": 3, "presses": 0}
    press(page, "x", "r")
    do.type_label(page, "under")
    press(page, "b", "b", "Alt+ArrowRight", "Alt+Shift+ArrowDown", "Alt+Shift+ArrowDown", "1")
    assert serious_violations(page) == []
    go_on(page, "Enter")
    do.wait_for_editor(page)
    press(page, "b", "ArrowLeft", "Shift+ArrowUp", "Enter")
    do.type_label(page, "lamp")
    do.type_label(page, "above")
    press(page, "1")
    go_on(page, "Control+Enter")

    expect(page.get_by_role("heading", name="All done")).to_be_visible()
    *verified, (added, _) = handed_in()
    assert verified == [
        (triplet(), "keep"),
        (DOG, "wrong"),
        (SPOON, "irrelevant"),
        (triplet("table", "under", "fork", (0, 40, 160, 120), (21, 10, 61, 52)), "keep"),
    ]
    assert (str(added), added.object_box) == ("lamp above cup", triplet().subject_box)
    assert serious_violations(page) == []


def test_verifying_by_mouse_with_a_box_nested_in_another(page, live_server):
    nested = triplet(subject_box=(60, 50, 100, 90), object_box=(20, 20, 140, 110))
    open_task(page, live_server, make_study(candidates=[nested, DOG, SPOON], task_kinds="verify"))

    do.drag(page, (80, 70, 85, 60))
    do.drag(page, (140, 110, 150, 100))
    page.get_by_role("button", name="Keep").dblclick()
    expect(page.locator("#card-title")).to_have_text("statement 2 of 3")
    page.get_by_role("button", name="Redraw box B").click()
    do.drag(page, (100, 100, 50, 60))
    page.get_by_label("First thing").click()
    page.keyboard.type("pupy")
    page.get_by_role("option", name="puppy", exact=True).click()
    assert do.actions_taken(page, page.locator("[data-verdict=keep]").click) == {"keys": 0, "presses": 1}
    page.locator("[data-verdict=wrong]").click()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#submit")).to_be_disabled()
    page.locator("[data-verdict=irrelevant]").click()
    with page.expect_navigation():
        page.locator("#submit").dblclick()

    assert handed_in() == [
        (triplet(subject_box=(65, 40, 105, 80), object_box=(20, 20, 150, 100)), "keep"),
        (DOG._replace(subject="puppy", object_box=(50, 60, 100, 100)), "keep"),
        (SPOON, "irrelevant"),
    ]


def test_two_letters_get_the_servers_suggestions_without_asking_it(page, live_server):
    known = triplet("red tamale", "on", "tambourine")
    study = make_study(candidates=[known], task_kinds="verify")
    open_task(page, live_server, study)
    asked = []
    page.on("request", lambda request: "q=" in request.url and asked.append(request.url))
    page.get_by_label("First thing").click()

    for letters, query, requests in (("ta", "ta", 0), ("b", "tab", 1)):
        page.keyboard.type(letters)
        expected = suggest(kind="concept", query=query, dataset_id=study.dataset_id, here=[known.subject, known.object])
        expect(page.get_by_role("option").locator("span")).to_have_text(expected)
        assert len(asked) == requests


def test_a_triplet_takes_two_drags_and_three_labels_and_less_with_reuse_or_an_attribute(page, live_server):
    make_sample(should_know=[triplet(subject_box=(20, 50, 60, 90))])
    open_task(page, live_server, make_study(samples=0))
    white = triplet("mug", "is", "white", (110, 85, 140, 115), (110, 85, 140, 115))
    markup = "<img src=x onerror=alert(1)>"

    def typed(*labels):
        return sum(len(label) + 1 for label in labels)

    def reuse_both():
        page.mouse.click(*do.on_screen(page, 40, 70))
        do.type_label(page, markup)
        page.mouse.click(*do.on_screen(page, 10, 110))

    assert do.actions_taken(page, lambda: do.add_triplet(page, SPOON)) == {
        "presses": 2,
        "keys": typed("spoon", "beside", "plate"),
    }
    assert do.actions_taken(page, lambda: do.add_triplet(page, white)) == {
        "presses": 1,
        "keys": typed("mug", "is", "white"),
    }
    assert do.actions_taken(page, reuse_both) == {"presses": 2, "keys": typed(markup)}
    expect(page.locator("#items li").last).to_contain_text(markup)

    do.drag(page, (1, 1, 15, 15))
    page.keyboard.type("umbre")
    expect(page.get_by_role("option").first).to_contain_text("umbrella")
    assert serious_violations(page) == []
    page.keyboard.press("Tab")
    expect(page.get_by_label("First thing")).to_have_value("umbrella")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#notice")).to_contain_text("Finish this statement first")
    page.get_by_label("Relation").press("Escape")
    page.get_by_role("button", name="Clear").click()
    do.add_triplet(page, DOG)
    page.get_by_role("button", name="dog under table").click()
    page.get_by_role("button", name="Remove").click()
    do.hand_in(page)

    assert [each for each, _ in handed_in()] == [SPOON, white, triplet(relation=markup, subject_box=(20, 50, 60, 90))]


def test_boxes_land_within_a_pixel_in_any_direction_at_any_zoom_and_window_size(page, live_server):
    make_sample(pixels=PIL.Image.new("RGB", (1000, 640), "grey"))
    open_task(page, live_server, make_study(samples=0))
    wanted = (431, 283, 562, 371)
    x0, y0, x1, y1 = wanted
    scales = set()

    for window, zooms, corners in [
        ((1366, 768), 0, (x0, y0, x1, y1)),
        ((1366, 768), 3, (x1, y1, x0, y0)),
        ((800, 1100), 0, (x1, y0, x0, y1)),
        ((800, 1100), 2, (x0, y1, x1, y0)),
    ]:
        page.set_viewport_size({"width": window[0], "height": window[1]})
        press(page, "0", *["+"] * zooms)
        scales.add(round(do.on_screen(page, 100, 0)[0] - do.on_screen(page, 0, 0)[0]))
        do.drag(page, corners)
        assert drafted(page)[0]["subject_box"] == pytest.approx(wanted, abs=1)
        press(page, "Escape", "Escape")

    assert len(scales) == 4


def test_drawing_resizing_and_zooming_by_touch(new_page, live_server):
    page = new_page(viewport={"width": 768, "height": 1024}, has_touch=True)
    open_task(page, live_server, make_study(task_kinds="expand"))
    device = page.context.new_cdp_session(page)

    def swipe(*strokes):
        starts, ends = ([do.on_screen(page, *stroke[part]) for stroke in strokes] for part in (slice(2), slice(2, 4)))
        for kind, points in (("touchStart", starts), ("touchMove", ends), ("touchEnd", [])):
            touches = [{"x": x, "y": y, "id": finger} for finger, (x, y) in enumerate(points)]
            device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": touches})

    swipe(SPOON.subject_box)
    swipe(SPOON.object_box)
    for label in ("spoon", "beside", "plate"):
        do.type_label(page, label)
    page.get_by_role("button", name="spoon beside plate").tap()
    swipe((150, 80, 155, 100))
    before = page.locator("#photo").bounding_box()["width"]
    swipe((40, 20, 30, 20), (60, 20, 70, 20))

    assert page.locator("#photo").bounding_box()["width"] == pytest.approx(2 * before, rel=0.05)
    [value] = drafted(page)
    assert value["subject_box"] + value["object_box"] == pytest.approx([70, 50, 90, 70, 95, 45, 155, 100], abs=1)


def test_a_reload_a_lost_reply_and_a_dropped_connection_lose_and_duplicate_nothing(page, live_server):
    open_task(page, live_server, make_study(task_kinds="expand"))
    saves = "**/tasks/*/"

    page.route(saves, lambda route: (route.fetch(), route.abort()))
    do.add_triplet(page, SPOON)
    page.unroute_all(behavior="wait")
    page.route(saves, lambda route: route.abort())
    do.drag(page, DOG.subject_box)
    do.type_label(page, "dog")
    expect(page.locator("#save-status")).to_contain_text("No connection")
    page.on("dialog", lambda warning: warning.accept())
    page.reload()
    do.wait_for_editor(page)
    do.type_label(page, "under")
    do.drag(page, DOG.object_box)
    do.type_label(page, "table")
    page.locator("#submit").click()
    assert not Judgement.objects.exists()
    page.unroute(saves)

    expect(page.get_by_role("heading", name="All done")).to_be_visible()
    assert handed_in() == [(SPOON, "added"), (DOG, "added")]
    assert page.evaluate("localStorage.length") == 0


def test_two_tabs_keep_each_others_work(page, live_server):
    open_task(page, live_server, make_study(task_kinds="expand"))
    second = page.context.new_page()
    second.goto(page.url)
    do.wait_for_editor(second)

    do.add_triplet(page, SPOON)
    do.add_triplet(second, DOG)
    expect(page.locator("#items li")).to_have_count(2)
    do.hand_in(page)

    assert handed_in() == [(SPOON, "added"), (DOG, "added")]


def test_reporting_finding_nothing_missing_and_withdrawing(page, live_server):
    open_task(page, live_server, make_study(samples=2, task_kinds="expand"))

    page.get_by_role("button", name="Report photo").click()
    page.get_by_label("It is offensive").check()
    assert serious_violations(page) == []
    with page.expect_navigation():
        page.get_by_role("button", name="Report and skip").click()
    do.wait_for_editor(page)
    page.get_by_role("button", name="Nothing is missing").click()
    expect(page.get_by_role("heading", name="All done")).to_be_visible()
    assert (Report.objects.get().reason, Assignment.objects.counted().count()) == ("offensive", 1)

    page.get_by_role("link", name="Withdraw").click()
    page.get_by_role("button", name="Withdraw and delete").click()
    expect(page.get_by_role("heading", name="You have withdrawn")).to_be_visible()
    assert not Participant.objects.exists()


def test_the_teams_pages_screen_samples_show_pay_and_pass_axe(page, admin):
    first, second = make_sample(candidates=[DOG]), make_sample()
    sign_in(page, admin)
    page.goto(f"/studies/screening/{first.dataset_id}/")
    page.get_by_role("checkbox").last.check()
    expect(page.locator("#screened-count")).to_have_text("1")
    assert serious_violations(page) == []

    page.goto(f"/studies/new/{first.dataset_id}/")
    page.get_by_label("Reward").fill("2.25")
    expect(page.locator("#hourly-pay")).to_contain_text("£9.00 an hour")
    assert serious_violations(page) == []
    page.get_by_role("button", name="Create the study").click()
    expect(page.locator("#participant-link")).to_be_visible()
    assert serious_violations(page) == []
    assert not second.tasks.exists()

    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_text("This is a preview")).to_be_visible()
