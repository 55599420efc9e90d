"""No URL's query count grows with the rows behind it."""

import os

import pytest
from django.db import connection

from benchmarks.scale.addresses import Site
from benchmarks.scale.commands import time_command
from benchmarks.scale.datasets import synthetic_dataset
from benchmarks.scale.pages import fetch, time_pages

pytestmark = pytest.mark.django_db

SOMETIMES_NEEDED = 3
"""A page skips the query for a part that would be empty. Every list below grows by more than this."""


def queries_of(dataset):
    with connection.cursor() as cursor:
        cursor.execute("ANALYZE")
    site = Site(dataset)
    answers = [(address, fetch(site, address.path)) for address in site.addresses()]
    return [(address, answer.queries if answer.response.status_code == 200 else None) for address, answer in answers]


def test_no_page_or_endpoint_asks_more_queries_for_more_rows():
    few = queries_of(synthetic_dataset(4, triplets=3))
    for samples in (5, 6, 7):
        synthetic_dataset(samples, triplets=2)
    many = queries_of(synthetic_dataset(40, triplets=9))

    compared = [(address.path, a, b) for (_, a), (address, b) in zip(few, many, strict=True) if a and b]
    assert len(compared) > 100
    assert [each for each in compared if each[2] > each[1] + SOMETIMES_NEEDED] == []


def test_the_benchmarks_saves_are_accepted_and_leave_nothing_behind():
    dataset = synthetic_dataset(4)
    people = dataset.studies.earliest("pk").participants.count()

    timings = list(time_pages(dataset, ":save ", ["actions"]))

    assert [each.title for each in timings] == [
        "studies:save one verdict",
        "studies:save hand in",
        "review:save approve",
    ]
    assert not any("status" in each.remark for each in timings)
    assert dataset.studies.earliest("pk").participants.count() == people


def test_a_commands_memory_is_its_own_and_not_the_benchmarks():
    ballast = b"x" * 200 * 1024**2

    megabytes = int(time_command("help", ["--help"], os.environ).remark.split()[-2])

    assert 5 < megabytes < len(ballast) / 1024**2 / 2
