"""How well concepts are located, against boxes that people drew.

    python -m benchmarks.location --vrd FOLDER --coco instances_val2017.json [--half tuning] [--sweep]

Every labelled concept of a photo is sought three ways, and absent ones once. A hit has some box with an IoU of 0.5
or more with some true one.
"""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import PIL.Image

from annotation.graphs.triplets import Box, Triplet, box_iou
from annotation.jobs.profiles import PROFILES, Profile
from annotation.proposing.protocols import Detection, Detector, Embedder
from benchmarks.annotated import Photo, Replay, half_of, kept_detections, parse_options, read_coco, read_vrd, share
from diagnosis.inference.locating import DETECTOR, NEAREST, SHOULD_KNOW, Location, locate_concepts
from workers.adapters.detectors.coco import classes_named

# Model-written, without regard to what the detector's own tables hold.
_REWORDINGS = """
    person=human, sofa=settee, couch=settee, street=roadway, road=street, table=tabletop, shirt=t-shirt,
    dining table=wooden table, jacket=coat, coat=jacket, pants=trousers, jeans=denim pants, shoes=footwear, hat=cap,
    glasses=spectacles, phone=telephone, cell phone=mobile, cup=mug, car=automobile, bike=bicycle, bicycle=bike,
    motorcycle=motorbike, airplane=aircraft, plane=aircraft, bag=handbag, handbag=purse, grass=lawn, sky=blue sky,
    tree=tall tree, trees=foliage, bush=shrub, mountain=hill, building=house, pillow=cushion, lamp=light fixture,
    monitor=display, tv=television set, laptop=notebook computer, bench=park bench, chair=seat, umbrella=parasol,
    bottle=water bottle, bowl=dish, clock=timepiece, truck=lorry, bus=coach, boat=ship, dog=canine, cat=feline,
    refrigerator=fridge, oven=stove, sink=washbasin, potted plant=flowerpot, book=paperback, helmet=safety helmet,
    wheel=tire, desk=table, roof=rooftop, box=crate, tie=necktie, backpack=knapsack, toilet=lavatory,
    traffic light=signal light, sports ball=ball, vase=flower vase, bed=mattress, shorts=short pants"""
REWORDED = dict(pair.strip().split("=") for pair in _REWORDINGS.split(","))
UNLIKELY = """penguin, piano, tractor, volcano, guitar, waterfall, pumpkin, snowman, helicopter, cactus, lighthouse,
    wheelchair, turtle, trumpet, telescope, pineapple, hammer, tent, balloon, ladder"""
EVERYDAY = "saucer, red helmet, candle, bucket, towel, flag, bridge, napkin, camera, scarf, stairs, barrel, goat, lemon"
NOT_THINGS = "white, happy, two, sitting, wooden, large, sunny, 3, delicious, crowded, spacious, peace, playing tennis"
ABSENT_PER_PHOTO = 10
SWEEPS: dict[str, list[Any]] = {
    "detector_threshold": [0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9],
    "nearest_concept_threshold": [0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.88, 0.9, 0.92, 0.94, 0.96, 0.98],
}


class Case(NamedTuple):
    group: str
    concept: str
    truth: list[Box]
    should_know: list[Triplet]


def cases_of(photo: Photo) -> Iterator[Case]:
    """The SKs are the photo's own labelled boxes."""
    graph = [Triplet(label, box, "is", "visible", box) for label, boxes in photo.boxes.items() for box in boxes]
    for label, truth in photo.boxes.items():
        source = "VRD" if photo.triplets else f"COCO {photo.path.parent.name}"
        kind = "" if not photo.triplets else ", a COCO class" if classes_named(label) else ", any other label"
        others = [each for each in graph if each.subject != label]
        yield Case(f"Not among the SKs: {source}{kind}", label, truth, others)
        yield Case("Among the SKs, respelled", f"The {label.title()}", truth, graph)
        if label in REWORDED:
            yield Case("Among the SKs, reworded", REWORDED[label], truth, graph)
    draw = random.Random(photo.path.name)
    for group, labels in {
        "Absent: a COCO class": draw.sample(photo.absent, min(ABSENT_PER_PHOTO, len(photo.absent))),
        "Absent: an unlikely thing": draw.sample(UNLIKELY.split(","), ABSENT_PER_PHOTO),
        "Unlabelled, and sometimes there": [each for each in EVERYDAY.split(", ") if each not in photo.boxes],
        "Absent: not a thing": NOT_THINGS.split(","),
    }.items():
        yield from (Case(group, label.strip(), [], graph) for label in labels)


