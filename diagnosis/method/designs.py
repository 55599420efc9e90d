"""Which sets of concepts to hide.

A design is a boolean matrix with a row for each image and a column for each concept, true where the concept is hidden.
Its rows all differ, and the first is the unoccluded image.
"""

from functools import cache
from itertools import combinations
from math import comb

import numpy as np

from diagnosis.method.protocols import is_published

BUDGET = 128
MAX_CONCEPTS = BUDGET // 2
PUBLISHED_SUBSETS_PER_SIZE = 100
CONFIRMATION_PAIRS = 16

_SEARCHES = 20


def choose_design(concepts: int, *, protocol: str, seed: int) -> np.ndarray:
    """Every subset within the budget, and an orthogonal design beyond it; or the published design."""
    if not 1 <= concepts <= MAX_CONCEPTS:
        raise ValueError(f"An experiment takes 1 to {MAX_CONCEPTS} concepts, not {concepts}.")
    if is_published(protocol):
        return published_design(concepts, seed=seed)
    return complete_design(concepts) if 2**concepts <= BUDGET else orthogonal_design(concepts, seed=seed)


def complete_design(concepts: int) -> np.ndarray:
    """Every subset, smallest first."""
    subsets = [subset for size in range(concepts + 1) for subset in combinations(range(concepts), size)]
    return _as_matrix(subsets, concepts)


def orthogonal_design(concepts: int, *, seed: int) -> np.ndarray:
    """Return 64 rows of a Hadamard matrix and their mirror images, with columns chosen for the least aliasing.

    Each concept is hidden in half of the rows, independently of any two others, so no interaction of two concepts
    leaks into an effect. The seed decides which concept gets which column.
    """
    if not BUDGET.bit_length() <= concepts <= MAX_CONCEPTS:
        raise ValueError(f"An orthogonal design takes {BUDGET.bit_length()} to {MAX_CONCEPTS} concepts.")
    columns = np.random.default_rng(seed).permutation(_least_aliased_columns(concepts))
    half = np.bitwise_count(np.arange(MAX_CONCEPTS)[:, np.newaxis] & columns) % 2 == 1
    rows = np.vstack([half, ~half])
    return rows[np.argsort(rows.sum(axis=1), kind="stable")]


def published_design(concepts: int, *, seed: int) -> np.ndarray:
    """Up to 100 random subsets of each size: all of them up to 8 concepts, and 612 at 10."""
    random = np.random.default_rng(seed)
    subsets: list[tuple[int, ...]] = []
    for size in range(concepts + 1):
        drawn: set[tuple[int, ...]] = set()
        if comb(concepts, size) <= PUBLISHED_SUBSETS_PER_SIZE:
            drawn.update(combinations(range(concepts), size))
        while len(drawn) < min(comb(concepts, size), PUBLISHED_SUBSETS_PER_SIZE):
            drawn.add(tuple(sorted(random.choice(concepts, size, replace=False).tolist())))
        subsets += sorted(drawn)
    return _as_matrix(subsets, concepts)


def confirmation_rows(hidden: np.ndarray, concept: int, *, seed: int) -> np.ndarray:
    """Return fresh rows that each differ from a random row of the table in this concept alone.

    They bring the table's pairs for the concept up to 16, so a complete table needs none.
    """
    rows = np.unique(hidden, axis=0)
    partners = rows ^ (np.arange(rows.shape[1]) == concept)
    known = {row.tobytes() for row in rows}
    fresh = partners[[partner.tobytes() not in known for partner in partners]]
    wanted = max(0, CONFIRMATION_PAIRS - (len(rows) - len(fresh)) // 2)
    return np.random.default_rng([seed, concept]).permutation(fresh)[:wanted]


def _as_matrix(subsets: list[tuple[int, ...]], concepts: int) -> np.ndarray:
    hidden = np.zeros((len(subsets), concepts), dtype=bool)
    for row, subset in zip(hidden, subsets, strict=True):
        row[list(subset)] = True
    return hidden


@cache
def _least_aliased_columns(count: int) -> tuple[int, ...]:
    """Choose columns of Sylvester's Hadamard matrix by their numbers, with a seeded local search.

    A concept is aliased with the interaction of three others when their four numbers XOR to zero. Zero and the
    powers of two are always chosen, which makes all rows differ.
    """
    basis = [0, *(2**power for power in range(MAX_CONCEPTS.bit_length() - 1))]
    random = np.random.default_rng(count)
    found = []
    for _ in range(_SEARCHES):
        columns = list(basis)
        for step in range(3 * (count - len(basis))):
            if len(columns) == count:
                del columns[len(basis) + step % (count - len(basis))]
            # The fraction breaks ties at random.
            costs = _aliases_by_column(columns) + random.random(MAX_CONCEPTS)
            costs[columns] = np.inf
            columns.append(int(costs.argmin()))
        found.append(columns)
    return tuple(min(found, key=lambda columns: _aliases_by_column(columns)[columns].sum()))


def _aliases_by_column(columns: list[int]) -> np.ndarray:
    """For every column, the ordered triples of the chosen ones that multiply to it."""
    numbers = np.array(columns)
    pairs = np.bincount((numbers[:, np.newaxis] ^ numbers).ravel(), minlength=MAX_CONCEPTS)
    return pairs[np.arange(MAX_CONCEPTS)[:, np.newaxis] ^ numbers].sum(axis=1)
