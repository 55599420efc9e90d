"""The one way from pixels to a model, for whole and occluded images alike."""

from collections.abc import Callable
from functools import partial

import PIL.Image

from annotation.datasets.images import pixel_digest
from diagnosis.inference.protocols import Picture


def picture_of(draw: Callable[[], PIL.Image.Image], *, size: int | None, digest: str = "") -> Picture:
    """`digest` is that of the full-size pixels; leave it out to have it worked out."""
    return Picture(digest or pixel_digest(draw()), size, partial(_fitted, draw, size))


def _fitted(draw: Callable[[], PIL.Image.Image], size: int | None) -> PIL.Image.Image:
    pixels = draw()
    if size is None or max(pixels.size) <= size:
        return pixels
    width, height = (max(1, round(side * size / max(pixels.size))) for side in pixels.size)
    return pixels.resize((width, height), PIL.Image.Resampling.LANCZOS)