class Remembering:
    def __init__(self, embedder: Embedder) -> None:
        self.name, self.revision = embedder.name, embedder.revision
        self._vector = cache(lambda text: embedder.embed([text])[0])

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        return np.stack([self._vector(text) for text in texts])


def detections_of(photo: Photo, detector: Detector) -> list[Detection]:
    sought = [case.concept for case in cases_of(photo) if "respelled" not in case.group]
    return detector.detect(photo.pixels(), list(dict.fromkeys(sought)))


def locate_cases(photo: Photo, replay: Replay, embedder: Embedder, profile: Profile) -> list[tuple[Case, Location]]:
    with PIL.Image.open(photo.path) as pixels:
        return [
            (case, location)
            for case in cases_of(photo)
            for location in locate_concepts(
                pixels=pixels,
                concepts=[case.concept],
                should_know=case.should_know,
                profile=profile,
                detector=lambda: replay,
                embedder=lambda: embedder,
            )
        ]


def matched(boxes: Sequence[Box], others: Sequence[Box]) -> int:
    return sum(any(box_iou(box, other) >= 0.5 for other in others) for box in boxes)


def tally(results: Sequence[Sequence[tuple[Case, Location]]]) -> dict[tuple[str, str], np.ndarray]:
    """Return, for each group and measure, every photo's part and whole."""
    counts: dict[tuple[str, str], np.ndarray] = defaultdict(lambda: np.zeros((2, len(results))))
    for index, located in enumerate(results):
        for case, location in located:
            right = matched(location.boxes, case.truth)
            measures: dict[str, tuple[int, int]] = {"found": (bool(location.route), 1)}
            if case.truth:
                measures |= {"hit": (right > 0, 1), "instances": (matched(case.truth, location.boxes), len(case.truth))}
            if "SKs: COCO" in case.group:
                measures["boxes that are right"] = (right, len(location.boxes))
            for route in (SHOULD_KNOW, DETECTOR, NEAREST):
                taken = location.route == route
                measures[f"{'hit' if case.truth else 'found'} by {route}"] = (
                    (taken and right > 0, taken) if case.truth else (taken, route != SHOULD_KNOW)
                )
            for measure, pair in measures.items():
                counts[case.group, measure][:, index] += pair
    return {key: value for key, value in sorted(counts.items()) if value[1].sum()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--vrd", type=Path, required=True)
    parser.add_argument("--coco", type=Path, action="append", default=[])
    parser.add_argument("--nearest-from", choices=PROFILES, help="use this profile's embedder and its threshold")
    parser.add_argument("--sweep", action="store_true", help="vary each threshold in turn")
    options = parse_options(parser)
    from workers.adapters.detectors import detector_for
    from workers.adapters.embedder import embedder_named

    lender = PROFILES[options.nearest_from or options.profile]
    profile = replace(PROFILES[options.profile], nearest_concept_threshold=lender.nearest_concept_threshold)
    sets = [read_vrd(options.vrd), *map(read_coco, options.coco)]
    photos = [photo for each in sets for photo in half_of(each, options.half)]
    embedder = Remembering(embedder_named(lender.nearest_concept))
    replays = [
        (photo, Replay(kept_detections(photo, options.keep, lambda each: detections_of(each, detector_for(profile)))))
        for photo in photos
    ]

    def measure(profile: Profile) -> dict[tuple[str, str], np.ndarray]:
        return tally([locate_cases(photo, replay, embedder, profile) for photo, replay in replays])

    print(f"{len(photos)} photos, {options.half} half, {profile.detector}, {embedder.name}")
    for (group, name), counts in measure(profile).items():
        print(f"{group:<42}{name:<22}{share(*counts)}")
    for setting, values in SWEEPS.items() if options.sweep else ():
        print(f"\n{setting}: hits among present concepts, misplaced ones, and absent things that are found")
        for value in values:
            print(f"{value:<6}{summary(measure(replace(profile, **{setting: value})))}")


def summary(counts: dict[tuple[str, str], np.ndarray]) -> str:
    def total(start: str, name: str) -> np.ndarray:
        rows = [each for (group, key), each in counts.items() if group.startswith(start) and key == name]
        return np.sum(rows, axis=(0, 2))

    hits, found = (total("Not among", name) + total("Among the SKs, reworded", name) for name in ("hit", "found"))
    absent = total("Absent: a", "found")
    return f"{hits[0] / hits[1]:7.1%}{(found[0] - hits[0]) / hits[1]:7.1%}{absent[0] / absent[1]:7.1%}"


if __name__ == "__main__":
    main()
