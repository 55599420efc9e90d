import json
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

from annotation.jobs.profiles import PROFILES
from diagnosis.inference.locating import detected_boxes, locate_concepts, should_know_boxes
from tests.annotation.proposing.scenes import ListedDetector
from tests.factories import triplet

PROFILE = replace(PROFILES["compact"], detector_threshold=0.5, detector_overlap=0.3, nearest_concept_threshold=0.8)
CUP, TABLE = (20, 10, 60, 50), (0, 40, 160, 120)


class AngleEmbedder:
    def __init__(self, **degrees):
        self.degrees = degrees

    def embed(self, texts):
        angles = np.radians([self.degrees[text] for text in texts])
        return np.stack([np.cos(angles), np.sin(angles)], axis=1)


def locate(concepts, should_know=(), detector=None, embedder=None):
    return locate_concepts(
        pixels=PIL.Image.new("RGB", (160, 120)),
        concepts=concepts,
        should_know=should_know,
        profile=PROFILE,
        detector=lambda: detector or pytest.fail("The detector was loaded."),
        embedder=lambda: embedder or pytest.fail("The embedder was loaded."),
    )


def test_should_know_labels_give_every_instance_and_load_no_model():
    second = (80, 10, 120, 50)
    graph = [triplet(), triplet("cups", subject_box=second), triplet(subject_box=(20, 10, 60, 51))]

    found = locate(["The Cups", "a table", "The Cups"], graph)

    assert [(each.concept, each.route, each.boxes) for each in found] == [
        ("The Cups", "should-know", [CUP, second]),
        ("a table", "should-know", [TABLE]),
        ("The Cups", "should-know", [CUP, second]),
    ]


def test_an_attribute_has_no_box_of_its_own():
    graph = [triplet("mug", "is", "orange", CUP, CUP), triplet("mug", "painted", "white", CUP, CUP)]

    assert should_know_boxes(graph) == {"mug": [CUP]}
    assert [each.route for each in locate(["white", "happy", "two", "", "?"], graph)] == [""] * 5


def test_a_thing_that_fills_its_subjects_box_keeps_it():
    assert should_know_boxes([triplet("man", "wearing", "suit", CUP, CUP)]) == {"man": [CUP], "suit": [CUP]}


def test_the_detector_gives_every_instance_once_and_keeps_the_weak_ones_for_a_sweep():
    detector = ListedDetector(
        ("dog", (0, 0, 10, 10), 0.1),
        ("dog", (100, 50, 190, 130), 0.6),
        ("dog", CUP, 0.9),
        ("dog", (22, 10, 62, 50), 0.8),
    )

    [dog] = locate(["dog"], detector=detector)

    assert (dog.route, dog.boxes, dog.nearest) == ("detector", [CUP, (100, 50, 160, 120)], "")
    stored = json.loads(json.dumps(dog.detections))
    assert detected_boxes(stored, threshold=0.5, overlap=0.3) == dog.boxes
    assert len(detected_boxes(stored, threshold=0.05, overlap=0.3)) == 3
    assert len(detected_boxes(stored, threshold=0.05, overlap=0.95)) == 4


def test_the_nearest_should_know_concept_comes_last_and_only_above_its_threshold():
    detector = ListedDetector(("mug", (0, 0, 9, 9), 0.2), ("desk", (5, 5, 90, 90), 0.9))
    embedder = AngleEmbedder(cup=0, table=90, mug=20, phone=45)

    mug, desk, phone = locate(["mug", "desk", "phone"], [triplet()], detector, embedder)

    assert mug == ("mug", "nearest", [CUP], "cup", [{"box": [0, 0, 9, 9], "score": 0.2}])
    assert (desk.route, desk.boxes) == ("detector", [(5, 5, 90, 90)])
    assert phone == ("phone", "", [], "", [])


def test_should_know_boxes_are_clipped_to_the_image():
    assert locate(["table"], [triplet(object_box=(-3, 40, 164, 120))])[0].boxes == [TABLE]
