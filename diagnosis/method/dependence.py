"""Whether a sample's similarity says anything about its score. Pass one row for each sample, and never repeat one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import rankdata

from diagnosis.method.information import information_of_ranks, information_with_classes

LEAST_SAMPLES = 30
PERMUTATIONS = 1000
SUBSAMPLES = 200
FEWEST_NEIGHBOURS = 5
MOST_CLASSES = 11

Statistic = Callable[[np.ndarray, np.ndarray], float]


@dataclass(frozen=True)
class Dependence:
    """A statistic with its 95% interval, or the reason why there is none."""

    samples: int
    value: float | None = None
    p_value: float | None = None
    low: float | None = None
    high: float | None = None
    reason: str | None = None


def spearman(similarities: Sequence[float], scores: Sequence[float], *, seed: int) -> Dependence:
    """Return the correlation of the ranks, with ties at their mean rank, and a two-sided permutation p-value."""
    x, y = _checked(similarities, scores)
    if reason := _obstacle(x, y):
        return Dependence(len(x), reason=reason)
    random = np.random.default_rng(seed)
    x, y = _standard_ranks(x), _standard_ranks(y)
    value = float(np.clip(x @ y, -1, 1))
    by_chance = np.array([x @ random.permutation(y) for _ in range(PERMUTATIONS)])
    below, above = _margins(lambda x, y: _standard_ranks(x) @ _standard_ranks(y), x, y, random)
    return Dependence(
        len(x), value, _p_value(abs(value), abs(by_chance)), max(-1.0, value + below), min(1.0, value + above)
    )


def mutual_information(similarities: Sequence[float], scores: Sequence[float], *, seed: int) -> Dependence:
    """Return mutual information in nats, with a one-sided permutation p-value.

    The value is the median of the nearest-neighbour estimates for k = 5 to 10, less its mean under permutation, and at
    least 0. Scores with up to 11 different values are classes. Others are compared by rank, which leaves mutual
    information unchanged. Ties are broken at random, once.
    """
    x, y = _checked(similarities, scores)
    if reason := _obstacle(x, y):
        return Dependence(len(x), reason=reason)
    random = np.random.default_rng(seed)
    x = x / x.std() + 1e-10 * random.standard_normal(len(x))
    order = np.argsort(x)
    levels, classes = np.unique(y[order], return_inverse=True)
    x = x[order]
    statistic: Statistic
    if len(levels) <= MOST_CLASSES:
        y, statistic = classes, _by_class
    else:
        y, statistic = np.lexsort([random.random(len(y)), classes]).argsort(), _by_rank
    observed = statistic(x, y)
    by_chance = np.array([statistic(x, random.permutation(y)) for _ in range(PERMUTATIONS)])
    value = observed - float(by_chance.mean())
    below, above = _margins(statistic, x, y, random)
    value, low, high = (max(0.0, value + margin) for margin in (0, below, above))
    return Dependence(len(x), value, _p_value(observed, by_chance), low, high)


def _checked(similarities: Sequence[float], scores: Sequence[float]) -> tuple[np.ndarray, np.ndarray]:
    """Sorted, so that the order of the samples plays no part, and rounded, so that 0.3 is 0.1 + 0.2."""
    x, y = np.round(np.asarray(similarities, dtype=float), 9), np.round(np.asarray(scores, dtype=float), 9)
    if x.ndim != 1 or x.shape != y.shape or not np.isfinite([x, y]).all():
        raise ValueError("Every sample needs one similarity and one score, both finite.")
    order = np.lexsort([y, x])
    return x[order], y[order]


def _obstacle(x: np.ndarray, y: np.ndarray) -> str | None:
    if len(x) < LEAST_SAMPLES:
        return f"It takes {LEAST_SAMPLES} samples with a label and a score, and this run has {len(x)}."
    if not np.ptp(y):
        return "Every sample has the same score."
    return None if np.ptp(x) else "Every sample has the same similarity."


def _standard_ranks(values: np.ndarray) -> np.ndarray:
    centred = rankdata(values) - (len(values) + 1) / 2
    return centred / (np.linalg.norm(centred) or 1)


def _by_class(x: np.ndarray, classes: np.ndarray) -> float:
    return float(np.median(information_with_classes(x, classes)[FEWEST_NEIGHBOURS - 1 :]))


def _by_rank(_: np.ndarray, y: np.ndarray) -> float:
    """The rows are in order of similarity. A subsample's ranks have gaps, which are closed here."""
    ranks = (np.bincount(y).cumsum() - 1)[y]
    return float(np.median(information_of_ranks(ranks)[FEWEST_NEIGHBOURS - 1 :]))


def _p_value(observed: float, by_chance: np.ndarray) -> float:
    return (1 + int(np.count_nonzero(by_chance >= observed - 1e-12))) / (1 + len(by_chance))


def _margins(statistic: Statistic, x: np.ndarray, y: np.ndarray, random: np.random.Generator) -> tuple[float, float]:
    """How far the interval reaches each way. Halves drawn without replacement vary as much as whole samples would."""
    halves = (np.sort(random.choice(len(x), len(x) // 2, replace=False)) for _ in range(SUBSAMPLES))
    values = np.array([statistic(x[half], y[half]) for half in halves])
    below, above = np.quantile(values - np.median(values), [0.025, 0.975]).tolist()
    return below, above
