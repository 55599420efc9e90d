"""Stored digests never make a page wrong."""

import json

import pytest

from annotation.graphs.models import ShouldKnow
from annotation.graphs.versions import purge_should_knows
from annotation.jobs.claims import claim_steps
from annotation.jobs.control import resume_job
from annotation.jobs.stages import QUEUES
from diagnosis.method.behaviour import Thresholds
from diagnosis.reports import digesting
from diagnosis.reports.facts import Kind
from diagnosis.reports.findings.sections import sections
from diagnosis.reports.frames import Frame, no_link
from diagnosis.reports.models import Digest, JudgedPair
from diagnosis.runs.relabelling import relabel_run
from diagnosis.runs.staleness import refresh_stale_effects
from diagnosis.runs.statuses import visible_runs
from tests.diagnosis.reports.teatime import CASES, TeatimeModel, result_of, teatime
from tests.factories import approve, triplet
from tests.planted import BOXES, PlantedModel, diagnose, fact, planted_sample, worker_for

pytestmark = pytest.mark.django_db


def findings(run):
    frame = Frame(visible_runs().get(pk=run.pk))
    return {each.name: each.rows for exhibits in sections(frame, no_link).values() for each in exhibits}


def check_after_each_step(run, model):
    """Return the last findings."""
    worker = worker_for(model)
    while True:
        with_digests = findings(run)
        Digest.objects.all().delete()
        assert findings(run) == with_digests
        if not (claim := claim_steps(QUEUES)):
            return with_digests
        worker.handlers[claim.stage.name](claim)


def test_digests_follow_retries_new_should_knows_and_refreshed_effects(monkeypatch):
    monkeypatch.setattr(digesting, "BLOCK", 4)
    run = teatime(audit=True)
    model = TeatimeModel(CASES | {"refused": CASES["loose"]})
    before = findings(run)

    resume_job(run.job)
    retried = check_after_each_step(run, model)
    approve(result_of(run, "astray").sample, [fact("lamp near book")])
    relabelled = check_after_each_step(run, model)
    refresh_stale_effects(run)
    refreshed = check_after_each_step(run, model)

    stages = (before, retried, relabelled, refreshed)
    assert [each["really-knows"][0][0].value for each in stages] == [9, 10, 10, 10]
    assert [len(each["missed"]) for each in stages] == [3, 3, 1, 1]
    assert [len(each["unexpected"]) for each in stages] == [2, 2, 1, 1]


def test_workers_digest_so_that_no_page_has_to_even_under_new_thresholds(monkeypatch):
    run = diagnose(planted_sample().dataset, PlantedModel(says=["cup near table"]), labels_only=True)
    monkeypatch.setattr(digesting, "facts_of", lambda *arguments: pytest.fail("Digested again."))

    relabel_run(run, thresholds=Thresholds(aligned=0.5))
    assert findings(run)["behaviours"][0][1].value == 0
    worker_for(PlantedModel()).drain()
    assert findings(run)["behaviours"][0][1].value == 1


def test_a_withdrawn_should_know_is_nowhere_even_if_a_page_was_being_made(as_researcher, researcher, monkeypatch):
    sample = planted_sample()
    approve(sample, [fact("cup on table"), triplet("secret", "beside", "cup", BOXES["vase"], BOXES["cup"])])
    run = diagnose(sample.dataset, PlantedModel(says=["cup on table", "lamp near book"]), audit=True)
    result, secret = run.results.get(), ShouldKnow.objects.filter(subject="secret")
    JudgedPair.objects.create(result=result, really_know=1, should_know=secret.get(), verdict="same", author=researcher)
    ends = ("", "thresholds/", "thresholds/judge/", "report.html", f"samples/{result.pk}/")

    def everything():
        pages = [as_researcher.get(f"/runs/{run.pk}/{end}").text for end in ends]
        return json.dumps([pages, list(Digest.objects.values_list("words"))])

    assert "secret" in everything()
    late, facts = Frame(run), Frame(run).facts
    purge_should_knows(dataset=sample.dataset, rows=secret, note="A participant withdrew")
    assert not Digest.objects.exists() and not JudgedPair.objects.exists()
    with monkeypatch.context() as patch:
        patch.setattr(digesting, "facts_of", lambda *arguments: facts)
        assert "secret" in late.tally(Kind.MISSED)

    assert "secret" not in everything()
    worker_for(PlantedModel()).drain()
    assert "secret" not in everything()


def test_after_a_large_change_a_page_waits_and_counts_a_little_but_a_file_is_made_at_once(as_researcher, monkeypatch):
    monkeypatch.setattr(digesting, "BLOCK", 1)
    run = teatime()
    address, blocks = run.get_absolute_url(), run.results.filter(labelled=True).count()
    Digest.objects.all().delete()

    visits = [as_researcher.get(address) for _ in range(-(-blocks // digesting.BLOCKS_IN_A_HURRY))]

    assert [each.status_code for each in visits] == [202] * (len(visits) - 1) + [200]
    assert visits[0]["Refresh"] == "0" and f'value="2" max="{blocks}"' in visits[0].text
    Digest.objects.all().delete()
    assert as_researcher.get(f"{address}?download=behaviours.csv").status_code == 200
