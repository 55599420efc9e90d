"""Nearest-neighbour estimates of mutual information in nats, for every k up to 10 at once.

Permuting the scores leaves the order of the similarities unchanged. So the rows are sorted once, and neighbours are
found by walking outward from each row instead of building a tree for each permutation and each k.
"""

import numpy as np
from numba import njit

MOST_NEIGHBOURS = 10


@njit(nogil=True)
def information_with_classes(values: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Ross's estimate (2014), for sorted distinct values and the class number of each.

    I = psi(n) + mean(psi(k) - psi(size of the row's class) - psi(m)), where m counts the rows out to the row's k-th
    neighbour in its class. A small class lowers k, and a row alone in its class is left out.
    """
    shared = np.bincount(classes)[classes] > 1
    values, classes = values[shared], classes[shared]
    count, totals = len(values), np.zeros(MOST_NEIGHBOURS)
    if not count:
        return totals
    psi, sizes = _digammas(count), np.bincount(classes)
    for row in range(count):
        size, left, right, found = sizes[classes[row]], row - 1, row + 1, 0
        for k in range(1, MOST_NEIGHBOURS + 1):
            while found < min(k, size - 1):
                if right == count or (left >= 0 and values[row] - values[left] < values[right] - values[row]):
                    found += classes[left] == classes[row]
                    left -= 1
                else:
                    found += classes[right] == classes[row]
                    right += 1
            totals[k - 1] += psi[found] - psi[size] - psi[right - left - 2]
    return psi[count] + totals / count


@njit(nogil=True)
def information_of_ranks(ranks: np.ndarray) -> np.ndarray:
    """Kraskov, Stögbauer and Grassberger's first estimate (2004), for the points (i, ranks[i]), of which over 10.

    I = psi(n) + psi(k) - mean(psi(a) + psi(b)), where a and b count, along each axis, the rows nearer than the row's
    k-th neighbour in the maximum norm, the row itself included.
    """
    count, totals = len(ranks), np.zeros(MOST_NEIGHBOURS)
    psi = _digammas(count)
    # Margins of points that are never near spare the walk its checks of the edges.
    y_at, x_at = np.full(3 * count, 3 * count), np.full(3 * count, 3 * count)
    for x in range(count):
        y_at[count + x], x_at[count + ranks[x]] = ranks[x], x
    for x in range(count):
        y, found, radius = ranks[x], 0, 0
        while found < MOST_NEIGHBOURS:
            radius += 1
            on_ring = (
                int(abs(y_at[count + x - radius] - y) <= radius)
                + int(abs(y_at[count + x + radius] - y) <= radius)
                + int(abs(x_at[count + y - radius] - x) < radius)
                + int(abs(x_at[count + y + radius] - x) < radius)
            )
            if on_ring:
                across = min(x + radius, count) - max(x - radius, -1) - 1
                along = min(y + radius, count) - max(y - radius, -1) - 1
                for k in range(found, min(found + on_ring, MOST_NEIGHBOURS)):
                    totals[k] += psi[across] + psi[along]
                found += on_ring
    return psi[count] + psi[1 : MOST_NEIGHBOURS + 1] - totals / count


@njit(nogil=True)
def _digammas(last: int) -> np.ndarray:
    """psi(0), which is never read, to psi(last)."""
    psi = np.full(last + 1, -np.euler_gamma)
    for number in range(1, last):
        psi[number + 1] = psi[number] + 1 / number
    return psi
