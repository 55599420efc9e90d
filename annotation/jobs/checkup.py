"""A job that shows whether workers answer, and what they find where they run."""

import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models.functions import Now

from annotation.jobs.claims import Claim
from annotation.jobs.control import cancel_job, start_job
from annotation.jobs.models import Job, Step
from annotation.jobs.stages import QUEUES, WHOLE_JOB, Stage

STAGES = {queue: Stage(f"check-{queue}", f"The {queue} worker", queue=queue) for queue in QUEUES}


class Finding(NamedTuple):
    subject: str
    state: str
    remedy: str = ""
    """Empty where all is well."""


def ask_workers(*, models: Sequence[str], patience: float) -> Iterator[Finding]:
    """Wait this many seconds for each queue's worker to begin, and report what it found."""
    mark = default_storage.save(f"checkups/{uuid.uuid4().hex}", ContentFile(b"Can a worker read this?"))
    steps = dict.fromkeys(STAGES.values(), (WHOLE_JOB,))
    parameters = {"mark": mark, "models": list(models), "findings": {}}
    job = start_job(title="Check-up", steps=steps, parameters=parameters, priority=Job.Priority.SHORT)
    try:
        deadline = time.monotonic() + patience
        while job.active and (time.monotonic() < deadline or job.steps.exclude(lease=None).exists()):
            time.sleep(0.2)
            job.refresh_from_db()
        for queue in QUEUES:
            yield from map(Finding._make, job.parameters["findings"].get(queue) or [_silence(job, queue)])
    finally:
        cancel_job(job)
        job.delete()
        default_storage.delete(mark)


def answer_checkup(claim: Claim, inspect: Callable[[Sequence[str]], list[Finding]] = lambda models: []) -> None:
    subject = f"{claim.stage.queue.capitalize()} worker"
    findings = [Finding(subject, "answers, and sees the stored files")]
    if not default_storage.exists(claim.job.parameters["mark"]):
        remedy = "Give every process the same DIAVLO_HOME folder, or the same DIAVLO_S3_BUCKET."
        findings = [Finding(subject, "answers, but does not see the stored files", remedy)]
    findings += inspect(claim.job.parameters["models"])
    with claim.finishing():
        job = Job.objects.get(pk=claim.job.pk)
        job.parameters["findings"][claim.stage.queue] = findings
        job.save(update_fields=["parameters"])


def _silence(job: Job, queue: str) -> Finding:
    subject = f"{queue.capitalize()} worker"
    if failed := job.steps.filter(stage=STAGES[queue].name, status=Step.Status.FAILED).first():
        return Finding(subject, f"failed its check: {failed.reason}", "Read that worker's log.")
    for step in Step.objects.filter(leased_until__gt=Now()).select_related("job")[:100]:
        if any(stage.name == step.stage and stage.queue == queue for stage in step.job.stages):
            return Finding(subject, f"is alive, but too busy to be checked ({step.job.title})")
    return Finding(subject, "does not answer", f"Start one with `diavlo worker --queue {queue}`.")
