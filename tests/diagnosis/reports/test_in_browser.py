"""The numbers on the pages, against those that teatime.py's table gives by hand."""

import io
import re
from xml.etree import ElementTree

import numpy as np
import PIL.Image
import pytest
from django.core.management import call_command
from playwright.sync_api import expect
from scipy import stats

from diagnosis.method.behaviour import Thresholds
from diagnosis.reports.models import Note
from diagnosis.runs.relabelling import relabel_run
from diagnosis.runs.scenes import Scene
from tests.browser import serious_violations, sign_in
from tests.diagnosis.reports.reading import keys_in, table, wilson
from tests.diagnosis.reports.teatime import TeatimeModel, result_of, second_run, teatime
from tests.factories import make_sample, triplet
from tests.planted import BOXES, PlantedModel, diagnose, launch, planted_sample, scene, worker_for

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_run_tells_how_the_model_behaves_and_what_it_leans_on(page, researcher):
    run = teatime(audit=True)
    sign_in(page, researcher)
    page.goto(run.get_absolute_url())

    assert [row[:5] for row in table(page, "behaviours")] == [
        ["aligned", "3", *wilson(3, 8)],
        ["expanded", "3", *wilson(3, 8)],
        ["divergent", "2", *wilson(2, 8)],
    ]
    assert [row[2:] for row in table(page, "categories")] == [
        [str(count), *wilson(count, sum(counts))] for counts in ([3, 1, 1], [0, 2, 1]) for count in counts
    ]
    assert [row[1:4] for row in table(page, "scores")] == [
        ["aligned", "3", "0.67"],
        ["expanded", "3", "0.67"],
        ["divergent", "2", "0.50"],
    ]
    assert [(row[1], row[3]) for row in table(page, "patterns")] == [("4", "4"), *[("1", "1")] * 3]
    assert table(page, "missed") == [["book", "1", "3"], ["cup", "1", "5"], ["table", "1", "5"]]
    assert table(page, "unexpected") == [["vase", "1", "1"], ["lamp", "1", "4"]]
    assert table(page, "idle")[:3] == [["table", "5", "6"], ["book", "2", "4"], ["cup", "2", "6"]]
    assert [row[2] for row in table(page, "verdicts")] == ["5", "11", "2", "2"]
    assert [row for row in table(page, "effects") if row[1] != "0"] == [["0.0", "14"], ["1.0", "8"]]
    assert table(page, "really-knows") == [["9", "100%", "10", "1", "1", "1"]]
    assert [row[1] for row in table(page, "routes")] == ["16", "6", "1"]
    assert table(page, "gaps") == [
        ["Failed", "The content filter said no.", "1"],
        ["No label", "The sample has no SHOULD-KNOWs.", "1"],
    ]
    headlines = page.locator("#headlines")
    expect(headlines).to_contain_text("3 of its 6 right answers are right for the wrong reasons: 1 divergent, 1 blind")
    expect(headlines).to_contain_text("1 of its 3 wrong answers is wrong for the right reasons")
    expect(headlines).to_contain_text("Hiding made too little difference for 11 of the 19")
    expect(page.locator("#right-reasons")).to_contain_text("(unlucky)")
    expect(page.get_by_role("button", name="Retry")).to_have_count(0)
    assert serious_violations(page) == []

    with page.expect_download() as saving:
        page.locator("#behaviours").get_by_role("link", name="SVG").click()
    chart = ElementTree.parse(saving.value.path()).getroot()
    assert chart.tag == "{http://www.w3.org/2000/svg}svg"
    assert "25%" in chart.itertext()

    page.locator("#unexpected svg a", has_text="vase").click()
    expect(page.locator("#selected")).to_have_text("1 sample")
    assert keys_in(page.content()) == ["wordy"]
    assert serious_violations(page) == []


def test_samples_are_filtered_stepped_through_and_noted_by_keyboard(page, researcher):
    run = teatime(labels_only=True)
    sign_in(page, researcher)
    page.goto(f"/runs/{run.pk}/samples/")
    with page.expect_navigation():
        page.get_by_label("Category").select_option("study")
    with page.expect_navigation():
        page.get_by_label("Sort").select_option("similarity")

    assert page.url.endswith("?category=study&sort=similarity")
    assert keys_in(page.content()) == ["describing", "loose", "reversed", "uncurated", "refused"]
    for key, name in (("j", "describing"), ("ArrowRight", "loose"), ("j", "reversed"), ("ArrowLeft", "loose")):
        with page.expect_navigation():
            page.keyboard.press(key)
        expect(page.get_by_role("heading", level=1)).to_contain_text(name)
    assert table(page, "reasons") == [["lamp on book", "lamp near book", "0.67", "Same concepts, another relation"]]

    page.keyboard.press("n")
    page.keyboard.type("just <b>look</b>")
    page.get_by_label("New tags").fill("Odd, keep")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator("#notes")).to_contain_text("just <b>look</b>")
    expect(page.locator(".stepper")).to_contain_text("2 of 5")
    page.get_by_role("link", name="odd").click()
    expect(page.locator("#selected")).to_have_text("1 sample")
    assert keys_in(page.content()) == ["loose"]


