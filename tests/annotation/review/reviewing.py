"""Reviewing through the services."""

from annotation.review.cases import load_case
from annotation.review.deciding import decide
from annotation.studies.changes import Save, value_of
from tests.annotation.studies.working import change


def entries_of(sample):
    return load_case(sample.dataset_id, sample.pk).entries


def verdict_on(entry, verdict, triplet=None):
    return change(entry.key, value_of(triplet or entry.triplet, verdict), entry.version)


def send(sample, reviewer, *changes, submit=False):
    return decide(sample=sample, reviewer=reviewer, save=Save(list(changes), submit))[1]


def approve(sample, reviewer):
    waiting = [entry for entry in entries_of(sample) if not entry.settled]
    assert send(sample, reviewer, *(verdict_on(e, "keep" if e.keep else "reject") for e in waiting), submit=True)


def should_knows(sample):
    return {row.triplet for row in sample.should_knows.current()}
