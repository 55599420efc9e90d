"""Small inputs for tests."""

import itertools

import PIL.Image

from annotation.datasets.images import store_image
from annotation.datasets.models import Dataset, Sample
from annotation.graphs.candidates import Proposal, replace_candidates
from annotation.graphs.models import ShouldKnow
from annotation.graphs.triplets import Triplet
from annotation.graphs.versions import Approved, revise_should_knows

_keys = itertools.count(1)


def triplet(subject="cup", relation="on", object="table", subject_box=(20, 10, 60, 50), object_box=(0, 40, 160, 120)):
    return Triplet(subject, subject_box, relation, object, object_box)


def make_dataset(name="kitchen"):
    return Dataset.objects.get_or_create(name=name)[0]


def make_sample(dataset=None, *, pixels=None, should_know=(), candidates=(), **fields):
    """Without `pixels`, each sample gets a plain 160 by 120 image of its own."""
    number = next(_keys)
    dataset = dataset or make_dataset()
    pixels = pixels or PIL.Image.new("RGB", (160, 120), (120 + number // 256, 140, number % 256))
    fields = {"key": f"s{number}", "question": "What is on the table?", "kind": "short", "answers": ["cup"], **fields}
    sample = Sample.objects.create(dataset=dataset, image=store_image(pixels), **fields)
    if candidates:
        replace_candidates(proposals={sample.pk: [Proposal(each) for each in candidates]}, source="test")
    if should_know:
        approve(sample, should_know)
    return sample


def approve(sample, triplets):
    approved = [Approved(each, ShouldKnow.Origin.IMPORTED) for each in triplets]
    return revise_should_knows(dataset=sample.dataset, approved={sample.pk: approved}, note="Test")