def test_clicking_a_concept_off_shows_the_very_image_that_the_model_saw(page, researcher):
    around_cup = triplet("cup", "on", "tray", BOXES["cup"], (0, 0, 110, 100))
    sample = make_sample(pixels=scene(), should_know=[around_cup], answers=["yes"])
    result = diagnose(sample.dataset, PlantedModel(says=["cup on tray"])).results.get()
    sign_in(page, researcher)
    page.goto(result.get_absolute_url())

    assert [row[:4] for row in table(page, "effects")] == [
        ["cup", "+1.00", "+0.80", "supports"],
        ["tray", "0.00", "0.00", "unused"],
    ]
    assert page.locator(".region").evaluate_all("all => all.map(each => each.getAttribute('fill-opacity'))") == [
        "0.55",
        "0.00",
    ]
    assert page.locator("#occlusions button .reply").all_inner_texts() == ["No.", "Yes.", "No."]
    assert serious_violations(page) == []

    page.get_by_role("button", name="tray", exact=True).click()
    expect(page.locator("#said")).to_have_text("Yes.")
    photo = page.locator(".photo")
    photo.evaluate("svg => Object.assign(svg.style, {position: 'fixed', left: 0, top: 0, width: '240px'})")
    seen = np.asarray(PIL.Image.open(io.BytesIO(photo.screenshot())).convert("RGB"))
    assert np.array_equal(seen, np.asarray(Scene(sample.image, result.concepts).without(["tray"])))

    page.mouse.click(28, 28)
    page.reload()
    expect(page.locator(".said").first).to_contain_text("Without cup, tray")
    expect(page.locator("#said")).to_have_text("No.")
    expect(page.locator("#said-probability")).to_contain_text("0.10")


def test_a_combination_that_was_never_tried_says_so_and_offers_the_nearest(page, researcher):
    model = PlantedModel(says=["cup on table", "lamp near book", "vase near clock", "plant in bowl"])
    result = diagnose(planted_sample().dataset, model).results.get()
    sign_in(page, researcher)
    page.goto(f"{result.get_absolute_url()}?hide=0,99,x")

    assert ["cup"] not in [row["hidden"] for row in result.counterfactuals]
    expect(page.locator("#said")).to_contain_text("was not asked")
    page.get_by_role("button", name="Show the nearest").click()
    expect(page.locator("#said-when")).to_have_text(re.compile(r"^Without cup, \w+$"))
    expect(page.locator("#said")).to_have_text("No.")


def test_sliders_preview_what_relabelling_gives_and_judged_pairs_give_error_rates(page, admin):
    run = teatime(labels_only=True)
    sign_in(page, admin)
    page.goto(f"/runs/{run.pk}/thresholds/")

    assert [row[:3] for row in table(page, "aligned-examples")][:2] == [
        ["above", "cup on table", "cup on table"],
        ["below", "lamp on book", "lamp near book"],
    ]
    page.get_by_label("Aligned from").fill("0.6")
    page.get_by_label("Divergent below").fill("0.2")
    # "Loose" (0.67) becomes aligned, and "describing" (0.33) expanded.
    assert [row[1:3] for row in table(page, "preview")] == [["4", "50%"], ["3", "38%"], ["1", "13%"]]
    expect(page.locator("#unchecked")).to_contain_text("1 of the aligned has not been checked")
    expect(page.locator("#divergent-examples h3")).to_have_text("Pairs on either side of 0.2")
    assert ["0.35", "50%", "25%", "25%"] in table(page, "divergent-sensitivity")
    assert ["0.35", "0.75", "38%", "38%", "25%"] in table(page, "map")
    assert serious_violations(page) == []

    page.get_by_role("link", name="Judge pairs").click()
    for done in range(7):
        expect(page.locator("#judged")).to_have_text(f"{done} of 7 judged")
        said, wanted = (page.locator(name).inner_text() for name in ("#said", "#wanted"))
        with page.expect_navigation():
            page.keyboard.press("1" if said == wanted else "2" if set(said.split()) & set(wanted.split()) else "3")
    page.get_by_role("link", name="See the error rates").click()
    expect(page.locator("#errors table")).to_be_visible()
    errors = table(page, "errors")
    assert ["Divergent below", "0.20", "1", "1", "0", *wilson(0, 1)] in errors
    assert ["Aligned from", "0.60", "6", "6", "2", *wilson(2, 6)] in errors
    assert ["Aligned from", "0.75", "5", "5", "1", *wilson(1, 5)] in errors

    with page.expect_navigation():
        page.get_by_role("button", name="Save and relabel").click()
    worker_for(TeatimeModel()).drain()
    expect(page.locator(".figure-aligned")).to_contain_text("4 of 8")
    assert [row[1] for row in table(page, "behaviours")] == ["4", "3", "1"]


