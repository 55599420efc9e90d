"""Keeping each block of results' facts in the database, and making them again when the results change.

A digest is trusted only while its stamp matches its results, so no code that changes a result need know of it. SKs are
the exception: their words are in the digest, so a change of them deletes it in the same transaction.
"""

import hashlib
import logging
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
from django.db import connection, transaction
from django.db.models import QuerySet

from annotation.datasets.models import Dataset
from annotation.jobs.batching import batched
from annotation.jobs.claims import Claim
from annotation.jobs.stages import WHOLE_JOB
from diagnosis.reports.facts import FORMAT, TYPES, Facts, facts_of, joined
from diagnosis.reports.models import Digest
from diagnosis.runs.models import Result, Run

BLOCK = 100
"""A block holds the results whose ids have one quotient by this."""
BLOCKS_IN_A_HURRY = 2
STATE = ("id", "finished", "labelled", "effects_stale", "experiment_round", "label_outdated")

logger = logging.getLogger(__name__)


class StillCounting(Exception):
    def __init__(self, run: Run, done: int, total: int) -> None:
        super().__init__(f"{done} of {total} digests of {run} are made.")
        self.run, self.done, self.total = run, done, total


class _Block(NamedTuple):
    number: int
    first_row: int
    ids: list[int]
    stamp: str
    stamp_before_outdating: str
    """New thresholds outdate labels, but change none of the facts."""


def rows_of(results: QuerySet[Any], *fields: Any) -> list[Any]:
    """Read straight from the cursor, which takes half the time of Django's conversions."""
    with connection.cursor() as cursor:
        cursor.execute(*results.order_by("id").values_list(*fields).query.sql_with_params())
        return list(cursor.fetchall())


def current_facts(run: Run, state: np.ndarray, arrays: Collection[str], *, hurried: bool = False) -> Facts:
    """`state` has a row of STATE for each result, read after `run` was. Only these `arrays` are fetched.

    If `hurried`, make only a few of the missing digests, and raise StillCounting if that leaves more.
    """
    blocks = list(_blocks(run, state))
    stored = _stored(run, blocks, arrays)
    missing = [block for block in blocks if block.number not in stored]
    fresh = {block.number: _digest(run, block) for block in missing[: BLOCKS_IN_A_HURRY if hurried else None]}
    _store(run, list(fresh.values()))
    digests = stored | fresh
    if len(digests) < len(blocks):
        raise StillCounting(run, len(digests), len(blocks))
    return joined([(block.first_row, _facts_in(digests[block.number], arrays)) for block in blocks], arrays)


def digest_after(claim: Claim) -> None:
    """Have a worker digest the results that it has just changed, so that no page has to."""
    try:
        if run := Run.objects.filter(pk=claim.job.parameters["run"]).first():
            results = run.results.all()
            if WHOLE_JOB not in claim.items:
                low, high = min(claim.items) // BLOCK, max(claim.items) // BLOCK + 1
                results = results.filter(pk__gte=low * BLOCK, pk__lt=high * BLOCK)
            current_facts(run, np.array(rows_of(results, *STATE), np.int64).reshape(-1, len(STATE)), arrays=())
    except Exception:
        # The step's own work is done, and a page will try again.
        logger.exception("The results of job %d could not be digested.", claim.job.pk)


def forget_digests(dataset: Dataset, sample_ids: Collection[int]) -> None:
    for batch in batched(sample_ids):
        blocks = {pk // BLOCK for pk in Result.objects.filter(sample__in=batch).values_list("pk", flat=True)}
        for numbers in batched(blocks):
            Digest.objects.filter(run__dataset=dataset, block__in=numbers).delete()


def _blocks(run: Run, state: np.ndarray) -> Iterator[_Block]:
    """Those with a labelled result: the others have no facts."""
    basis = f"{FORMAT} {run.profile.detector_threshold}".encode()
    numbers, starts = np.unique(state[:, 0] // BLOCK, return_index=True)
    for number, start, rows in zip(numbers.tolist(), starts.tolist(), np.split(state, starts[1:]), strict=False):
        if not rows[:, STATE.index("labelled")].any():
            continue
        before = rows * [name != "label_outdated" for name in STATE]
        stamps = (hashlib.blake2b(basis + each.tobytes(), digest_size=16).hexdigest() for each in (rows, before))
        yield _Block(number, start, rows[:, 0].tolist(), *stamps)


def _stored(run: Run, blocks: list[_Block], arrays: Collection[str]) -> dict[int, Digest]:
    stamps = {block.number: (block.stamp, block.stamp_before_outdating) for block in blocks}
    rows = Digest.objects.filter(run=run, block__range=(min(stamps, default=0), max(stamps, default=0)))
    return {
        row.block: row
        for row in rows.only("block", "stamp", "words", *arrays)
        if row.stamp in stamps.get(row.block, ())
    }


def _digest(run: Run, block: _Block) -> Digest:
    facts = facts_of(run, block.ids)
    arrays = {name: array.tobytes() for name, array in facts.arrays.items()}
    return Digest(run=run, block=block.number, stamp=block.stamp, words=facts.words, **arrays)


def _facts_in(digest: Digest, arrays: Collection[str]) -> Facts:
    return Facts(digest.words, {name: np.frombuffer(getattr(digest, name), TYPES[name]) for name in arrays})


def _store(run: Run, digests: list[Digest]) -> None:
    """Unless the SKs have changed since they were read, or are changing: a withdrawn one must not come back."""
    if not digests:
        return
    with transaction.atomic():
        same = Run.objects.select_for_update(no_key=True, skip_locked=True).filter(label_round=run.label_round)
        if same.filter(pk=run.pk).values_list("pk").first():
            Digest.objects.bulk_create(
                digests,
                batch_size=20,
                update_conflicts=True,
                unique_fields=["run", "block"],
                update_fields=["stamp", "words", *TYPES],
            )
