"""From answers to effects and checks."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from diagnosis.method.estimating import Unidentifiable, estimate_effects
from diagnosis.method.regions import is_mostly_covered
from diagnosis.method.tables import interaction
from diagnosis.runs.models import UNREADABLE, Effect, Result, Run
from diagnosis.runs.stages.judging import judge_uses, store_effects
from diagnosis.runs.stages.tables import NO_NOUN, STANDS, Table, has_outcome, outcomes_of
from diagnosis.runs.stages.tools import Bench

NO_COUNTERFACTUALS = "No counterfactuals were recorded."


def estimate(bench: Bench) -> None:
    for result in bench.results():
        bench.claim.check()
        effects: list[Effect] = []
        result.effects_reason = result.effects_reason or _obstacle(result)
        if not result.effects_reason:
            _read_checks(result)
            try:
                effects = _effects(bench.run, result)
            except Unidentifiable as error:
                result.effects_reason = str(error)
        fields = ("effects_reason", "blind", "fragile", "estimator", "interactions", "unreadable_counterfactuals")
        store_effects(bench, result, effects, fields)


def _obstacle(result: Result) -> str:
    if result.parsed_answer is None:
        return UNREADABLE
    if not any(row["hidden"] for row in result.counterfactuals):
        return NO_COUNTERFACTUALS
    return "" if has_outcome(result) else NO_NOUN


def _read_checks(result: Result) -> None:
    stands = {
        name: bool(outcomes_of(result, [check["answer"]]).kept[0] >= STANDS)
        for name, check in result.checks.items()
        if check
    }
    result.blind = stands.get("blind")
    result.fragile = not stands["placebo"] if "placebo" in stands else None


def _effects(run: Run, result: Result) -> list[Effect]:
    table = Table(result, used_effect=run.options.used_effect)
    hidden, outcomes = table.hidden[table.in_design], table.outcomes[table.in_design]
    found = estimate_effects(hidden, outcomes, protocol=run.options.protocol, seed=run.options.seed)
    result.estimator, result.unreadable_counterfactuals = found.estimator, table.unreadable
    result.interactions = _interactions(result, table.factors, hidden, outcomes[:, 0])
    stated = {name for statement in result.statements for name in (statement.subject, statement.object)}
    shares = {each["concept"]: each.get("own_share") for each in result.concepts}
    effects = [
        Effect(
            result=result,
            concept=name,
            factor=number,
            effect=found.effect[number, 0],
            low=found.low[number, 0],
            high=found.high[number, 0],
            probability_effect=found.effect[number, 1] if table.has_probabilities else None,
            nouns=list(zip(table.nouns, found.effect[number, 1:].tolist(), strict=False)),
            mostly_covered=(share := shares.get(name)) is not None and is_mostly_covered(share),
            stated=not stated.isdisjoint(names),
        )
        for number, names in enumerate(table.factors)
        for name in names
    ]
    judge_uses(effects, table)
    return effects


def _interactions(
    result: Result, factors: Sequence[Sequence[str]], hidden: np.ndarray, outcome: np.ndarray
) -> list[dict[str, Any]]:
    place = {name: number for number, names in enumerate(factors) for name in names}
    sizes = {
        number: interaction(hidden, outcome, place[statement.subject], place[statement.object])
        for number, statement in enumerate(result.statements)
        if statement.subject in place and statement.object in place
    }
    return [{"really_know": number, "interaction": size} for number, size in sizes.items() if size is not None]
