"""Timing requests through the whole Django stack. Whatever one changes is rolled back."""

import re
import statistics
import time
from collections.abc import Iterator
from copy import deepcopy
from typing import Any, NamedTuple

from django.db import connection, transaction

from annotation.datasets.models import Dataset
from benchmarks.scale.actions import Action, actions
from benchmarks.scale.addresses import Address, Site
from benchmarks.scale.tables import Timing
from diagnosis.reports.models import Digest

REPEATS = 5
ENOUGH_SECONDS = 1.0
READ = Action("", {}, "get")


class Answer(NamedTuple):
    response: Any
    content: bytes
    queries: int
    seconds: float


def fetch(site: Site, path: str, action: Action = READ) -> Answer:
    queries, cookies = [], deepcopy(site.client.cookies)

    def count(execute: Any, sql: str, *rest: Any) -> Any:
        queries.append(sql)
        return execute(sql, *rest)

    options = {"content_type": "application/json"} if action.as_json else {}
    with transaction.atomic():
        with connection.execute_wrapper(count):
            began = time.perf_counter()
            response = getattr(site.client, action.method)(path, action.data, **options)
            content = response.getvalue()
            seconds = time.perf_counter() - began
        transaction.set_rollback(True)
    site.client.cookies = cookies
    return Answer(response, content, len(queries), seconds)


def time_pages(dataset: Dataset, only: str) -> Iterator[Timing]:
    with transaction.atomic():
        site = Site(dataset)
        addresses = [each for each in site.addresses() if re.search(only, f"{each.name} {each.path}")]
        for address in addresses:
            yield from _time_address(site, address)
        if address := next((each for each in addresses if each.name == "reports:run"), None):  # type: ignore[assignment]
            Digest.objects.filter(run=site.runs[0]).delete()
            yield _timing(site, address, READ._replace(title="just after all SKs changed"), [])
        transaction.set_rollback(True)


def _time_address(site: Site, address: Address) -> Iterator[Timing]:
    first, writes = fetch(site, address.path), [] if "?" in address.path else list(actions(site, address.name))
    if first.response.status_code != 405:
        yield _timing(site, address, READ, [first])
    elif not writes:
        writes = [Action("", {})]
    yield from (_timing(site, address, action, []) for action in writes)


def _timing(site: Site, address: Address, action: Action, answers: list[Answer]) -> Timing:
    """The median. The first answer also fills caches, so it counts only for a download that takes seconds."""
    answers = answers or [fetch(site, address.path, action)]
    is_file = "attachment" in answers[0].response.get("Content-Disposition", "")
    if answers[0].seconds < ENOUGH_SECONDS or (action is READ and not is_file):
        answers = []
        while len(answers) < REPEATS and sum(each.seconds for each in answers) < ENOUGH_SECONDS:
            answers.append(fetch(site, address.path, action))
    status = answers[-1].response.status_code
    rated = address.name == "review:dashboard" and not address.path.startswith(site.study.get_absolute_url())
    tail = "of ratings " * rated + re.sub(r"(key|secret)=\w+", r"\1=…", address.path.rpartition("/")[2])
    return Timing(
        group="Actions" if action.method != "get" else "Downloads" if is_file else "Pages and endpoints",
        title=" ".join(filter(None, [address.name, "" if site.arguments["digest"] in tail else tail, action.title])),
        seconds=statistics.median(each.seconds for each in answers),
        remark=f"{answers[-1].queries} queries" + f", status {status}" * (status >= 400),
    )
