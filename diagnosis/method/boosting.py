"""Cross-fitted gradient-boosted trees on yes-or-no features.

The published estimator fits 400 ensembles for each concept, on tables so small that scikit-learn spends its time on
checking arguments. These are the same trees, compiled: squared error, and ties between splits broken at random.
"""

import numpy as np
from numba import njit

TREES, DEPTH, RATE = 100, 3, 0.1


def held_out_residuals(features: np.ndarray, targets: np.ndarray, folds: np.ndarray, *, seed: int) -> np.ndarray:
    """Return, by split, row and target, the target less its prediction by trees fitted to the other fold."""
    residuals = np.empty((len(folds), *targets.shape))
    for split, second in enumerate(folds):
        for train in (second, ~second):
            ordered = np.ascontiguousarray(np.vstack([features[train], features[~train]]), dtype=float)
            for column, target in enumerate(targets.T):
                # The same seed for every target, so that no outcome's effect depends on which others are estimated.
                predicted = _boost(ordered, target[train].astype(float), (seed + split) % 2**32)
                residuals[split, ~train, column] = target[~train] - predicted
    return residuals


@njit(nogil=True)
def _boost(features: np.ndarray, target: np.ndarray, seed: int) -> np.ndarray:
    """Fit to the first rows, one for each target, and predict the rest."""
    np.random.seed(seed)
    trained = len(target)
    predicted = np.full(len(features), target.mean())
    for _ in range(TREES):
        errors = target - predicted[:trained]
        leaves = _grow_tree(features, errors)
        sums, sizes = np.zeros(2**DEPTH), np.zeros(2**DEPTH)
        for row in range(trained):
            sums[leaves[row]] += errors[row]
            sizes[leaves[row]] += 1
        for row in range(len(features)):
            predicted[row] += RATE * sums[leaves[row]] / sizes[leaves[row]]
    return predicted[trained:]


@njit(nogil=True)
def _grow_tree(features: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Return each row's leaf. Node n has the children 2n and 2n + 1; one that cannot split keeps to the first."""
    rows, width = features.shape
    nodes = np.zeros(rows, dtype=np.int64)
    # By node, the errors and the rows in which each feature is on; the last column covers the whole node.
    sums, sizes = np.empty((2 ** (DEPTH - 1), width + 1)), np.empty((2 ** (DEPTH - 1), width + 1))
    splits = np.empty(2 ** (DEPTH - 1), dtype=np.int64)
    for level in range(DEPTH):
        sums[:], sizes[:] = 0, 0
        for row in range(len(errors)):
            node, error = nodes[row], errors[row]
            for feature in range(width):
                sums[node, feature] += error * features[row, feature]
                sizes[node, feature] += features[row, feature]
            sums[node, width] += error
            sizes[node, width] += 1
        for node in range(2**level):
            splits[node] = _best_split(sums[node], sizes[node])
        for row in range(rows):
            split = splits[nodes[row]]
            nodes[row] = 2 * nodes[row] + (int(features[row, split]) if split >= 0 else 0)
    return nodes


@njit(nogil=True)
def _best_split(sums: np.ndarray, sizes: np.ndarray) -> int:
    """Return the feature that lowers the squared error most, or -1 if none divides the node."""
    best, best_gain, ties = -1, -1.0, 0
    for feature in range(len(sums) - 1):
        on, off = sizes[feature], sizes[-1] - sizes[feature]
        if on == 0 or off == 0:
            continue
        gain = sums[feature] ** 2 / on + (sums[-1] - sums[feature]) ** 2 / off
        if gain > best_gain * (1 + 1e-12):
            best, best_gain, ties = feature, gain, 1
        elif gain >= best_gain * (1 - 1e-12):
            ties += 1
            if np.random.random() * ties < 1:
                best = feature
    return best
