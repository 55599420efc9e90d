"""Starting runs."""

from collections.abc import Sequence
from math import comb
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.accounts.models import User
from annotation.datasets.locking import lock_dataset
from annotation.datasets.models import Dataset
from annotation.jobs.batching import in_turns
from annotation.jobs.control import resume_job
from annotation.jobs.models import Job, Step
from diagnosis.inference.keys import digest_of
from diagnosis.inference.prompts import MAX_SENTENCES
from diagnosis.method import designs
from diagnosis.method.protocols import is_published
from diagnosis.runs.models import AnyRun, Result, Run
from diagnosis.runs.options import RunOptions
from diagnosis.runs.staging import publish_run, stage_job, staged_run
from diagnosis.runs.statuses import visible_runs

SHORT_RUN_SAMPLES = 20
USUAL_CONCEPTS = 6


class Launch(NamedTuple):
    run: Run
    joined: bool
    """The run was already under way, at someone else's request."""


class Calls(NamedTuple):
    samples: int
    usual: int
    most: int


def launch_runs(
    *, datasets: Sequence[Dataset], options: Sequence[RunOptions], author: User | None = None, new: bool = False
) -> list[Launch]:
    """Queue each model on each dataset, a model's runs together. Raise ValueError, with nothing queued, on a fault.

    Unless `new`, an unfinished run with the same options and samples is taken up instead.
    """
    checked = [each.checked() for each in options]
    wanted = [(dataset, each, _sample_ids(dataset, each)) for each in checked for dataset in datasets]
    for dataset, _, sample_ids in wanted:
        if not sample_ids:
            raise ValueError(f"The dataset {dataset} has no samples to diagnose.")
    return [_launch(*each, author, new=new, alone=len(wanted) == 1) for each in wanted]


def count_calls(dataset: Dataset, options: RunOptions) -> Calls:
    """Return how many requests a run makes of its model: with six concepts a sample, and at the very most."""
    samples = len(_sample_ids(dataset, options))
    usual, most = 3, 1 + 2 * (2 + MAX_SENTENCES)
    if not options.labels_only:
        # The unoccluded row is the answer itself; the two checks are extra.
        usual += 2**USUAL_CONCEPTS + 1
        most += _most_rows(options.protocol) + 1 + designs.MAX_CONCEPTS * designs.CONFIRMATION_PAIRS
    return Calls(samples, samples * usual, samples * most)


def _most_rows(protocol: str) -> int:
    if not is_published(protocol):
        return designs.BUDGET
    sizes = range(designs.MAX_CONCEPTS + 1)
    return sum(min(comb(designs.MAX_CONCEPTS, size), designs.PUBLISHED_SUBSETS_PER_SIZE) for size in sizes)


def _sample_ids(dataset: Dataset, options: RunOptions) -> list[int]:
    return list(dataset.samples.usable().values_list("pk", flat=True)[: options.limit])


def _launch(
    dataset: Dataset, options: RunOptions, sample_ids: Sequence[int], author: User | None, *, new: bool, alone: bool
) -> Launch:
    fingerprint = digest_of(options.to_json(), sample_ids)
    if not new and (launch := _take_up(fingerprint)):
        return launch
    with staged_run(dataset, options, author, fingerprint=fingerprint) as run:
        for batch in in_turns(sample_ids, 500):
            Result.objects.bulk_create(Result(run=run, sample_id=pk) for pk in batch)
        job = stage_job(run, short=alone and len(sample_ids) <= SHORT_RUN_SAMPLES)
        with transaction.atomic():
            lock_dataset(dataset.pk)
            # Someone may have launched the same meanwhile.
            if not new and (launch := _take_up(fingerprint)):
                return launch
            publish_run(run, job)
    return Launch(run, joined=False)


def _take_up(fingerprint: str) -> Launch | None:
    if run := unfinished_among(visible_runs(), fingerprint):
        joined = run.queued_job.active
        resume_job(run.queued_job)
        return Launch(run, joined)
    return None


def unfinished_among(runs: QuerySet[AnyRun], fingerprint: str) -> AnyRun | None:
    """The latest run like this, if it has work left or failed samples to retry."""
    latest = runs.filter(fingerprint=fingerprint).values("pk")[:1]
    has_failures = Exists(Step.objects.filter(job=OuterRef("job"), status=Step.Status.FAILED))
    return runs.filter(~Q(job__status=Job.Status.DONE) | has_failures, pk__in=latest).first()
