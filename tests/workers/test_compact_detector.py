from collections import defaultdict

import numpy as np
import PIL.Image
import pytest

from annotation.graphs.triplets import box_iou
from annotation.jobs.profiles import PROFILES
from annotation.proposing.detections import accepted
from workers.adapters.detectors import detector_for
from workers.adapters.detectors.coco import classes_named
from workers.adapters.detectors.compact import CompactDetector

PROFILE = PROFILES["compact"]
# In these pictures each thing is one colour.
PAINT = {
    "sky": (0, 0, 255),
    "grass": (0, 255, 0),
    "helmet": (255, 0, 0),
    "person": (99, 99, 99),
    "saucer": (9, 9, 9),
    "bag": (1, 1, 1),
}
PEOPLE = [(40, 40, 80, 180), (180, 40, 220, 180)]
HELMET, SAUCER = (48, 40, 72, 60), (100, 200, 160, 260)


class PlantedDetr:
    name = revision = "planted"

    def objects(self, pixels):
        chances = defaultdict(lambda: np.zeros(3), person=np.array([0.99, 0.95, 0.1]), hat=np.array([0, 0, 0.9]))
        return np.array([*PEOPLE, (0, 0, 50, 50)]) / 280, chances


class PlantedSiglip:
    name = revision = "planted"

    def __init__(self):
        self.axes, self.looks = defaultdict(lambda: len(self.axes)), 0

    def text_vectors(self, texts):
        return np.eye(200)[[self.axes[text.rstrip(".").split()[-1]] for text in texts]]

    def patch_vectors(self, pixels):
        self.looks += 1
        names = {colour: name for name, colour in PAINT.items()}
        patches = np.array(pixels.resize((14, 14), PIL.Image.Resampling.NEAREST)).reshape(-1, 3)
        return 0.1 * self.text_vectors([names[tuple(colour)] for colour in patches]).reshape(14, 14, -1)

    def image_vectors(self, images):
        """Whoever wears the helmet is a woman."""
        words = ["woman" if PAINT["helmet"] in [each for _, each in image.getcolors()] else "man" for image in images]
        return 0.1 * self.text_vectors(words)


def park():
    pixels = PIL.Image.new("RGB", (280, 280), PAINT["sky"])
    shapes = [
        ("grass", (0, 140, 280, 280)),
        *(("person", box) for box in PEOPLE),
        ("helmet", HELMET),
        ("saucer", SAUCER),
    ]
    for name, box in shapes:
        pixels.paste(PAINT[name], box)
    return pixels


def boxes_of(detector, pixels, labels):
    kept = accepted(
        detector.detect(pixels, labels), threshold=PROFILE.detector_threshold, overlap=PROFILE.detector_overlap
    )
    return {label: [each.box for each in kept if each.label == label] for label in labels}


def assert_near(found, expected, iou):
    assert {label: len(boxes) for label, boxes in found.items()} == {key: len(each) for key, each in expected.items()}
    for label, boxes in expected.items():
        assert all(box_iou(*pair) >= iou for pair in zip(found[label], boxes, strict=True)), (label, found[label])


def test_classes_expanses_parts_and_other_things_are_found_and_nothing_else():
    expected = {
        "people": PEOPLE,
        "the woman": PEOPLE[:1],
        "man": PEOPLE[1:],
        "sky": [(0, 0, 280, 140)],
        "Grass": [(0, 140, 280, 280)],
        "red helmet": [HELMET],
        "saucer": [SAUCER],
        **{label: [] for label in ["dog", "hat", "penguin", "white", "two"]},
    }

    assert_near(boxes_of(CompactDetector(PlantedDetr(), PlantedSiglip()), park(), list(expected)), expected, 0.65)


def test_a_word_broader_than_its_classes_is_also_sought_in_the_patches():
    pixels = park()
    pixels.paste(PAINT["bag"], SAUCER)

    found = boxes_of(CompactDetector(PlantedDetr(), PlantedSiglip()), pixels, ["plastic bag"])

    assert_near(found, {"plastic bag": [SAUCER]}, 0.65)


@pytest.mark.parametrize(("labels", "looks"), [(["person"], 0), (["sky", "grass"], 1), (["helmet", "shirt"], 3)])
def test_each_view_is_encoded_once_and_only_if_needed(labels, looks):
    siglip = PlantedSiglip()

    CompactDetector(PlantedDetr(), siglip).detect(park(), labels)

    assert siglip.looks == looks


@pytest.mark.parametrize(
    ("label", "classes"),
    [
        ("big hot dogs", ["hot dog"]),
        ("dog collar", []),
        ("bike", ["bicycle", "motorcycle"]),
        ("glasses", []),
        ("man on a horse", ["person"]),
        ("brown teddy bear", ["teddy bear"]),
    ],
)
def test_a_label_names_classes_by_its_noun(label, classes):
    assert classes_named(label) == classes


@pytest.mark.real_models
def test_the_real_models_find_a_cup_on_its_saucer():
    from skimage.data import coffee

    expected = {"mug": [(170, 15, 410, 305)], "saucer": [(75, 70, 480, 390)], "sky": [], "giraffe": [], "white": []}

    assert_near(boxes_of(detector_for(PROFILE), PIL.Image.fromarray(coffee()), list(expected)), expected, 0.5)


@pytest.mark.real_models
@pytest.mark.parametrize("size", [(1, 1), (3000, 2)])
def test_the_real_models_take_any_shape(size):
    assert boxes_of(detector_for(PROFILE), PIL.Image.new("RGB", size), ["man", "shirt"]) == {"man": [], "shirt": []}
