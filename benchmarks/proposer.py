"""Triplet recall at 15 on VRD, beside most-frequent-relation baselines on the same boxes.

    python -m benchmarks.proposer FOLDER [--half tuning] [--draw FOLDER]

A triplet is recalled if a candidate has its three labels, and boxes with an IoU of 0.5 or more with both of its own.
VRD has no questions, so relevance plays no part.
"""

import argparse
import csv
import os
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import permutations
from operator import truediv
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import PIL.Image
import PIL.ImageDraw

from annotation.graphs.triplets import Triplet, box_iou
from annotation.jobs.profiles import PROFILES
from annotation.proposing.experience import Experience
from annotation.proposing.kinds import SOUGHT
from annotation.proposing.phrases import label_key
from annotation.proposing.things import Thing
from benchmarks.annotated import Photo, Replay, half_of, kept_detections, parse_options, read_vrd, share

if TYPE_CHECKING:
    from annotation.proposing.proposer import Proposer

AT = 15
# VRD, Visual Genome and the proposer spell things differently. Every side goes through the same table.
_ALIASES = {
    "person": "man, woman, boy, girl, child, kid, lady, guy, player, skier",
    "bicycle": "bike",
    "airplane": "plane",
    "street": "road",
    "tv": "monitor, screen",
    "jacket": "coat",
    "pants": "pant",
    "jeans": "jean",
    "shorts": "short",
    "wearing": "wear, wears",
    "holding": "hold",
    "carrying": "carry",
    "riding": "ride",
    "using": "use",
    "eating": "eat",
    "sitting on": "sit on",
    "standing on": "stand on",
    "laying on": "lying on",
    "near": "next to, beside, by, adjacent to",
    "in front of": "in the front of",
    "under": "beneath, below",
    "above": "over",
    "on": "on the top of",
}
ALIASES = {alias: name for name, aliases in _ALIASES.items() for alias in aliases.split(", ")}

# For the lenient score: what a relation also says, read forwards and read backwards.
IMPLIES = {"sitting on": "on", "standing on": "on", "laying on": "on", "riding": "on", "carrying": "holding"}
IMPLIES |= {"wearing": "has", "holding": "has"}
CONVERSES = {"near": "near", "above": "under", "under": "above", "behind": "in front of", "in front of": "behind"}
CONVERSES |= {"wearing": "on", "on": "under"}

Counts = Mapping[tuple[str, str], Counter[str]]


def concept(label: str) -> str:
    return ALIASES.get(label_key(label), label_key(label))


def relation(label: str) -> str:
    return ALIASES.get(label, label)


def same_pair(a: Triplet, b: Triplet) -> bool:
    labels = (concept(a.subject), concept(a.object)) == (concept(b.subject), concept(b.object))
    return labels and min(box_iou(a.subject_box, b.subject_box), box_iou(a.object_box, b.object_box)) >= 0.5


def recalled(truth: Sequence[Triplet], candidates: Sequence[Triplet]) -> int:
    return sum(
        any(same_pair(each, other) and relation(each.relation) == relation(other.relation) for other in candidates)
        for each in truth
    )


def with_implications(candidates: Sequence[Triplet]) -> list[Triplet]:
    """Add what each says in other words: "man sitting on sofa" is also "man on sofa" and "sofa under man"."""
    said = [each._replace(relation=relation(each.relation)) for each in candidates]
    said += [each._replace(relation=IMPLIES[each.relation]) for each in said if each.relation in IMPLIES]
    return said + [
        Triplet(each.object, each.object_box, CONVERSES[each.relation], each.subject, each.subject_box)
        for each in said
        if each.relation in CONVERSES
    ]


def read_counts(path: Path) -> Counts:
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            counts[concept(row["subject"]), concept(row["object"])][relation(row["predicate"])] += int(row["count"])
    return counts


def most_frequent(subject: str, other: str, counts: Counts) -> tuple[str, int, int]:
    """Return the labels' commonest relation, its count and the pair's. "On" is the commonest of all."""
    seen = counts.get((concept(subject), concept(other)))
    return (*seen.most_common(1)[0], seen.total()) if seen else ("on", 0, 1)


def baseline(
    things: Sequence[Thing], counts: Counts, rank: Callable[[int, int], float], touching: bool
) -> list[Triplet]:
    scored = []
    for a, b in permutations(things, 2):
        name, count, total = most_frequent(a.label, b.label, counts)
        if not touching or box_iou(a.box, b.box):
            scored.append(
                (a.confidence * b.confidence * rank(count, total), Triplet(a.label, a.box, name, b.label, b.box))
            )
    return [triplet for _, triplet in sorted(scored, reverse=True)[:AT]]