def test_two_runs_are_compared_once_their_thresholds_agree(page, admin):
    first = teatime(audit=True)
    second = second_run(first, audit=True, thresholds=Thresholds(aligned=0.6))
    sign_in(page, admin)
    page.goto("/runs/")
    page.get_by_role("link", name="Compare two").click()
    page.get_by_role("button", name="Compare").click()

    expect(page.locator("#mismatches")).to_contain_text(f"aligned 0.6, contradiction 0.9 in run {second.pk}")
    with page.expect_navigation():
        page.get_by_role("button", name=f"Relabel run {second.pk} like").click()
    worker_for(TeatimeModel()).drain()
    expect(page.locator("#mismatches")).to_have_count(0)
    expect(page.locator("#headlines")).to_contain_text("Of the 8 labelled in both, 3 changed label.")
    assert [row[1:] for row in table(page, "labels")] == [
        ["2", "1", "0", "0"],
        ["0", "3", "0", "0"],
        ["2", "0", "0", "0"],
        ["0", "0", "0", "2"],
    ]
    before, after = np.array([[3, 0, 3, 3, 3, 2, 3, 1], [2, 3, 3, 3, 3, 2, 3, 3]]) / 3
    figures = (after.mean() - before.mean(), *stats.ttest_rel(after, before).confidence_interval())
    similarity = next(row for row in table(page, "differences") if row[0] == "Similarity")
    assert similarity[1:] == ["8", "0.75", "0.92", *(f"{each:+.3f}".replace("-", "−") for each in figures)]
    assert table(page, "effects") == [
        ["0.0", "0.0", "11"],
        ["0.0", "1.0", "2"],
        ["1.0", "0.0", "1"],
        ["1.0", "1.0", "6"],
    ]
    assert serious_violations(page) == []

    page.locator("#labels svg a", has_text="divergent → aligned").click()
    expect(page.locator("#selected")).to_have_text("2 samples")
    page.get_by_role("link", name="(astray)").click()
    expect(page.locator(".facing section").first).to_contain_text("lamp near book")
    expect(page.locator(".facing section").last).to_contain_text("fully aligned")
    assert serious_violations(page) == []
    page.keyboard.press("j")
    expect(page.get_by_role("heading", level=1)).to_contain_text("describing")

    page.goto("/runs/overview/")
    assert [row[2:] for row in table(page, "behaviours")] == [["3", "3", "2"], ["4", "4", "0"]]
    assert [row[2:4] for row in table(page, "scores")] == [["9", "0.67"]] * 2
    assert serious_violations(page) == []


def test_the_report_opens_offline_and_names_nobody(new_page, researcher, tmp_path):
    run = teatime(audit=True)
    relabel_run(run, thresholds=Thresholds(divergent=0.3))
    worker_for(TeatimeModel()).drain()
    researcher.username = "name-of-a-person"
    researcher.save()
    Note.objects.create(result=result_of(run, "sound"), author=researcher, text="words-of-a-note")
    result_of(run, "sound").sample.should_knows.update(source="id-of-a-participant")
    call_command("export_run", run.pk, report=tmp_path / "report.html")
    page, requests = new_page(offline=True), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())

    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert not re.search(r'name-of-a|words-of-a|id-of-a|href="(?!#|data:)', page.content())
    assert [row[1] for row in table(page, "behaviours")] == ["3", "4", "1"]
    assert [row[0] for row in table(page, "samples") if row[-1] == "Wrong for the right reasons"] == ["unlucky"]
    assert len(table(page, "samples")) == page.locator(".photo").count() == 10
    expect(page.locator("#paragraphs")).to_contain_text(
        "planted (revision planted, float32) on 10 samples of the dataset"
    )
    expect(page.locator("#paragraphs")).to_contain_text("Of the SHOULD-KNOWs, 9 came with an import.")
    expect(page.locator("#paragraphs")).to_contain_text("divergent below 0.3; aligned from 0.75")
    assert ["helper models: similarity: name", "stand-in"] in table(page, "settings")
    expect(page.locator("#prompts")).to_contain_text(run.options.prompts.rationale)
    expect(page.locator("#headlines")).to_have_css("border-radius", "9.6px")


def test_an_admin_cancels_resumes_and_deletes_a_run(page, admin):
    run = launch(planted_sample().dataset, labels_only=True)
    sign_in(page, admin)
    page.goto(run.get_absolute_url())

    expect(page.get_by_role("progressbar", name="Behaviour labels")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    with page.expect_navigation():
        page.get_by_role("button", name="Resume").click()
    worker_for(PlantedModel()).drain()
    expect(page.locator(".figure-aligned")).to_contain_text("1 of 1")
    page.locator("summary", has_text="Delete").click()
    page.get_by_role("button", name=f"Delete run {run.pk}").click()
    expect(page.get_by_text("No runs yet")).to_be_visible()
