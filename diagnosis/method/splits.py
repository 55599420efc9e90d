"""Seeded draws that keep an image's questions together."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import cycle, pairwise

TRAIN, VALIDATION, TEST = SPLITS = ("train", "validation", "test")
_ENDS = {TEST: 0.1, VALIDATION: 0.2, TRAIN: 1.0}


def lot_of(name: str, seed: int) -> bytes:
    """Sorting by this shuffles alike on every machine, whatever the order of import."""
    return hashlib.sha256(f"{seed} {name}".encode()).digest()


def split_images(images: Sequence[str], seed: int) -> dict[str, str]:
    """Given each sample's image, return each image's split: 80/10/10 by samples, as nearly as whole images allow."""
    splits, passed = {}, 0
    for image, count in sorted(Counter(images).items(), key=lambda each: lot_of(each[0], seed)):
        middle = (passed + count / 2) / len(images)
        splits[image] = next(split for split, end in _ENDS.items() if middle <= end)
        passed += count
    return splits


def lenders(images: Sequence[str], seed: int) -> list[int]:
    """Give each sample the position of a sample of the next image, in a seeded circle of at least two images."""
    places = defaultdict(list)
    for place, image in enumerate(images):
        places[image].append(place)
    circle = sorted(places, key=lambda image: lot_of(f"lend {image}", seed))
    offers = {image: cycle(places[following]) for image, following in pairwise([*circle, circle[0]])}
    return [next(offers[image]) for image in images]
