import pytest
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotation.studies.changes import MAX_ADDED, Change, Save, value_of
from annotation.studies.models import Assignment, Judgement
from annotation.studies.saving import save_work
from tests.annotation.studies.working import DOG, SPOON, change, client_of, join, make_study, post_changes, take
from tests.factories import triplet

pytestmark = pytest.mark.django_db


def open_task(**study_settings):
    person = join(make_study(**study_settings))
    client, url = client_of(person), f"{person.study.home_path}tasks/{take(person).pk}/"
    return lambda *changes, **options: post_changes(client, url, *changes, **options)


def test_a_repeated_request_changes_and_duplicates_nothing():
    send = open_task(task_kinds="expand")
    added = change("new-a", value_of(DOG))
    renamed = change("new-a", value_of(DOG._replace(subject="puppy")), added.version)

    for each in (added, renamed, added):
        state = send(each).json()
    assert [item["value"]["subject"] for item in state["items"]] == ["puppy"]
    assert [send(renamed, submit=True).json()["done"] for _ in range(2)] == [True, True]
    assert str(Judgement.objects.get()) == "puppy under table"


def test_a_stale_tab_neither_overwrites_nor_hands_in_what_it_has_not_seen():
    send = open_task(candidates=[triplet(), DOG])
    send(change("0", value_of(triplet(), "wrong")))

    state = send(change("0", value_of(triplet(), "keep")), change("1", value_of(DOG, "keep")), submit=True).json()

    assert not state["done"]
    assert [item["value"]["verdict"] for item in state["items"]] == ["wrong", "keep"]


def test_a_change_applies_whether_or_not_the_unanswered_one_before_it_arrived():
    send = open_task(candidates=[triplet(), DOG])
    send(Change("0", "first", [""], value_of(triplet(), "wrong")))

    state = send(*(Change(item, "second", ["", "first"], value_of(DOG, "keep")) for item in "01")).json()

    assert [item["version"] for item in state["items"]] == ["second", "second"]


def test_verification_cannot_be_handed_in_unfinished():
    send = open_task(candidates=[triplet(), DOG])

    assert "needs a verdict" in send(change("0", value_of(triplet(), "keep")), submit=True).json()["error"]
    assert not Judgement.objects.exists()


def test_labels_are_cleaned_boxes_clipped_and_removed_or_unfinished_triplets_left_out():
    send = open_task(task_kinds="expand")
    messy = SPOON._replace(subject="  Tea  SPOON ", object_box=(95, -3, 170.5, 80))

    send(
        change("new-a", value_of(messy)),
        change("new-b", None),
        change("new-c", value_of(DOG._replace(object=""))),
        submit=True,
    )

    assert Judgement.objects.get().triplet == SPOON._replace(subject="tea spoon", object_box=(95, 0, 160, 80))


@pytest.mark.parametrize(
    ("item", "value", "message"),
    [
        ("1", value_of(DOG, "keep"), "no such statement"),
        ("new-a", value_of(DOG, "keep"), "no such statement"),
        ("0", None, "three labels"),
        ("0", value_of(DOG, "added"), "no such verdict"),
        ("0", value_of(DOG._replace(subject="x" * 201), "keep"), "200 characters"),
        ("0", value_of(DOG._replace(subject_box=(50, 50, 10, 10)), "keep"), "cover part"),
        ("0", value_of(DOG._replace(subject_box=(0, 0, float("nan"), 5)), "keep"), "number"),
    ],
)
def test_a_senseless_change_is_refused_with_its_reason(item, value, message):
    response = open_task()(change(item, value))

    assert response.status_code == 400
    assert message in response.json()["error"]


def test_additions_have_a_limit():
    send = open_task(task_kinds="expand")

    assert send(*(change(f"new-{n}", value_of(DOG)) for n in range(MAX_ADDED))).status_code == 200
    assert "at most" in send(change("new-more", value_of(DOG))).json()["error"]


def test_no_value_crashes_a_save():
    send = open_task(task_kinds="expand")
    anything = st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(codec=None), max_size=5),
        lambda inner: st.lists(inner, max_size=4),
        max_leaves=5,
    )

    @given(st.sampled_from(list(value_of(DOG))), anything)
    @settings(suppress_health_check=[HealthCheck.too_slow])
    def check(field, content):
        assert send(change("new-a", value_of(DOG) | {field: content})).status_code in (200, 400)
        assert send(Change(content, "v", content, content)).status_code in (200, 400)

    check()


def test_two_saves_that_read_the_same_draft_both_arrive():
    first = take(join(make_study(task_kinds="expand")))
    second = Assignment.objects.get(pk=first.pk)

    for number, assignment in enumerate((first, second)):
        save_work(assignment=assignment, save=Save([change(f"new-{number}", value_of(DOG))]), now=timezone.now())

    assert Assignment.objects.get().draft.keys() == {"new-0", "new-1"}


def test_an_ordinary_save_takes_two_queries(django_assert_num_queries):
    person = join(study := make_study())
    settings = (browser := client_of(person)).get(study.home_path).context["settings"]
    value = {**settings["state"]["items"][0]["value"], "verdict": "keep"}
    assert browser.get(settings["photo"]["url"]).status_code == 200

    with django_assert_num_queries(2):
        assert post_changes(browser, settings["saveUrl"], change("0", value)).json()["items"][0]["value"]["verdict"]
