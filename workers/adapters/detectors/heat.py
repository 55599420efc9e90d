"""From how well a label fits each patch of an image to scored boxes. Boxes here are fractions of the image."""

import numpy as np
from scipy import ndimage

SHARPNESS = 130
"""Turns SigLIP's cosines into log-odds."""
HALO = 0.3
"""Every patch of a picture of coffee looks a little like coffee. So one more rival has this share of the label's
best cosine."""
BLUR = 0.4
ZOOM = 4
LEVEL = 0.2
"""A region is where the heat passes this share of its peak."""
CORE = 2
"""A region scores its mean heat over this many patches at its hottest."""
MINOR = 0.15
"""Pieces with less than this share of the largest piece's heat are taken for noise."""
STRAY = 0.03
"""The share of a region's heat that may fall outside each side of its box."""

Scored = tuple[np.ndarray, float]


def heat_map(own: np.ndarray, rivals: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """Return each patch's probability of showing the label, from its cosine and those of the rivals allowed there."""
    odds = np.exp(SHARPNESS * ndimage.gaussian_filter(np.dstack([own, rivals]), (BLUR, BLUR, 0)))
    return odds[..., 0] / (odds[..., 0] + (odds[..., 1:] * allowed).sum(axis=-1) + max(1, odds[..., 0].max()) ** HALO)


def covered(boxes: np.ndarray, side: int) -> np.ndarray:
    """Tell which patches any of these boxes touches."""
    mask = np.zeros((side, side), bool)
    for x0, y0, x1, y1 in boxes * side:
        mask[int(y0) : int(np.ceil(y1)), int(x0) : int(np.ceil(x1))] = True
    return mask


def regions(heat: np.ndarray, *, joined: bool) -> list[Scored]:
    """Return a box for each hot piece, or one around all of them, as for a lawn that people stand in front of."""
    fine = ndimage.zoom(heat, ZOOM, order=1, grid_mode=True, mode="nearest")
    numbers, count = ndimage.label(fine > LEVEL * fine.max())
    pieces = [fine * (numbers == number) for number in range(1, count + 1)]
    largest = max((piece.sum() for piece in pieces), default=0)
    pieces = [piece for piece in pieces if piece.sum() >= MINOR * largest]
    return [_scored(piece) for piece in ([np.sum(pieces, axis=0)] if joined and pieces else pieces)]


def _scored(piece: np.ndarray) -> Scored:
    (x0, x1), (y0, y1) = _span(piece.sum(axis=0)), _span(piece.sum(axis=1))
    return np.array([x0, y0, x1, y1]), float(np.sort(piece, axis=None)[-CORE * ZOOM**2 :].mean())


def _span(weights: np.ndarray) -> tuple[float, float]:
    first, last = np.searchsorted(weights.cumsum() / weights.sum(), [STRAY, 1 - STRAY])
    # What was trimmed from an even spread is given back.
    margin = STRAY * (last + 1 - first)
    return max(0, (first - margin) / len(weights)), min(1, (last + 1 + margin) / len(weights))
