"""Timing requests through the whole Django stack. Whatever one changes is rolled back."""

import re
import statistics
import time
from collections.abc import Collection, Iterator
from copy import deepcopy
from typing import Any, NamedTuple

from django.db import connection, transaction

from annotation.datasets.models import Dataset
from benchmarks.scale.actions import Action, actions
from benchmarks.scale.addresses import Address, Site
from benchmarks.scale.tables import Timing
from diagnosis.reports.models import Digest

REPEATS = 3
ENOUGH_SECONDS = 1.0
READ = Action("", {}, "get")


class Answer(NamedTuple):
    response: Any
    content: bytes
    queries: int
    seconds: float


def fetch(site: Site, path: str, action: Action = READ, *, headers_only: bool = False) -> Answer:
    queries, cookies = [], deepcopy(site.client.cookies)

    def count(execute: Any, sql: str, *rest: Any) -> Any:
        queries.append(sql)
        return execute(sql, *rest)

    options = {"content_type": "application/json"} if action.as_json else {}
    with transaction.atomic():
        with connection.execute_wrapper(count):
            began = time.perf_counter()
            response = getattr(site.client, action.method)(path, action.data, **options)
            content = b"" if headers_only else response.getvalue()
            seconds = time.perf_counter() - began
        transaction.set_rollback(True)
    site.client.cookies = cookies
    return Answer(response, content, len(queries), seconds)


def time_pages(dataset: Dataset, only: str, groups: Collection[str]) -> Iterator[Timing]:
    """`groups` are among "pages", "downloads" and "actions"."""
    with transaction.atomic():
        site = Site(dataset)
        addresses = [each for each in site.addresses() if re.search(only, f"{each.name} {each.path}")]
        for address in addresses:
            yield from (_timing(site, address, *each) for each in _requests(site, address) if each[0] in groups)
        if "pages" in groups and (reports := [each for each in addresses if each.name == "reports:run"]):
            Digest.objects.filter(run=site.runs[0]).delete()
            yield _timing(site, reports[0], "pages", READ._replace(title="just after all SKs changed"))
        transaction.set_rollback(True)


def _requests(site: Site, address: Address) -> Iterator[tuple[str, Action]]:
    """A first request tells what the address is, and fills its caches."""
    response = fetch(site, address.path, headers_only=True).response
    writes = [] if "?" in address.path else list(actions(site, address.name))
    if response.status_code != 405:
        yield "downloads" if "attachment" in response.get("Content-Disposition", "") else "pages", READ
    elif not writes:
        writes = [Action("", {})]
    yield from (("actions", action) for action in writes)


def _timing(site: Site, address: Address, group: str, action: Action) -> Timing:
    answers: list[Answer] = []
    while len(answers) < REPEATS and sum(each.seconds for each in answers) < ENOUGH_SECONDS:
        answers.append(fetch(site, address.path, action))
    status = answers[-1].response.status_code
    return Timing(
        group=group,
        title=" ".join(filter(None, [address.name, _variant(site, address), action.title])),
        seconds=statistics.median(each.seconds for each in answers),
        remark=f"{answers[-1].queries} queries" + f", status {status}" * (status >= 400),
    )


def _variant(site: Site, address: Address) -> str:
    """What tells the address from others of its name, in words that are the same for every dataset."""
    tail = re.sub(r"\w{32,}", "…", address.path.rpartition("/")[2])
    of_ratings = address.name == "review:dashboard" and not address.path.startswith(site.study.get_absolute_url())
    return f"of ratings {tail}".strip() if of_ratings else tail
