"""Photos with boxes drawn by people, and the arithmetic for reporting on a few of them."""

import argparse
import json
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import django
import numpy as np
import PIL.Image

from annotation.graphs.triplets import Box, Triplet, as_box
from annotation.jobs.profiles import PROFILES
from annotation.proposing.protocols import Detection

HALVES = ("tuning", "held-out")
DRAWS = 5000


class Photo(NamedTuple):
    path: Path
    boxes: dict[str, list[Box]]
    triplets: list[Triplet]
    absent: list[str]
    """Classes that the annotators looked for and did not find."""

    def pixels(self) -> PIL.Image.Image:
        return PIL.Image.open(self.path).convert("RGB")


class Replay:
    """One photo's detections, so that each case and threshold costs no model call."""

    name = revision = "replay"

    def __init__(self, detections: Sequence[Detection]) -> None:
        self.detections = detections

    def detect(self, pixels: PIL.Image.Image, labels: Sequence[str]) -> list[Detection]:
        wanted = set(labels)
        return [each for each in self.detections if each.label in wanted]


def parse_options(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Add the shared options, read the command line, and set Django up for the adapters."""
    parser.add_argument("--half", choices=HALVES, default="held-out")
    parser.add_argument("--profile", choices=PROFILES, default="compact")
    parser.add_argument("--keep", type=Path, help="a folder that keeps detections; empty it when the detector changes")
    options = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "diavlo_site.settings")
    django.setup()
    return options


def half_of(photos: list[Photo], half: str) -> list[Photo]:
    return photos[HALVES.index(half) :: 2]


def read_vrd(folder: Path) -> list[Photo]:
    """Read `relationships.json`, in Visual Genome's layout, beside `images/`."""
    photos = []
    for entry in json.loads((folder / "relationships.json").read_bytes()):
        triplets = [
            Triplet(*_named_box(each["subject"]), each["predicate"], *_named_box(each["object"]))
            for each in entry["relationships"]
        ]
        boxes = defaultdict(list)
        for label, box in dict.fromkeys(pair for each in triplets for pair in (each[:2], each[3:])):
            boxes[label].append(box)
        [path] = (folder / "images").glob(f"{entry['image_id']}.*")
        photos.append(Photo(path, dict(boxes), list(dict.fromkeys(triplets)), []))
    return photos


def read_coco(instances: Path) -> list[Photo]:
    """Read COCO's `instances_SPLIT.json`, beside the folder `SPLIT/`."""
    data = json.loads(instances.read_bytes())
    names = {category["id"]: category["name"] for category in data["categories"]}
    boxes: dict[int, dict[str, list[Box]]] = {image["id"]: {} for image in data["images"]}
    for each in data["annotations"]:
        x, y, width, height = each["bbox"]
        boxes[each["image_id"]].setdefault(names[each["category_id"]], []).append((x, y, x + width, y + height))
    folder = instances.with_name(instances.stem.removeprefix("instances_"))
    return [
        Photo(folder / image["file_name"], found, [], [name for name in names.values() if name not in found])
        for image, found in zip(data["images"], boxes.values(), strict=True)
    ]


def kept_detections(photo: Photo, folder: Path | None, detect: Callable[[Photo], list[Detection]]) -> list[Detection]:
    """Return `detect(photo)`, or what it gave the last time with this folder."""
    if folder is None:
        return detect(photo)
    path = folder / f"{photo.path.name}.json"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(detect(photo)))
    return [Detection(label, as_box(box), score) for label, box, score in json.loads(path.read_bytes())]


def share(parts: Sequence[float], wholes: Sequence[float]) -> str:
    """Format sum(parts) / sum(wholes), one pair per photo, with a 95% interval from resampling the photos."""
    if not sum(wholes):
        return "no cases"
    draws = np.random.default_rng(0).integers(len(parts), size=(DRAWS, len(parts)))
    tops, bottoms = np.array(parts)[draws].sum(axis=1), np.array(wholes)[draws].sum(axis=1)
    low, high = np.percentile(tops[bottoms > 0] / bottoms[bottoms > 0], [2.5, 97.5])
    return f"{sum(parts) / sum(wholes):6.1%} ({low:.1%} to {high:.1%})  {sum(parts):g} of {sum(wholes):g}"


def _named_box(thing: dict[str, Any]) -> tuple[str, Box]:
    return thing["name"], (thing["x"], thing["y"], thing["x"] + thing["w"], thing["y"] + thing["h"])
