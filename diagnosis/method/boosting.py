"""Cross-fitted gradient-boosted trees on yes-or-no features."""

import numpy as np
from sklearn.ensemble import GradientBoostingRegressor

TREES, DEPTH, RATE = 100, 3, 0.1


def held_out_residuals(features: np.ndarray, targets: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Return, by split, row and target, the target less its prediction by trees fitted to the other fold."""
    features = features if features.shape[1] else np.ones((len(features), 1))
    residuals = np.empty((len(folds), *targets.shape))
    for split, second in enumerate(folds):
        for train in (second, ~second):
            for column, target in enumerate(targets.T):
                trees = GradientBoostingRegressor(
                    n_estimators=TREES, max_depth=DEPTH, learning_rate=RATE, random_state=0
                )
                residuals[split, ~train, column] = target[~train] - trees.fit(features[train], target[train]).predict(
                    features[~train]
                )
    return residuals
