"""What the apps ask of helper models. Workers supply the adapters."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from annotation.graphs.triplets import Box

if TYPE_CHECKING:
    import numpy as np
    import PIL.Image


class Detection(NamedTuple):
    label: str
    box: Box
    score: float
    """From 0 to 1, on the detector's own scale."""


class Embedder(Protocol):
    name: str
    revision: str

    def embed(self, texts: Sequence[str]) -> "np.ndarray":
        """Return one unit vector per text."""


class Detector(Protocol):
    name: str
    revision: str

    def detect(self, pixels: "PIL.Image.Image", labels: Sequence[str]) -> list[Detection]:
        """Return scored boxes inside the image, each under one of these free-text labels as it was given.

        Weak and overlapping boxes are included: `detections.accepted` applies a profile's thresholds.
        A label's boxes do not depend on the labels asked beside it.
        """


class ImageTextScorer(Protocol):
    name: str
    revision: str

    def score(self, images: Sequence["PIL.Image.Image"], texts: Sequence[str]) -> "np.ndarray":
        """Return the log-odds that each text (a column) describes each image (a row)."""