def proposed(proposer: "Proposer", photo: Photo) -> list[Triplet]:
    return [each.triplet for each in proposer.propose(photo.pixels(), [""])[0]]


class Blind:
    name = revision = "blind"

    def score(self, images: Sequence[PIL.Image.Image], texts: Sequence[str]) -> np.ndarray:
        return np.zeros((len(images), len(texts)))


def candidates_by_method(
    photo: Photo, own: list[Triplet], proposer: "Proposer", taught: Experience, counts: Counts
) -> dict[str, list[Triplet]]:
    things = proposer.things(proposer.detector.detect(photo.pixels(), SOUGHT))
    return {
        "proposer": own,
        "proposer, taught by the other half": proposed(replace(proposer, experience=taught), photo),
        "proposer, without the image-text score": proposed(replace(proposer, scorer=Blind()), photo),
        "baseline: all pairs, by probability": baseline(things, counts, truediv, touching=False),
        "baseline: touching, by probability": baseline(things, counts, truediv, touching=True),
        "baseline: touching, by count": baseline(things, counts, lambda count, _: np.log1p(count), touching=True),
        "baseline: on the proposer's pairs": [
            each._replace(relation=most_frequent(each.subject, each.object, counts)[0]) for each in own
        ],
        "ceiling: every pair, rightly related": [
            each
            for each in photo.triplets
            if any(same_pair(each, Triplet(a.label, a.box, "", b.label, b.box)) for a, b in permutations(things, 2))
        ],
    }


def report(photos: Sequence[Photo], results: Sequence[Mapping[str, Sequence[Triplet]]]) -> None:
    wholes = [len(photo.triplets) for photo in photos]
    hits = {
        method: [recalled(photo.triplets, result[method]) for photo, result in zip(photos, results, strict=True)]
        for method in results[0]
    }
    for method, parts in hits.items():
        print(f"{method:<40}{share(parts, wholes)}")
        if method.startswith("baseline"):
            print(f"{'  the proposer gains':<40}{share(np.subtract(hits['proposer'], parts).tolist(), wholes)}")


def drawn(pixels: PIL.Image.Image, triplets: Sequence[Triplet]) -> PIL.Image.Image:
    """Return a sheet with each triplet on its own copy of the photo: the subject in red, the object in cyan."""
    sheet = PIL.Image.new("RGB", (5 * 320, 3 * 280))
    for index, each in enumerate(triplets):
        copy, corner = pixels.copy(), (index % 5 * 320, index // 5 * 280)
        for box, colour in ((each.subject_box, "red"), (each.object_box, "cyan")):
            PIL.ImageDraw.Draw(copy).rectangle(box, outline=colour, width=max(pixels.size) // 120)
        copy.thumbnail((316, 256))
        sheet.paste(copy, (corner[0], corner[1] + 22))
        PIL.ImageDraw.Draw(sheet).text(corner, str(each), font_size=18)
    return sheet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("vrd", type=Path, help="holds images/, relationships.json and vg150_triplet_counts.tsv")
    parser.add_argument("--draw", type=Path, help="a folder for pictures of the candidates")
    options = parse_options(parser)
    from annotation.proposing.proposer import Proposer
    from workers.adapters.detectors import detector_for
    from workers.adapters.embedder import embedder_named
    from workers.adapters.image_text import image_text_for

    profile, everything = PROFILES[options.profile], read_vrd(options.vrd)
    photos, counts = half_of(everything, options.half), read_counts(options.vrd / "vg150_triplet_counts.tsv")
    taught = Experience(each for photo in everything if photo not in photos for each in photo.triplets)
    detector, scorer, embedder = detector_for(profile), image_text_for(profile), embedder_named(profile.similarity)
    results, seconds, labels = [], [], SOUGHT + taught.labels
    for photo in photos:
        began = np.array([time.perf_counter(), time.process_time()])
        found = kept_detections(photo, options.keep, lambda each: detector.detect(each.pixels(), labels))
        proposer = Proposer(profile, Replay(found), scorer, embedder, vocabulary=())
        own = proposed(proposer, photo)
        seconds.append(np.array([time.perf_counter(), time.process_time()]) - began)
        results.append(candidates_by_method(photo, own, proposer, taught, counts))
        if options.draw:
            options.draw.mkdir(parents=True, exist_ok=True)
            drawn(photo.pixels(), results[-1]["proposer"]).save(options.draw / f"{photo.path.stem}.jpg")
    print(f"{len(photos)} photos, {options.half} half, {detector.name}")
    report(photos, results)
    print("\nLenient: a candidate also recalls what it implies")
    report(photos, [{method: with_implications(found) for method, found in each.items()} for each in results])
    wall, cpu = np.median(seconds, axis=0)
    print(f"\nMedian for a photo: {wall:.1f} s, {cpu:.1f} s of CPU; load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
