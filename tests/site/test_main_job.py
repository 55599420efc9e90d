from playwright.sync_api import expect

from annotation.studies.designing import create_study
from diagnosis.runs.models import Effect
from tests.annotation.studies import participating as do
from tests.browser import serious_violations, sign_in
from tests.factories import make_sample
from tests.planted import PlantedModel, fact, scene, worker_for


def launch_from_the_dataset_page(page):
    page.get_by_role("link", name="kitchen").click()
    page.get_by_role("link", name="Diagnose a model").click()
    page.get_by_label("Other models").fill("planted")
    page.get_by_label("Audit").check()
    assert serious_violations(page) == []
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_role("row", name="planted kitchen 1 68")).to_be_visible()
    page.get_by_role("button", name="Launch").click()
    page.wait_for_url("**/runs/*/")


def test_from_the_participant_link_through_review_and_launch_to_a_result(new_page, admin):
    candidates = [fact("cup on table"), fact("fork under kettle")]
    sample = make_sample(pixels=scene(), candidates=candidates, question="Is it teatime?", answers=["yes"])

    participant = new_page()
    do.start_study(participant, create_study(dataset=sample.dataset).participant_path)
    do.judge(participant, "keep", "wrong")
    do.hand_in(participant)
    do.add_triplet(participant, fact("lamp near book"))
    do.hand_in(participant)

    page = new_page()
    sign_in(page, admin)
    assert do.approve_all(page) == 1
    page.goto("/datasets/")
    launch_from_the_dataset_page(page)
    expect(page.get_by_text("Answers and reasons")).to_be_visible()

    with page.expect_navigation():  # The page reloads itself once there are results.
        worker_for(PlantedModel(lambda seen: 0.9 if "lamp" in seen else 0.1, ["lamp near book"])).drain()
    page.reload()
    page.get_by_role("link", name="Is it teatime?").first.click()

    for text in ("aligned", "cup on table", "lamp near book", "No."):
        expect(page.get_by_role("main")).to_contain_text(text, ignore_case=True)
    expect(page.get_by_role("main")).not_to_contain_text("kettle")
    verdicts = {"lamp": "expected", "book": "ignored", "cup": "ignored", "table": "ignored"}
    assert dict(Effect.objects.values_list("concept", "verdict")) == verdicts
    expect(page.get_by_role("row").filter(has_text="expected").filter(has_text="lamp")).to_contain_text("1.00")


def test_a_run_is_cancelled_from_its_page(page, admin):
    make_sample(pixels=scene())
    sign_in(page, admin)
    launch_from_the_dataset_page(page)

    page.get_by_role("button", name="Cancel").click()

    expect(page.get_by_role("main")).to_contain_text("cancelled")
    model = PlantedModel()
    worker_for(model).drain()
    assert model.requests == []
