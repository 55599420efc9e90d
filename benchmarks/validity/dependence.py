"""How often the dependence statistics cry wolf, and how often they find what was planted."""

from collections.abc import Callable
from time import process_time

import numpy as np

from diagnosis.method.dependence import mutual_information, spearman

TRIALS, SAMPLES, PLANTED_CORRELATION = 200, 120, 0.6

SCORES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "right or wrong": lambda skill: (skill > -0.4).astype(float),
    "VQA accuracy": lambda skill: np.array([0, 0.3, 0.6, 0.9, 1])[np.digitize(skill, [-0.6, -0.3, -0.1, 0.1])],
    "continuous": lambda skill: 0.85 + 0.03 * skill,
}


def dependence() -> bool:
    met = True
    print(f"Significant at 5% in {TRIALS} trials of {SAMPLES} samples (mutual information, Spearman)")
    for name, score in SCORES.items():
        by_chance, planted = (_significant(score, correlation) for correlation in (0, PLANTED_CORRELATION))
        large = _draw(score, PLANTED_CORRELATION, 10_000, seed=0)
        start = process_time()
        mutual_information(*large, seed=0)
        print(
            f"{name}: independent {by_chance[0]:.1%}, {by_chance[1]:.1%}; planted {planted[0]:.1%}, {planted[1]:.1%}; "
            f"{process_time() - start:.1f} CPU seconds at 10,000 samples"
        )
        met = met and max(by_chance) <= 0.08 and min(planted) >= 0.8
    return met


def _significant(score: Callable[[np.ndarray], np.ndarray], correlation: float) -> list[float]:
    p_values = [
        [
            statistic(*_draw(score, correlation, SAMPLES, seed=trial), seed=TRIALS + trial).p_value
            for trial in range(TRIALS)
        ]
        for statistic in (mutual_information, spearman)
    ]
    return (np.array(p_values) <= 0.05).mean(axis=1).tolist()


def _draw(
    score: Callable[[np.ndarray], np.ndarray], correlation: float, count: int, *, seed: int
) -> tuple[list[float], list[float]]:
    """Similarities pile up at 1, as real ones do."""
    shared, own = np.random.default_rng(seed).normal(size=(2, count))
    skill = correlation * shared + np.sqrt(1 - correlation**2) * own
    return np.clip(0.6 + 0.25 * shared, 0, 1).tolist(), score(skill).tolist()
