import re
from io import StringIO

import pytest
from django.core.exceptions import ValidationError
from django.core.management import CommandError, call_command

from annotation.graphs.candidates import Proposal, replace_candidates
from annotation.review.models import Review
from annotation.studies.designing import create_study, people_needed
from annotation.studies.kinds import KINDS
from annotation.studies.matching import reversed_triplet
from annotation.studies.models import Study
from tests.annotation.studies.working import DOG, SPOON, client_of, contribute, hand_in, join, make_study, take
from tests.factories import make_dataset, make_sample, triplet

pytestmark = pytest.mark.django_db


def work_of(study):
    return [(task.sample, task.kind, task.places) for task in study.tasks.order_by("position", "pk")]


def test_uncurated_samples_come_first_and_screened_ones_not_at_all():
    curated, bare = make_sample(should_know=[DOG]), make_sample()
    proposed = make_sample(candidates=[DOG])
    make_sample(screened_out=True)

    assert work_of(create_study(dataset=make_dataset())) == [
        (proposed, "verify", 1),
        (proposed, "expand", 1),
        (bare, "expand", 1),
        (curated, "expand", 1),
    ]


def test_a_follow_up_takes_only_what_is_unfinished():
    first = make_study(samples=3, task_kinds="verify", people_per_sample=2)
    finished, half_done, untouched = first.dataset.samples.all()
    contribute(first, [], [])
    person = join(first)
    hand_in(take(person))

    follow_up = make_study(samples=0, task_kinds="verify", people_per_sample=2)
    assert work_of(follow_up) == [(half_done, "verify", 1), (untouched, "verify", 2)]

    replace_candidates(proposals={finished.pk: [Proposal(DOG)]}, source="new")
    assert work_of(make_study(samples=0, task_kinds="verify")) == [(untouched, "verify", 1), (finished, "verify", 1)]
    assert len(work_of(make_study(samples=0, task_kinds="verify", only_unfinished=False))) == 3


@pytest.mark.parametrize("overlap", [1, 2, 3])
def test_the_estimate_of_people_is_enough_to_finish(overlap):
    study = make_study(samples=4, samples_per_person=2, people_per_sample=overlap)
    estimate, people = people_needed(study), 0
    while study.tasks.filter(missing__gt=0).exists():
        person, people = join(study), people + 1
        while assignment := take(person):
            hand_in(assignment)

    assert people == estimate


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"task_kinds": "verify"}, "no candidates"),
        ({"people_per_sample": 0}, "greater than or equal to 1"),
        ({"completed_code": "SAME", "full_code": "SAME"}, "must all differ"),
        ({"completed_code": "a&b"}, "only letters"),
        ({"gold_samples": ["nowhere"]}, "no sample with the id"),
        ({"gold_samples": ["bare"]}, "no SHOULD-KNOWs"),
    ],
)
def test_a_study_that_could_not_work_is_refused(settings, message):
    make_sample(key="bare")

    with pytest.raises(ValidationError, match=message):
        create_study(dataset=make_dataset(), **settings)
    assert not Study.objects.exists()


def test_the_command_takes_settings_and_names_a_bad_one(tmp_path):
    make_sample(candidates=[DOG])
    (tmp_path / "consent.txt").write_text("Our own terms.", encoding="utf-8-sig")
    options = [
        "--tasks",
        "verify",
        "--people-per-sample",
        "3",
        "--reward",
        "2.25",
        "--consent",
        tmp_path / "consent.txt",
    ]

    call_command("create_study", "kitchen", *options, stdout=StringIO())

    study = Study.objects.get()
    assert (study.task_kinds, study.people_per_sample, str(study.reward)) == ("verify", 3, "2.25")
    assert study.consent_text == "Our own terms."
    with pytest.raises(CommandError, match="contact: Enter a valid email"):
        call_command("create_study", "kitchen", "--contact", "nobody")


def test_an_admin_sets_a_study_up_and_changes_it_on_a_page(as_admin, as_researcher):
    url = f"/studies/new/{make_sample(candidates=[DOG]).dataset_id}/"
    fields = {field.name: field.value() or "" for field in as_admin.get(url).context["form"]} | {"reward": "2.25"}

    assert as_researcher.post(url, fields).status_code == 403
    assert "need an address" in as_admin.post(url, fields | {"prolific_only": "on"}).text
    assert "no sample with the id" in as_admin.post(url, fields | {"gold_samples": "x, y"}).text
    dashboard = as_admin.post(url, fields | {"people_per_sample": 2}, follow=True)
    study = Study.objects.get()
    assert study.participant_url in dashboard.text

    as_admin.post(f"/studies/{study.pk}/settings/", fields | {"name": "Renamed", "people_per_sample": 9})
    as_admin.post(f"/studies/{study.pk}/open/")
    study.refresh_from_db()
    assert (study.name, study.people_per_sample, study.is_open) == ("Renamed", 2, False)
    assert "Renamed" in as_researcher.get("/studies/").text


def test_a_gold_task_scores_a_participant_without_showing_its_answers_or_entering_review():
    gold = make_sample(key="gold", should_know=[triplet(), SPOON], candidates=[DOG])
    study = make_study(samples=2, task_kinds="verify", samples_per_person=1, gold_samples=["gold"])
    scores = []
    for rejected in ("dog", "nothing"):
        person = contribute(study, ["keep"])
        assignment = take(person)
        page = client_of(person).get(study.home_path)
        assert assignment.task.sample == gold
        assert not re.search("gold|true", str(page.context["settings"]), re.IGNORECASE)
        assert "Photo 2 of 2" in page.text
        subjects = [item["value"]["subject"] for item in KINDS["verify"].items(assignment)]
        scores.append(hand_in(assignment, *["wrong" if each == rejected else "keep" for each in subjects]).gold_score)
        assert take(person) is None

    assert scores == [1, pytest.approx(2 / 3)]
    assert not Review.objects.filter(sample=gold).exists()


def test_gold_without_candidates_has_decoys_so_that_keeping_everything_scores_half():
    make_sample(key="gold", should_know=[triplet(), SPOON])
    person = contribute(make_study(task_kinds="verify", gold_samples=["gold"]), ["keep"])

    assert hand_in(take(person)).gold_score == 0.5


def test_a_gold_expansion_hides_the_should_knows_and_scores_the_boxes_found():
    make_sample(key="gold", should_know=[triplet(), SPOON])
    assignment = take(contribute(make_study(task_kinds="expand", gold_samples=["gold"]), []))

    assert KINDS["expand"].known(assignment.task) == []
    assert hand_in(assignment, reversed_triplet(SPOON)._replace(relation="next to")).gold_score == 0.5
