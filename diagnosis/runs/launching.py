"""Starting runs."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from math import comb
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.accounts.models import User
from annotation.datasets.models import Dataset
from annotation.graphs.batching import batched
from annotation.graphs.versions import current_version
from annotation.jobs.control import resume_job, start_job
from annotation.jobs.models import Job, Step
from diagnosis.inference.keys import digest_of
from diagnosis.inference.prompts import MAX_SENTENCES
from diagnosis.method import designs
from diagnosis.method.protocols import is_published
from diagnosis.runs.environment import library_versions
from diagnosis.runs.models import AnyRun, Result, Run
from diagnosis.runs.options import RunOptions
from diagnosis.runs.plan import steps_of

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
    pairs = [(dataset, each.checked()) for each in options for dataset in datasets]
    with transaction.atomic():
        lock_datasets(datasets)
        return [_launch(dataset, each, author, new=new, alone=len(pairs) == 1) for dataset, each in pairs]


def lock_datasets(datasets: Iterable[Dataset]) -> None:
    """Keep SKs from changing, and the same run from being launched twice, until the transaction ends."""
    list(Dataset.objects.select_for_update(no_key=True).filter(pk__in=[each.pk for each in datasets]).order_by("pk"))


def stage_run(dataset: Dataset, options: RunOptions, author: User | None, *, fingerprint: str = "") -> Run:
    """Make a run that nobody sees until `queue_run`."""
    return Run.objects.create(
        dataset=dataset,
        model=options.model,
        launched_with=options.to_json(),
        fingerprint=fingerprint,
        author=author,
        precision=options.precision,
        environment={"libraries": library_versions()},
        should_know_version=0,
        label_thresholds=asdict(options.thresholds),
    )


def queue_run(run: Run, *, short: bool) -> Job:
    """The caller has locked the dataset."""
    run.should_know_version = current_version(run.dataset)
    run.job = start_job(
        title=f"{run}: {run.model} on {run.dataset}",
        steps=steps_of(run.options, list(run.results.values_list("pk", flat=True))),
        parameters={"run": run.pk},
        priority=Job.Priority.SHORT if short else Job.Priority.LONG,
    )
    run.save(update_fields=["should_know_version", "job"])
    return run.job


def count_calls(dataset: Dataset, options: RunOptions) -> Calls:
    """Return how many requests a run makes of its model: with six concepts a sample, and at the very most."""
    samples = len(_sample_ids(dataset, options))
    usual, most = 3, 1 + 2 * (2 + MAX_SENTENCES)
    if not options.labels_only:
        # The unoccluded row is the answer itself; the two checks are extra.
        usual += 2**USUAL_CONCEPTS + 1
        most += _most_rows(options.protocol) + 1 + options.audit * designs.MAX_CONCEPTS * designs.CONFIRMATION_PAIRS
    return Calls(samples, samples * usual, samples * most)


def _most_rows(protocol: str) -> int:
    if not is_published(protocol):
        return designs.BUDGET
    sizes = range(designs.MAX_CONCEPTS + 1)
    return sum(min(comb(designs.MAX_CONCEPTS, size), designs.PUBLISHED_SUBSETS_PER_SIZE) for size in sizes)


def _sample_ids(dataset: Dataset, options: RunOptions) -> list[int]:
    return list(dataset.samples.usable().values_list("pk", flat=True)[: options.limit])


def _launch(dataset: Dataset, options: RunOptions, author: User | None, *, new: bool, alone: bool) -> Launch:
    sample_ids = _sample_ids(dataset, options)
    if not sample_ids:
        raise ValueError(f"The dataset {dataset} has no samples to diagnose.")
    fingerprint = digest_of(options.to_json(), sample_ids)
    if not new and (run := unfinished_among(dataset.runs.all(), fingerprint)):
        joined = run.queued_job.active
        resume_job(run.queued_job)
        return Launch(run, joined)
    run = stage_run(dataset, options, author, fingerprint=fingerprint)
    for batch in batched(sample_ids):
        Result.objects.bulk_create(Result(run=run, sample_id=pk) for pk in batch)
    queue_run(run, short=alone and len(sample_ids) <= SHORT_RUN_SAMPLES)
    return Launch(run, joined=False)


def unfinished_among(runs: QuerySet[AnyRun], fingerprint: str) -> AnyRun | None:
    """The latest run like this, if it has work left or failed samples to retry."""
    latest = runs.filter(fingerprint=fingerprint).values("pk")[:1]
    has_failures = Exists(Step.objects.filter(job=OuterRef("job"), status=Step.Status.FAILED))
    return runs.filter(~Q(job__status=Job.Status.DONE) | has_failures, pk__in=latest).first()
