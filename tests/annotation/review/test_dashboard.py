from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.test.utils import CaptureQueriesContext

from annotation.review import quality
from annotation.studies.models import Participant
from annotation.studies.saving import report_sample
from tests.annotation.review.reviewing import approve, entries_of, send, verdict_on
from tests.annotation.studies.working import DOG, SPOON, contribute, join, make_study, take
from tests.factories import triplet

pytestmark = pytest.mark.django_db


def test_the_counts_of_table_one(researcher):
    study = make_study(samples=3, candidates=[triplet(), DOG])
    first, second, _ = study.dataset.samples.all()
    contribute(study, ["keep", "wrong"], [SPOON], ["keep", "keep"], [SPOON])
    send(first, researcher, verdict_on(entries_of(first)[2], "keep", SPOON._replace(subject="fork")))
    for sample in (first, second):
        approve(sample, researcher)

    assert quality.curation_counts(study) == {
        "initial": 6,
        "judged": 4,
        "verified": 3,
        "verified_share": 3 / 4,
        "expanded": 5,
        "added_share": 2 / 5,
        "approved": 5,
        "edited_share": 1 / 5,
        "median": 2.5,
        "quartiles": [2.25, 2.75],
        "samples_approved": 2,
        "samples_pending": 0,
    }


def test_alpha_and_each_participants_record(researcher, as_researcher):
    candidates = [triplet(subject_box=(x, 0, x + 9, 9)) for x in (0, 20, 40, 60)]
    study = make_study(candidates=candidates, task_kinds="verify", people_per_sample=2, reward="1.50")
    contribute(study, ["keep", "keep", "wrong", "wrong"])
    contribute(study, ["keep", "wrong", "wrong", "irrelevant"])
    contribute(study, ["wrong"] * 4, preview=True)
    approve(study.dataset.samples.get(), researcher)
    Participant.objects.update(stage="finished", ended_at=F("arrived_at") + timedelta(minutes=20))

    page = as_researcher.get(study.get_absolute_url())

    # alpha = 1 - (n - 1) * (disagreeing pairs) / (sum of products of two values' totals), with n = 8 verdicts.
    assert page.context["agreement"] == {
        "candidates": 4,
        "keep_or_not": pytest.approx(1 - 7 * 1 / (3 * 5)),
        "three_verdicts": pytest.approx(1 - 7 * 2 / (3 * 4 + 3 * 1 + 4 * 1)),
    }
    rows = [(r.kept_share, r.peer_agreement, r.upheld_share, r.hourly_pay) for r in page.context["records"]]
    assert rows == [(0.25, 0.75, 1, 4.5), (0.5, 0.75, 0, 4.5)]
    assert "below Prolific’s minimum" in page.text


def test_alpha_is_undefined_when_only_one_verdict_was_ever_given(as_researcher):
    study = make_study(task_kinds="verify", people_per_sample=2)
    for _ in range(2):
        contribute(study, ["keep"])

    assert "α is <strong>undefined" in as_researcher.get(study.get_absolute_url()).text


def test_a_researcher_answers_a_report(as_researcher):
    study = make_study()
    assignment = take(join(study))
    report_sample(assignment=assignment, reason="broken", details="<i>All black</i>")
    assert "&lt;i&gt;All black" in as_researcher.get(study.get_absolute_url()).text

    page = as_researcher.post(f"/studies/reports/{assignment.report.pk}/", {"out": ""}, follow=True)

    assert "All black" not in page.text
    assert study.dataset.samples.get().screened_out


def test_only_admins_see_prolific_ids(as_admin, as_researcher):
    person = contribute(make_study(), ["keep"], external_id="5f" * 12)
    url = f"/studies/participants/{person.pk}/"

    assert person.external_id in as_admin.get(url).text
    assert person.external_id not in as_researcher.get(url).text


def test_no_pages_queries_grow_with_its_rows(as_admin, researcher):
    study = make_study(samples=8, samples_per_person=1, people_per_sample=1)
    person, sample = contribute(study, ["keep"], [DOG]), study.dataset.samples.first()
    urls = ["/studies/", "/review/", "/api/studies/", study.get_absolute_url(), f"{study.get_absolute_url()}prolific/"]
    urls += [f"/studies/screening/{sample.dataset_id}/", f"/studies/participants/{person.pk}/"]

    def queries():
        counts = {}
        for url in urls:
            with CaptureQueriesContext(connection) as captured:
                assert as_admin.get(url).status_code == 200
            counts[url] = len(captured)
        return counts

    few = queries()
    for _ in range(3):
        contribute(study, ["keep"], [DOG, SPOON])
        report_sample(assignment=take(join(study)), reason="other", details="")
        make_study()

    assert queries() == few
