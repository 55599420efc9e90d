"""Estimates with their 95% intervals. Each treats the samples as drawn at random from many like them."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

_Z = NormalDist().inv_cdf(0.975)


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    @property
    def interval(self) -> tuple[float, float]:
        return self.low, self.high


def share(count: float, total: int) -> Estimate:
    """Wilson's score interval. For a sum of scores from 0 to 1 it errs on the wide side."""
    value, weight = count / total, _Z**2 / total
    margin = _Z * (max(0.0, value * (1 - value) + weight / 4) / total) ** 0.5
    low, high = ((value + weight / 2 + side * margin) / (1 + weight) for side in (-1, 1))
    return Estimate(value, 0.0 if count == 0 else low, 1.0 if count == total else high)


def mean(values: np.ndarray, *, within: tuple[float, float] = (-np.inf, np.inf)) -> Estimate:
    """Student's interval, cut to what is possible. A single value has none, and its ends are NaN."""
    from scipy.special import stdtrit

    value, count = float(values.mean()), len(values)
    if count < 2:
        return Estimate(value, np.nan, np.nan)
    margin = float(stdtrit(count - 1, 0.975) * values.std(ddof=1) / count**0.5)
    return Estimate(value, max(within[0], value - margin), min(within[1], value + margin))


def mean_score(scores: np.ndarray, measure: str) -> Estimate:
    return share(float(scores.sum()), len(scores)) if measure == "Accuracy" else mean(scores, within=(-1, 1))


def paired_shares(differences: np.ndarray) -> Estimate:
    """Bonett and Price's interval (2012) for the mean of differences from -1 to 1.

    It is Wald's, after adding one pair that differs each way, so a few pairs that all agree do not claim certainty.
    """
    padded = np.append(differences, [-1, 1])
    margin = _Z * padded.std() / len(padded) ** 0.5
    return Estimate(float(differences.mean()), *np.clip(padded.mean() + np.array([-margin, margin]), -1, 1).tolist())
