"""What is timed: a photo, a question and some concepts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

import PIL.Image
import PIL.ImageOps

from benchmarks.annotated import read_coco
from diagnosis.method.regions import merge_concepts

QUESTIONS = {
    "choice": ("Where was this photo taken?", ["in a home", "in a street", "in open country", "in a shop"]),
    "short": ("What is the main thing in this photo?", []),
    "open": ("What is happening in this photo?", []),
}


@dataclass(frozen=True)
class Cell:
    kind: str
    image_size: int | None
    photo: Path
    concepts: list[dict[str, Any]]

    def __str__(self) -> str:
        return f"{self.kind}, {len(self.concepts)} concepts, {self.image_size or 'default'}"

    def pixels(self) -> PIL.Image.Image:
        return PIL.ImageOps.exif_transpose(PIL.Image.open(self.photo)).convert("RGB")


@dataclass
class Timing:
    seconds: dict[str, float]
    """By stage."""
    peak_bytes: int
    answers: dict[tuple[str, ...], tuple[str, float | None]] = field(default_factory=dict)
    """The reply and the original answer's probability, by what was hidden."""

    @property
    def total(self) -> float:
        return sum(self.seconds.values())


def make_cells(
    instances: Sequence[Path], kinds: Sequence[str], counts: Sequence[int], sizes: Sequence[int | None]
) -> Iterator[Cell]:
    """Each kind and count takes the next photo that has enough concepts, so no cell gains from another's tiles."""
    photos = {photo.path: merge_concepts(photo.boxes) for file in instances for photo in read_coco(file)}
    for count, kind in product(sorted(counts, reverse=True), kinds):
        photo = next((path for path, factors in photos.items() if len(factors) >= count), None)
        if photo is None:
            raise SystemExit(f"Too few photos have boxes of {count} classes.")
        concepts = [
            {"concept": each.names[0], "boxes": each.boxes, "route": "should-know"} for each in photos.pop(photo)
        ]
        for size in sizes:
            yield Cell(kind, size, photo, concepts[:count])


def peak_bytes() -> int:
    """Return this process's peak memory since the last call. Linux only."""
    status = Path("/proc/self/status").read_text()
    Path("/proc/self/clear_refs").write_text("5")
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])
