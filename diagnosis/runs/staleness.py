"""What becomes of an experiment when the SKs change."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet

from annotation.graphs.models import ShouldKnow
from annotation.graphs.triplets import Triplet
from annotation.graphs.versions import should_knows_of
from annotation.jobs.batching import batched, in_turns
from annotation.jobs.control import repeat_steps
from diagnosis.inference.locating import should_know_boxes
from diagnosis.runs.expectations import set_expectations
from diagnosis.runs.models import Effect, Result, Run
from diagnosis.runs.plan import experiment_stages

WITHDRAWN = "The experiment rested on SHOULD-KNOWs that have been withdrawn."
REVIEWED_FIELDS = ("run", "sample", "should_know_ids", "located_against")
"""What `review_experiments` reads."""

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


def hold_version(run: Run) -> int:
    """Return the run's version of the SKs, which stays until the transaction ends."""
    return Run.objects.select_for_update(no_key=True).values_list("should_know_version", flat=True).get(pk=run.pk)


def discard_withdrawn(results: QuerySet[Result], sample_ids: Collection[int]) -> None:
    """Discard those of these samples' experiments that were offered an SK which no longer exists."""
    for batch in batched(sample_ids):
        existing = set(ShouldKnow.objects.filter(sample_id__in=batch).order_by().values_list("pk", flat=True))
        located = results.filter(sample_id__in=batch, experiment_round__gt=0).values_list("pk", "located_against")
        for ids in batched([pk for pk, used in located if not existing.issuperset(used)]):
            discard_experiments(Result.objects.filter(pk__in=ids), effects_stale=True, effects_reason=WITHDRAWN)


def review_experiments(run: Run, results: Sequence[Result]) -> None:
    """Of these results, before they are relabelled, bring up to date those whose SKs have changed.

    Verdicts follow the SKs as they are. An experiment whose boxes would now differ is marked stale.
    """
    if run.options.labels_only:
        return
    rows = ShouldKnow.objects.at(run.should_know_version).filter(sample__in=[each.sample_id for each in results])
    ids = defaultdict(list)
    for pk, sample_id in rows.values_list("pk", "sample"):
        ids[sample_id].append(pk)
    changed = [
        each.pk
        for each in results
        if each.should_know_ids != ids[each.sample_id] or each.located_against not in ([], ids[each.sample_id])
    ]
    for batch in in_turns(changed, 50):
        _review(run, batch)


def refresh_stale_effects(run: Run) -> int:
    """Queue the stale experiments again, and return how many. Only images that differ go to the model."""
    run.refresh_from_db()
    # A worker may not have come to these yet.
    for results in batched(run.results.filter(label_outdated=True).only(*REVIEWED_FIELDS)):
        review_experiments(run, results)
    stale = list(run.results.filter(effects_stale=True).values_list("pk", flat=True))
    for batch in in_turns(stale, 30):
        with transaction.atomic():
            repeat_steps(run.queued_job, stages=experiment_stages(run.options), items=batch)
            hold_version(run)
            Result.objects.filter(pk__in=batch).update(finished=False, effects_stale=not run.options.recorded)
    return len(stale)


@transaction.atomic
def _review(run: Run, result_ids: Sequence[int]) -> None:
    version = hold_version(run)
    fields = ("sample", "concepts", "located_against", "experiment_round", "effects_reason")
    results = list(Result.objects.filter(pk__in=result_ids).only(*fields))
    sample_ids = [each.sample_id for each in results]
    current = should_knows_of(sample_ids, version=version)
    _follow_with_verdicts(run, results, current)
    # A recording's boxes cannot follow the SKs.
    if run.options.recorded:
        return
    ever = {row.pk: row.triplet for row in ShouldKnow.objects.filter(sample__in=sample_ids)}
    by_staleness = defaultdict(list)
    for result in results:
        if result.experiment_round and result.effects_reason != WITHDRAWN:
            then, now = [ever[pk] for pk in result.located_against], [row.triplet for row in current[result.sample_id]]
            by_staleness[_regions(then) != _regions(now)].append(result.pk)
    for stale, ids in by_staleness.items():
        Result.objects.filter(pk__in=ids).update(effects_stale=stale)


def _follow_with_verdicts(run: Run, results: Sequence[Result], should_know: Mapping[int, list[ShouldKnow]]) -> None:
    effects, alike = defaultdict(list), defaultdict(list)
    for effect in Effect.objects.filter(result__in=results):
        effects[effect.result_id].append(effect)
    for result in results:
        triplets = [row.triplet for row in should_know[result.sample_id]]
        set_expectations(effects[result.pk], result.concepts, triplets, audited=run.options.audit)
        for effect in effects[result.pk]:
            alike[effect.expected, effect.verdict].append(effect.pk)
    for (expected, verdict), ids in alike.items():
        for batch in batched(ids):
            Effect.objects.filter(pk__in=batch).update(expected=expected, verdict=verdict)


def _regions(triplets: Sequence[Triplet]) -> dict[str, set[Any]]:
    return {concept: set(each) for concept, each in should_know_boxes(triplets).items()}
