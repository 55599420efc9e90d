"""Asking for a dataset's candidates."""

from django.db import transaction
from django.db.models import Count, Exists, Min, OuterRef, QuerySet

from annotation.datasets.locking import lock_dataset
from annotation.datasets.models import Dataset, Sample
from annotation.graphs.models import Candidate
from annotation.jobs.control import resume_job, start_job
from annotation.jobs.models import Job, Step
from annotation.jobs.stages import Stage
from annotation.proposing.models import Proposing

PROPOSE = Stage("propose", "Images")
"""An item is the first sample of an image, and stands for all of the dataset's questions about that image."""


class CannotPropose(Exception):
    """The message is for users."""


class NothingToPropose(CannotPropose):
    pass


def samples_to_propose(dataset: Dataset, *, replace: bool) -> QuerySet[Sample]:
    samples = Sample.objects.usable().filter(dataset=dataset)
    return (
        samples if replace else samples.exclude(Exists(Candidate.objects.filter(sample=OuterRef("pk"), retired=False)))
    )


@transaction.atomic
def start_proposing(*, dataset: Dataset, profile: str, replace: bool = False) -> Proposing:
    """Queue the proposer, or join or resume the same request. Only `replace` touches existing candidates."""
    lock_dataset(dataset.pk)
    latest = dataset.proposings.select_related("job").last()
    same = latest is not None and (latest.profile, latest.replace) == (profile, replace)
    if latest and latest.job.active:
        if not same:
            raise CannotPropose("Candidates are being proposed with other settings. Wait for that, or cancel it.")
        return latest
    # Without `replace`, a new job has only the unfinished samples anyway.
    if latest and same and replace and latest.job.status != Job.Status.DONE:
        resume_job(latest.job)
        return latest
    images = samples_to_propose(dataset, replace=replace).values("image").annotate(first=Min("pk")).order_by("first")
    if not (items := [image["first"] for image in images]):
        if samples_to_propose(dataset, replace=True).exists():
            raise NothingToPropose("Every sample has candidates already.")
        raise CannotPropose("This dataset has no usable samples.")
    job = start_job(
        title=f"Proposing candidates for {dataset.name}",
        steps={PROPOSE: items},
        parameters={},
        priority=Job.Priority.LONG,
    )
    return Proposing.objects.create(dataset=dataset, job=job, profile=profile, replace=replace)


def failures(proposing: Proposing) -> dict[str, int]:
    """Return how many images failed, by reason."""
    failed = proposing.job.steps.filter(status=Step.Status.FAILED)
    return dict(failed.values_list("reason").annotate(Count("pk")).order_by("reason"))
