"""Simulated models whose true effects are known, measured as a run would measure them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from diagnosis.method.audit import USED_EFFECT, Use, closed_limits, find_uses, rows_to_confirm
from diagnosis.method.designs import choose_design
from diagnosis.method.estimating import estimate_effects

_MOST_STATES = 2**16


@dataclass(frozen=True)
class SimulatedModel:
    """Keeps its answer while the evidence is above a bar. Concepts count alone, in pairs and in threes."""

    active: np.ndarray
    terms: list[np.ndarray]
    weights: np.ndarray
    bar: float = 0

    def evidence(self, visible: np.ndarray) -> np.ndarray:
        return np.column_stack([visible[:, term].all(axis=1) for term in self.terms]) @ self.weights

    def __call__(self, visible: np.ndarray) -> np.ndarray:
        return (self.evidence(visible) > self.bar).astype(float)


class Findings(NamedTuple):
    mean_error: float
    coverage: float
    inert_looked_used: float
    """The share of models in which some inert concept's estimate reached the threshold."""
    inert_called_used: int
    strong_found: float
    """The share called used of the concepts whose true effect is at least twice the threshold."""


def draw_model(concepts: int, active: int, random: np.random.Generator) -> tuple[SimulatedModel, np.ndarray]:
    """Return a model and its true effects: over all states of up to 16 active concepts, else over 65,536 of them."""
    chosen = random.choice(concepts, active, replace=False)
    together = [random.choice(chosen, size, replace=False) for size in [2] * active + [3] * (active // 2)]
    terms = [*chosen[:, np.newaxis], *together]
    weights = random.normal(0.5, 1, len(terms))
    states = np.zeros((min(2**active, _MOST_STATES), concepts), dtype=bool, order="F")
    numbers = random.choice(2**active, len(states), replace=False)
    states[:, chosen] = numbers[:, np.newaxis] >> np.arange(active) & 1
    levels = np.unique(SimulatedModel(chosen, terms, weights).evidence(states).round(9))
    # Halfway between two levels, so that rounding never decides an answer.
    step = int(random.uniform(0.2, 0.8) * (len(levels) - 1))
    model = SimulatedModel(chosen, terms, weights, bar=levels[step : step + 2].mean())
    answers, truth = model(states), np.zeros(concepts)
    for concept in chosen:
        flipped = model(states ^ (np.arange(concepts) == concept))
        truth[concept] = np.mean((answers - flipped) * np.where(states[:, concept], 1, -1))
    return model, truth


def simulate(*, concepts: int, active: int, models: int, seed: int) -> Findings:
    """Run the default design, estimator and audit on random models, in which `active` concepts matter."""
    random, limits = np.random.default_rng([seed, concepts, active]), closed_limits(1)
    errors, covered, looked_used, called_used, found = [], [], [], 0, []
    for number in range(models):
        model, truth = draw_model(concepts, active, random)
        hidden = choose_design(concepts, protocol="default", seed=number)
        effects = estimate_effects(hidden, model(~hidden), protocol="default", seed=number)
        table = np.vstack([hidden, rows_to_confirm(hidden, effects.effect, limits, seed=number)])
        used = np.isin(find_uses(table, model(~table), effects.effect, limits), [Use.SUPPORTS, Use.OPPOSES])
        inert = ~np.isin(np.arange(concepts), model.active)
        errors.append(np.abs(effects.effect - truth))
        covered.append((effects.low - 1e-9 <= truth) & (truth <= effects.high + 1e-9))
        looked_used.append((np.abs(effects.effect[inert]) >= USED_EFFECT).any())
        called_used += int(used[inert].sum())
        found += used[np.abs(truth) >= 2 * USED_EFFECT].tolist()
    return Findings(
        float(np.mean(errors)), float(np.mean(covered)), float(np.mean(looked_used)), called_used, float(np.mean(found))
    )
