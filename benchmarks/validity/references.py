"""Slow, direct calculations to set the method's own against."""

import numpy as np
from econml.dml import LinearDML
from sklearn.base import clone
from sklearn.ensemble import GradientBoostingRegressor


def brute_force_effects(hidden: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """On a complete table, look up each image's twin with one more concept hidden, and average the differences."""
    outcome_of = {frozenset(row.nonzero()[0].tolist()): value for row, value in zip(hidden, outcomes, strict=True)}
    return np.array(
        [
            np.mean([outcome_of[rest] - outcome_of[rest | {concept}] for rest in outcome_of if concept not in rest], 0)
            for concept in range(hidden.shape[1])
        ]
    )


def econml_boosted_fit(
    visible: np.ndarray, outcome: np.ndarray, folds: np.ndarray, *, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Call LinearDML for each concept and split. Return the median effects and standard errors."""
    fits = np.empty((len(folds), visible.shape[1], 2))
    for split, concept in np.ndindex(fits.shape[:2]):
        first, second = np.flatnonzero(~folds[split]), np.flatnonzero(folds[split])
        trees = _trees(seed + split)
        model = LinearDML(model_y=trees, model_t=clone(trees), cv=[(first, second), (second, first)])
        model.fit(outcome, visible[:, concept].astype(float), W=np.delete(visible, concept, axis=1).astype(float))
        fits[split, concept] = model.intercept_, model.intercept__inference().stderr
    effects, errors = np.median(fits, axis=0).T
    return effects, errors


def sklearn_residuals(features: np.ndarray, targets: np.ndarray, folds: np.ndarray, *, seed: int) -> np.ndarray:
    """`held_out_residuals` with scikit-learn's trees."""
    residuals = np.empty((len(folds), *targets.shape))
    for split, column in np.ndindex(len(folds), targets.shape[1]):
        for train in (folds[split], ~folds[split]):
            trees = _trees(seed + split).fit(features[train], targets[train, column])
            residuals[split, ~train, column] = targets[~train, column] - trees.predict(features[~train])
    return residuals


def _trees(seed: int) -> GradientBoostingRegressor:
    return GradientBoostingRegressor(n_estimators=100, max_depth=3, learning_rate=0.1, random_state=seed)
