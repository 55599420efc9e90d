"""Deciding which concepts the model uses, and confirming that on fresh images."""

from collections.abc import Sequence

import numpy as np

from annotation.graphs.versions import should_knows_of
from diagnosis.method import audit
from diagnosis.runs.expectations import set_expectations
from diagnosis.runs.models import Effect, Result
from diagnosis.runs.scenes import Scene
from diagnosis.runs.stages.occluding import Trial, answered, hiding
from diagnosis.runs.stages.tables import CONFIRMATION, Table
from diagnosis.runs.stages.tools import Bench
from diagnosis.runs.staleness import hold_version, save_experiment


def confirm(bench: Bench) -> None:
    options = bench.run.options

    def trials_of(result: Result) -> list[Trial]:
        table = Table(result, used_effect=options.used_effect)
        rows = audit.rows_to_confirm(table.hidden, _sizes(list(result.effects.all())), table.limits, seed=options.seed)
        trials = hiding(Scene(result.sample.image, result.concepts), rows, purpose=CONFIRMATION)
        result.counterfactuals += [trial.record for trial in trials]
        return trials

    for result in answered(bench, trials_of):
        if effects := list(result.effects.all()):
            table = Table(result, used_effect=options.used_effect)
            result.unreadable_counterfactuals = table.unreadable
            judge_uses(effects, table)
        store_effects(bench, result, effects, ("counterfactuals", "unreadable_counterfactuals"))


def judge_uses(effects: Sequence[Effect], table: Table) -> None:
    uses = audit.find_uses(table.hidden[table.known], table.outcomes[table.known], _sizes(effects), table.limits)
    for effect in effects:
        effect.use = uses[effect.factor]
        effect.used = audit.is_used(uses[effect.factor], mostly_covered=effect.mostly_covered)


def store_effects(bench: Bench, result: Result, effects: Sequence[Effect], fields: Sequence[str]) -> None:
    with bench.claim.finishing(result.pk):
        # The SKs as they are now, since a relabelling may have passed this sample while it had no effects.
        rows = should_knows_of([result.sample_id], version=hold_version(bench.run))[result.sample_id]
        set_expectations(effects, result.concepts, [row.triplet for row in rows], audited=bench.run.options.audit)
        if save_experiment(result, fields):
            Effect.objects.filter(result=result).delete()
            Effect.objects.bulk_create(effects)
        Result.objects.filter(pk=result.pk).update(finished=bench.ends_sample)


def _sizes(effects: Sequence[Effect]) -> np.ndarray:
    """The stored effects, with a row for each factor and the table's columns."""
    by_factor = {
        each.factor: [each.effect, *([] if each.probability_effect is None else [each.probability_effect])]
        + [size for _, size in each.nouns]
        for each in effects
    }
    return np.array([by_factor[number] for number in sorted(by_factor)])
