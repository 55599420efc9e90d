import pytest

from annotation.graphs.candidates import Proposal, replace_candidates
from annotation.graphs.models import ShouldKnow
from annotation.graphs.versions import current_version, purge_should_knows, should_knows_of
from tests.factories import approve, make_sample, triplet

pytestmark = pytest.mark.django_db


def subjects(sample, version):
    return [row.subject for row in should_knows_of([sample.pk], version=version)[sample.pk]]


def test_every_version_stays_readable():
    sample = make_sample(should_know=[triplet("cup"), triplet("mug")])
    approve(sample, [triplet("cup"), triplet("jug")])

    assert [subjects(sample, version) for version in (0, 1, 2)] == [[], ["cup", "mug"], ["cup", "jug"]]


def test_approving_the_same_triplets_makes_no_version():
    sample = make_sample(should_know=[triplet()])

    assert approve(sample, [triplet(), triplet()]) is None
    assert current_version(sample.dataset) == 1


def test_a_purge_reaches_earlier_versions():
    sample = make_sample(should_know=[triplet("cup"), triplet("mug")])

    purge_should_knows(dataset=sample.dataset, rows=ShouldKnow.objects.filter(subject="mug"), note="Withdrawal")

    assert subjects(sample, 1) == subjects(sample, 2) == ["cup"]


def test_replaced_candidates_are_retired_and_repeated_ones_left_alone():
    sample = make_sample(candidates=[triplet("cup")])

    assert replace_candidates(proposals={sample.pk: [Proposal(triplet("cup"))]}, source="again") == 0
    assert replace_candidates(proposals={sample.pk: [Proposal(triplet("mug"))]}, source="other") == 1
    assert list(sample.candidates.values_list("subject", "retired")) == [("cup", True), ("mug", False)]
