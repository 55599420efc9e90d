"""What becomes of an experiment when the SKs whose boxes it used change."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet

from annotation.graphs.batching import batched
from annotation.graphs.models import ShouldKnow
from annotation.graphs.triplets import Triplet, stored_triplet
from annotation.jobs.control import repeat_steps
from diagnosis.inference.locating import should_know_boxes
from diagnosis.runs.models import Effect, Result, Run
from diagnosis.runs.plan import experiment_stages

WITHDRAWN = "The experiment rested on SHOULD-KNOWs that have been withdrawn."

_EXPERIMENT_FIELDS = (
    *("located_against", "concepts", "counterfactuals", "checks", "blind", "fragile"),
    *("estimator", "unreadable_counterfactuals", "interactions"),
)


def discard_experiments(results: QuerySet[Result], **instead: Any) -> None:
    empty = {name: Result._meta.get_field(name).get_default() for name in _EXPERIMENT_FIELDS}  # type: ignore[union-attr]
    results.update(**{**empty, **instead}, experiment_round=F("experiment_round") + 1)
    Effect.objects.filter(result__in=results).delete()


def save_experiment(result: Result, fields: Sequence[str]) -> bool:
    """Write these fields, unless the experiment has been discarded since the result was read."""
    same_experiment = Result.objects.filter(pk=result.pk, experiment_round=result.experiment_round)
    return bool(same_experiment.update(**{name: getattr(result, name) for name in fields}))


def review_experiments(run: Run, sample_ids: Collection[int]) -> None:
    """Mark the experiments whose SK boxes have changed, and discard those that hold something withdrawn."""
    for batch in batched(sample_ids):
        if run.options.recorded:
            # Its boxes cannot follow the SKs; only its verdicts can.
            run.results.filter(sample_id__in=batch).exclude(estimator="").update(effects_stale=True)
        if run.options.foreign:
            continue
        located = run.results.filter(sample_id__in=batch, experiment_round__gt=0).exclude(effects_reason=WITHDRAWN)
        ever, current = {}, defaultdict[int, list[Triplet]](list)
        rows = ShouldKnow.objects.filter(sample_id__in=batch).values_list(
            "pk", "sample", "removed_in", *Triplet._fields
        )
        for pk, sample_id, removed_in, *columns in rows:
            ever[pk] = stored_triplet(*columns)
            current[sample_id] += [ever[pk]] if removed_in is None else []
        withdrawn, by_staleness = [], defaultdict(list)
        for pk, sample_id, used in located.values_list("pk", "sample_id", "located_against"):
            if not ever.keys() >= set(used):
                withdrawn.append(pk)
            elif not run.options.recorded:
                by_staleness[_regions([ever[each] for each in used]) != _regions(current[sample_id])].append(pk)
        discard_experiments(Result.objects.filter(pk__in=withdrawn), effects_stale=True, effects_reason=WITHDRAWN)
        for stale, ids in by_staleness.items():
            Result.objects.filter(pk__in=ids).update(effects_stale=stale)


@transaction.atomic
def refresh_stale_effects(run: Run) -> int:
    """Queue the stale experiments again, and return how many. Only images that differ go to the model."""
    stale = list(run.results.filter(effects_stale=True).values_list("pk", flat=True))
    if not stale:
        return 0
    repeat_steps(run.queued_job, stages=experiment_stages(run.options), items=stale)
    run.results.filter(effects_stale=True).update(finished=False, effects_stale=not run.options.recorded)
    return len(stale)


def _regions(triplets: Sequence[Triplet]) -> dict[str, set[Any]]:
    return {concept: set(each) for concept, each in should_know_boxes(triplets).items()}
