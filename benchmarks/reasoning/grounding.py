import numpy as np
from django.conf import settings

from annotation.datasets.images import load_pixels
from annotation.datasets.naming import dataset_named
from annotation.graphs.causal.values import Relation, Thing
from annotation.graphs.triplets import Triplet
from annotation.graphs.versions import should_knows_of
from annotation.jobs.profiles import PROFILES
from diagnosis.reasoning.building.grounding import fits_of
from diagnosis.reasoning.thresholds import DETECTOR_SHARE, LEAST_FIT
from workers.adapters.detectors import detector_for
from workers.adapters.image_text import image_text_for


def report(name: str) -> None:
    """Check each photo's SHOULD-KNOWs, and on the same boxes the words of those of the photo before."""
    samples, profile = list(dataset_named(name).samples.all()), PROFILES[settings.PROFILE]
    known = should_knows_of([sample.pk for sample in samples])
    photos = [(sample.image_id, [each.triplet for each in known[sample.pk]]) for sample in samples if known[sample.pk]]
    fits: dict[bool, list[float]] = {True: [], False: []}
    scores: dict[bool, list[float]] = {True: [], False: []}
    for number, (image, own) in enumerate(photos):
        pixels, others = load_pixels(image), photos[number - 1][1]
        claims = [_claim(each, each) for each in own]
        claims += [_claim(others[place % len(others)], each) for place, each in enumerate(own)]
        for place, fit in enumerate(fits_of(claims, pixels, image_text_for(profile))):
            fits[place < len(own)].append(fit)
        names = sorted({name for each in (*own, *others) for name in (each.subject, each.object)})
        found = detector_for(profile).detect(pixels, names)
        for label in names:
            is_own = any(label in (each.subject, each.object) for each in own)
            scores[is_own].append(max((each.score for each in found if each.label == label), default=0))
    _table("log-odds", fits, {-12, -11, -10, -9, -8, -7, LEAST_FIT})
    _table("detector", scores, {profile.detector_threshold * share for share in (DETECTOR_SHARE, 0.5, 0.7, 1)})


def _table(title: str, scores: dict[bool, list[float]], thresholds: set[float]) -> None:
    print(f"{title}  own kept ({len(scores[True])})  others kept ({len(scores[False])})")
    for least in sorted(thresholds):
        own, others = (np.mean(np.array(scores[is_own]) >= least) for is_own in (True, False))
        print(f"{least:8.2f}  {own:13.0%}  {others:16.0%}")


def _claim(words: Triplet, boxes: Triplet) -> Relation:
    return Relation(Thing(words.subject, boxes.subject_box), words.relation, Thing(words.object, boxes.object_box))
