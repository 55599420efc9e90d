"""How long the queued runs will take."""

from collections import defaultdict
from datetime import timedelta

from django.db.models import Avg, Count, Q

from annotation.jobs.models import Job, Step
from diagnosis.runs.statuses import visible_runs

RUNS_TO_LEARN_FROM = 10


def time_remaining() -> dict[int, timedelta | None]:
    """Return, for each active run, the time until one worker ends it, with the runs before it counted in.

    A stage's pace is the run's own, or else that of a recent run, of the same model if there is one. None means that
    no run has shown some stage's pace yet.
    """
    active = list(visible_runs().filter(job__status__in=Job.ACTIVE).order_by("job__priority", "job"))
    if not active:
        return {}
    recent = list(visible_runs().exclude(job__status__in=Job.ACTIVE)[:RUNS_TO_LEARN_FROM])
    rows = Step.objects.filter(job__in=[run.job_id for run in active + recent]).values_list("job", "stage")
    done = Q(status=Step.Status.DONE)
    waiting = ~done & ~Q(status=Step.Status.FAILED)
    paces: dict[int | None, dict[str, float]] = defaultdict(dict)
    left: dict[int | None, dict[str, int]] = defaultdict(dict)
    for job, stage, pace, count in rows.annotate(pace=Avg("seconds", filter=done), left=Count("id", filter=waiting)):
        paces[job].update({} if pace is None else {stage: pace})
        left[job].update({stage: count} if count else {})
    remaining: dict[int, timedelta | None] = {}
    seconds: float | None = 0.0
    for run in active:
        teachers = sorted(active + recent, key=lambda other: (other == run, other.model == run.model, other.pk))
        known = {stage: pace for other in teachers for stage, pace in paces[other.job_id].items()}
        if seconds is not None and known.keys() >= left[run.job_id].keys():
            seconds += sum(known[stage] * count for stage, count in left[run.job_id].items())
        else:
            seconds = None
        remaining[run.pk] = None if seconds is None else timedelta(seconds=round(seconds))
    return remaining
