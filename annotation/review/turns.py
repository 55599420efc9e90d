"""Work on many samples, in turns with the participants who need the dataset's lock to hand in."""

from collections.abc import Callable, Iterable

from django.db import transaction

from annotation.datasets.locking import lock_dataset
from annotation.datasets.models import Dataset
from annotation.jobs.batching import in_turns

SAMPLES_PER_TURN = 100


def take_turns(dataset: Dataset, sample_ids: Iterable[int], work: Callable[[list[int]], object]) -> None:
    """Each turn commits by itself, so `work` must be harmless to repeat."""
    for batch in in_turns(sorted(sample_ids), SAMPLES_PER_TURN):
        with transaction.atomic():
            lock_dataset(dataset.pk)
            work(batch)
