"""Autocomplete: this image's labels, the dataset's reviewed ones, and the vocabulary."""

import string
import threading
import time
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import product

from django.db.models import Count, Max

from annotation.datasets.models import Label
from annotation.datasets.vocabulary import known_labels, vocabulary_stamp
from annotation.graphs.triplets import clean_label
from annotation.studies.completion import LabelIndex, typo_variants
from annotation.studies.models import ApprovedLabel

SUGGESTIONS = 7
REVIEWED_SUGGESTIONS = 2
RECENT_SECONDS = 3
"""Every keystroke asks for suggestions, so the database is asked about new labels only this often."""
OPENINGS = ["".join(letters) for length in range(3) for letters in product(string.ascii_lowercase, repeat=length)]
"""What a label field holds after up to two keystrokes. These are most of all queries, and too short for typos."""
OPENINGS_SECONDS = 120
EVERYDAY_RELATIONS = dict.fromkeys(
    ["is", "next to", "below", "beside", "inside", "on top of", "left of", "around", "are"], 20_000
)
"""IETrans lacks these. The count puts them among its ten commonest."""

_building = threading.Lock()


def suggest(*, kind: str, query: str, dataset_id: int, here: Sequence[str] = ()) -> list[str]:
    """`here` are the labels on the image."""
    query = clean_label(query)
    on_image = LabelIndex(Counter(filter(None, map(clean_label, here))))
    reviewed, vocabulary = _recent_indexes(kind, dataset_id, time.monotonic() // RECENT_SECONDS)
    found = on_image.matches(query, SUGGESTIONS)
    if query in vocabulary.counts or query in reviewed.counts:
        found.append(query)
    found += reviewed.matches(query, REVIEWED_SUGGESTIONS if query else 0) + vocabulary.matches(query, SUGGESTIONS)
    if len(set(found)) < SUGGESTIONS:
        variants = list(typo_variants(query))
        found += on_image.near_matches(variants, SUGGESTIONS) + reviewed.near_matches(variants, REVIEWED_SUGGESTIONS)
        found += vocabulary.near_matches(variants, SUGGESTIONS)
    return list(dict.fromkeys(found))[:SUGGESTIONS]


def suggest_openings(*, kind: str, dataset_id: int) -> dict[str, list[str]]:
    """The suggestions for every opening at once, for an editor to keep."""
    return _recent_openings(kind, dataset_id, time.monotonic() // OPENINGS_SECONDS)


def vocabulary_index(kind: str) -> LabelIndex:
    stamp = vocabulary_stamp()
    with _building:
        return _vocabulary_index(kind, stamp)


def reviewed_index(kind: str, dataset_id: int) -> LabelIndex:
    stamp = ApprovedLabel.objects.aggregate(Max("pk"), Count("pk"))
    return _reviewed_index(kind, dataset_id, tuple(stamp.values()))


@lru_cache(maxsize=16)
def _recent_indexes(kind: str, dataset_id: int, period: float) -> tuple[LabelIndex, LabelIndex]:
    return reviewed_index(kind, dataset_id), vocabulary_index(kind)


@lru_cache(maxsize=16)
def _recent_openings(kind: str, dataset_id: int, period: float) -> dict[str, list[str]]:
    return {query: suggest(kind=kind, query=query, dataset_id=dataset_id) for query in OPENINGS}


@lru_cache(maxsize=2)
def _vocabulary_index(kind: str, stamp: object) -> LabelIndex:
    everyday = EVERYDAY_RELATIONS if kind == Label.Kind.RELATION else {}
    return LabelIndex(everyday | known_labels(Label.Kind(kind)))


@lru_cache(maxsize=16)
def _reviewed_index(kind: str, dataset_id: int, stamp: object) -> LabelIndex:
    labels = ApprovedLabel.objects.filter(kind=kind, sample__dataset=dataset_id)
    return LabelIndex(Counter(labels.values_list("text", flat=True)))
