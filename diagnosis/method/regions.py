"""Which pixels belong to which concept, and hiding them."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from annotation.graphs.triplets import Box, as_box, box_area

SAME_REGION_IOU = 0.9
LEAST_OWN_SHARE = 0.25
NOBODY = -1

_PLACEBO_SCALES = (1.0, 0.7, 0.5)
_PLACEBO_ASPECTS = (1.0, 2.0, 0.5, 4.0, 0.25, 8.0, 0.125)
_PLACEBO_GRID = 256


class Factor(NamedTuple):
    """What is hidden as one: the concepts that share a region."""

    names: tuple[str, ...]
    boxes: tuple[Box, ...]


def region_iou(first: Sequence[Box], second: Sequence[Box]) -> float:
    """Return the intersection over union of two regions, each the union of its boxes."""
    corners = np.array([*first, *second], dtype=float).reshape(-1, 4)
    xs, ys = np.unique(corners[:, ::2]), np.unique(corners[:, 1::2])
    cells = np.outer(np.diff(ys), np.diff(xs))
    covered = np.zeros((2, *cells.shape), dtype=bool)
    columns, rows = np.searchsorted(xs, corners[:, ::2]), np.searchsorted(ys, corners[:, 1::2])
    for number, ((left, right), (top, bottom)) in enumerate(zip(columns, rows, strict=True)):
        covered[int(number >= len(first)), top:bottom, left:right] = True
    union = cells[covered.any(axis=0)].sum()
    return float(cells[covered.all(axis=0)].sum() / union) if union else 0.0


def merge_concepts(concepts: Mapping[str, Sequence[Box]]) -> list[Factor]:
    """Join concepts whose regions have an IoU of 0.9 or more, directly or through another, keeping their order.

    Concepts without boxes are left out.
    """
    groups: list[list[str]] = []
    names = [name for name, boxes in concepts.items() if len(boxes)]
    for name in names:
        near = [
            group
            for group in groups
            if any(region_iou(concepts[name], concepts[other]) >= SAME_REGION_IOU for other in group)
        ]
        joined = sorted([name, *(other for group in near for other in group)], key=names.index)
        groups = [group for group in groups if group not in near] + [joined]
    return [
        Factor(tuple(group), tuple(dict.fromkeys(as_box(box) for name in group for box in concepts[name])))
        for group in sorted(groups, key=lambda group: names.index(group[0]))
    ]


def ownership_map(factors: Sequence[Factor], *, width: int, height: int) -> np.ndarray:
    """Return, for each pixel, the position of the factor with the smallest box that touches it, or NOBODY.

    Between boxes of one size, the factor with less area in all wins, and then the first by name.
    """
    claims = [
        (box_area(box), sum(map(box_area, factor.boxes)), sorted(factor.names), number, box)
        for number, factor in enumerate(factors)
        for box in factor.boxes
    ]
    owners = np.full((height, width), NOBODY, dtype=np.int16)
    for *_, number, box in sorted(claims, reverse=True):
        owners[_pixels(box)] = number
    return owners


def own_shares(factors: Sequence[Factor], owners: np.ndarray) -> list[float]:
    """Return the share of each factor's boxes that is left to it."""
    shares = []
    for number, factor in enumerate(factors):
        inside = np.zeros(owners.shape, dtype=bool)
        for box in factor.boxes:
            inside[_pixels(box)] = True
        shares.append(int(np.count_nonzero(owners == number)) / max(1, int(np.count_nonzero(inside))))
    return shares


def is_mostly_covered(own_share: float) -> bool:
    """Whether so little of a concept can be hidden that its lack of effect shows nothing."""
    return own_share < LEAST_OWN_SHARE


def occlude(pixels: np.ndarray, owners: np.ndarray, hidden: Sequence[bool] | np.ndarray) -> np.ndarray:
    """Return a copy of an image (height, width, channels) with the pixels of the hidden factors black."""
    # NOBODY indexes the last entry.
    visible = np.append(~np.asarray(hidden, dtype=bool), True)
    return pixels * visible[owners][..., np.newaxis]


def occlude_box(pixels: np.ndarray, box: Box) -> np.ndarray:
    """Return a copy of an image with one box black."""
    painted = pixels.copy()
    painted[_pixels(box)] = 0
    return painted


def placebo_region(owners: np.ndarray, *, seed: int) -> Box | None:
    """Return a random box that touches no concept, or None where none fits.

    Its area is the median of the areas that the factors own or, failing that, at least half of it.
    """
    areas = np.bincount(owners[owners != NOBODY])
    if not areas.any():
        return None
    taken = np.pad((owners != NOBODY).cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32), ((1, 0), (1, 0)))
    for area in np.median(areas[areas > 0]) * np.array(_PLACEBO_SCALES):
        for aspect in _PLACEBO_ASPECTS:
            width = math.ceil(math.sqrt(area * aspect))
            height = math.ceil(area / width)
            if len(places := _free_places(taken, width, height)):
                x, y = np.random.default_rng(seed).choice(places).tolist()
                return (float(x), float(y), float(x + width), float(y + height))
    return None


def _free_places(taken: np.ndarray, width: int, height: int) -> np.ndarray:
    """The top left corners, on a grid, of empty boxes. `taken` counts the owned pixels above and left of a point."""
    if height >= taken.shape[0] or width >= taken.shape[1]:
        return np.empty((0, 2))
    ys = np.unique(np.linspace(0, taken.shape[0] - 1 - height, _PLACEBO_GRID).astype(int))[:, np.newaxis]
    xs = np.unique(np.linspace(0, taken.shape[1] - 1 - width, _PLACEBO_GRID).astype(int))
    inside = taken[ys + height, xs + width] - taken[ys, xs + width] - taken[ys + height, xs] + taken[ys, xs]
    rows, columns = np.nonzero(inside == 0)
    return np.column_stack([xs[columns], ys[rows, 0]])


def _pixels(box: Box) -> tuple[slice, slice]:
    x0, y0, x1, y1 = (max(0.0, corner) for corner in box)
    return slice(math.floor(y0), math.ceil(y1)), slice(math.floor(x0), math.ceil(x1))
