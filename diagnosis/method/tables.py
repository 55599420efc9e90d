"""What can be read straight from a table of hidden concepts and outcomes."""

import numpy as np


def is_complete(hidden: np.ndarray) -> bool:
    """Whether every subset of the concepts is a row."""
    return len(np.unique(hidden, axis=0)) == 2 ** hidden.shape[1]


def is_balanced(hidden: np.ndarray) -> bool:
    """Whether each concept is hidden in half of the distinct rows, and each two concepts in a quarter."""
    signs = np.where(np.unique(hidden, axis=0), -1, 1)
    return not signs.sum(axis=0).any() and np.array_equal(signs.T @ signs, len(signs) * np.eye(signs.shape[1]))


def distinct_rows(hidden: np.ndarray, outcomes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row once, sorted, with its mean outcomes as a matrix. A repeat is no further evidence."""
    hidden, outcomes = np.asarray(hidden, dtype=bool), np.asarray(outcomes, dtype=float)
    if hidden.ndim != 2 or outcomes.ndim not in (1, 2) or len(hidden) != len(outcomes) or not len(hidden):
        raise ValueError("A table needs rows, each with its hidden concepts and its outcomes.")
    if not np.isfinite(outcomes).all():
        raise ValueError("Every outcome must be a finite number.")
    rows, positions, counts = np.unique(hidden, axis=0, return_inverse=True, return_counts=True)
    columns = outcomes.reshape(len(hidden), -1)
    sums = np.zeros((len(rows), columns.shape[1]))
    np.add.at(sums, positions.ravel(), columns)
    return rows, sums / counts[:, np.newaxis]


def paired_differences(hidden: np.ndarray, outcomes: np.ndarray, concept: int) -> np.ndarray:
    """For each two rows that differ in this concept alone, return the outcomes with it less those without it."""
    rows, values = distinct_rows(hidden, outcomes)
    others = [row.tobytes() for row in np.delete(rows, concept, axis=1)]
    without = {others[place]: place for place in np.flatnonzero(rows[:, concept])}
    visible = [place for place in np.flatnonzero(~rows[:, concept]) if others[place] in without]
    return values[visible] - values[[without[others[place]] for place in visible]]


def interaction(hidden: np.ndarray, outcome: np.ndarray, first: int, second: int) -> float | None:
    """Return how much more one concept's effect is with the other visible than with it hidden.

    It is the mean, over all states of the rest, of y(both) - y(first only) - y(second only) + y(neither): 1 where
    the answer needs both, -1 where either will do. None unless the table is complete and the concepts differ.
    """
    rows, values = distinct_rows(hidden, outcome)
    if first == second or not is_complete(rows):
        return None
    return float(4 * np.mean(np.where(rows[:, first] == rows[:, second], 1, -1) * values[:, 0]))
