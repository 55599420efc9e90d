"""A sample's image, divided among its located concepts."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import PIL.Image

from annotation.datasets.images import load_pixels
from annotation.datasets.models import Image
from annotation.graphs.triplets import Box, as_box
from diagnosis.method import regions


class Scene:
    def __init__(self, image: Image, concepts: Sequence[Mapping[str, Any]]) -> None:
        self.image = image
        self.factors = regions.merge_concepts({each["concept"]: list(map(as_box, each["boxes"])) for each in concepts})

    @cached_property
    def owners(self) -> np.ndarray:
        return regions.ownership_map(self.factors, width=self.image.width, height=self.image.height)

    @cached_property
    def pixels(self) -> np.ndarray:
        return np.asarray(load_pixels(self.image.digest))

    def names_hidden(self, row: Sequence[bool] | np.ndarray) -> list[str]:
        return [name for factor, hidden in zip(self.factors, row, strict=True) if hidden for name in factor.names]

    def without(self, names: Collection[str]) -> PIL.Image.Image:
        row = [any(name in names for name in factor.names) for factor in self.factors]
        return PIL.Image.fromarray(regions.occlude(self.pixels, self.owners, row))

    def without_box(self, box: Box) -> PIL.Image.Image:
        return PIL.Image.fromarray(regions.occlude_box(self.pixels, box))

    def blank(self) -> PIL.Image.Image:
        return PIL.Image.new("RGB", (self.image.width, self.image.height))
