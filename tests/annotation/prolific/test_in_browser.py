"""A browser applies the policy's `form-action` to every redirect after a form, and a test client does not."""

import pytest
from django.utils.http import urlencode
from playwright.sync_api import expect

from tests.annotation.prolific.visiting import listed_study
from tests.annotation.studies.participating import RIGHT_ANSWERS, hand_in, keep_all, start_study

COMPLETE = "https://app.prolific.com/submissions/complete"
SIGN_IN = "https://auth.prolific.com/login"


@pytest.fixture
def visit(new_page, prolific, live_server):
    """Opens pages for which the browser itself plays Prolific's site, which sends them on to sign in."""

    def open_page():
        # Whatever is not answered here ends at the mock.
        page = new_page(proxy={"server": prolific.url, "bypass": live_server.thread.host})
        # Playwright's own routes do not see redirects.
        session, reached = page.context.new_cdp_session(page), []

        def answer(event):
            reached.append(url := event["request"]["url"])
            onward = [{"name": "Location", "value": SIGN_IN}] if url.startswith(COMPLETE) else []
            headers = [{"name": "Content-Type", "value": "text/html"}, *onward]
            reply = {"responseCode": 302 if onward else 200, "responseHeaders": headers, "body": ""}
            session.send("Fetch.fulfillRequest", {"requestId": event["requestId"], **reply})

        session.on("Fetch.requestPaused", answer)
        session.send("Fetch.enable", {"patterns": [{"urlPattern": "https://*"}]})
        return page, reached

    return open_page


def decline(page, link):
    page.goto(link)
    page.get_by_role("button", name="I do not agree").click()


def fail_the_check(page, link):
    page.goto(link)
    page.get_by_role("button", name="I agree").click()
    page.get_by_role("link", name="Skip the practice").click()
    for _ in range(2):
        page.locator(f'[name="true_but_useless"][value="{RIGHT_ANSWERS["true_but_useless"]}"]').check()
        page.locator('[name="untrue"][value="Keep"]').check()
        with page.expect_navigation():
            page.get_by_role("button", name="Start the study").click()


def finish(page, link):
    start_study(page, link)
    keep_all(page)
    hand_in(page)


def test_each_ending_takes_the_browser_to_prolific_with_its_code(prolific, visit):
    study, remote = listed_study(prolific)
    endings = [
        (decline, study.declined_code),
        (fail_the_check, study.failed_check_code),
        (finish, study.completed_code),
        (lambda page, link: page.goto(link), study.full_code),
    ]
    for take_part, code in endings:
        page, reached = visit()
        take_part(page, f"{study.participant_path}&{urlencode(prolific.start(remote))}")

        page.get_by_role("button", name="Return to Prolific").click()

        expect(page).to_have_url(SIGN_IN)
        assert reached[:2] == [f"{COMPLETE}?cc={code}", SIGN_IN]
