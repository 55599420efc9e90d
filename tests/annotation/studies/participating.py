"""Taking part in a study, and reviewing it, in a browser."""

from playwright.sync_api import expect

VERDICT_KEYS = {"keep": "1", "irrelevant": "2", "wrong": "3"}
RIGHT_ANSWERS = {
    "true_but_useless": "Not relevant",
    "untrue": "Wrong",
    "what_to_add": "True ones that help to answer the question",
    "one_is_untrue": "Disagree",
    "true_but_unhelpful": "That they all help to answer the question",
}


def start_study(page, link):
    """From the participant link, through consent and the comprehension check, to the first task."""
    page.goto(link)
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("link", name="Skip the practice").click()
    pass_the_check(page)


def pass_the_check(page):
    page.get_by_role("button", name="Start the study").wait_for()
    for name, answer in RIGHT_ANSWERS.items():
        for radio in page.locator(f'[name="{name}"][value="{answer}"]').all():
            radio.check()
    page.get_by_role("button", name="Start the study").click()
    wait_for_editor(page)


def wait_for_editor(page):
    page.locator("#editor[data-ready]").wait_for()


def task_kind(page):
    """The editor's kind (verify, expand, rate, review or graph), or None on any other page."""
    editor = page.locator("#editor")
    return editor.get_attribute("data-kind") if editor.count() else None


def judge(page, *verdicts):
    """Give the next statements these verdicts: "keep", "irrelevant" or "wrong"."""
    for verdict in verdicts:
        page.keyboard.press(VERDICT_KEYS[verdict])


def keep_all(page):
    judge(page, *["keep"] * page.locator("#items .row-open").count())


def on_screen(page, x, y):
    """Where a pixel of the photo is in the window."""
    width = page.evaluate("JSON.parse(document.getElementById('editor-settings').textContent).photo.width")
    photo = page.evaluate("document.getElementById('photo').getBoundingClientRect().toJSON()")
    scale = photo["width"] / width
    return photo["x"] + x * scale, photo["y"] + y * scale


def drag(page, box):
    """From (x0, y0) to (x1, y1), in pixels of the photo."""
    page.mouse.move(*on_screen(page, *box[:2]))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *box[2:]), steps=2)
    page.mouse.up()


def type_label(page, label):
    page.keyboard.type(label)
    page.keyboard.press("Enter")


def add_triplet(page, triplet):
    """Two drags and three labels; one drag if both boxes are the same."""
    drag(page, triplet.subject_box)
    if triplet.object_box != triplet.subject_box:
        drag(page, triplet.object_box)
    for label in (triplet.subject, triplet.relation, triplet.object):
        type_label(page, label)


def wait_until_saved(page):
    expect(page.locator("#save-status")).to_have_attribute("data-status", "saved")


def hand_in(page):
    """Finish the task, pass any attention check, and wait for the next task or the last page."""
    with page.expect_navigation():
        page.locator("#submit").click()
    while page.get_by_role("heading", name="One question before").count():
        word = page.locator("legend").inner_text().split("“")[1].split("”")[0]
        page.get_by_label(word, exact=True).check()
        with page.expect_navigation():
            page.get_by_role("button", name="Continue").click()
    if task_kind(page):
        wait_for_editor(page)


def approve_all(page):
    """As a signed-in researcher, approve every sample in the review queue as proposed. Return how many."""
    page.goto("/review/next/")
    approved = 0
    while task_kind(page):
        wait_for_editor(page)
        with page.expect_navigation():
            page.get_by_role("button", name="Approve").click()
        approved += 1
    return approved


def actions_taken(page, steps):
    """How many keys and pointer presses the page sees while `steps` runs."""
    page.evaluate("""() => {
      const counts = window.actions = {keys: 0, presses: 0};
      addEventListener("keydown", () => counts.keys++, true);
      addEventListener("pointerdown", () => counts.presses++, true);
    }""")
    steps()
    return page.evaluate("actions")
