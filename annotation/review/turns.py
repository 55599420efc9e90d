"""Work on many samples, in turns with the participants who need the dataset's lock to hand in."""

import time
from collections.abc import Callable, Iterable

from django.db import transaction

from annotation.datasets.models import Dataset
from annotation.graphs.batching import batched
from annotation.studies.leasing import lock_work

SAMPLES_PER_TURN = 100
PAUSE_SECONDS = 0.12
"""SQLite keeps no queue: a writer that waits tries again every tenth of a second."""


def take_turns(dataset: Dataset, sample_ids: Iterable[int], work: Callable[[list[int]], object]) -> None:
    """Each turn commits by itself, so `work` must be harmless to repeat."""
    for number, batch in enumerate(batched(sorted(sample_ids), SAMPLES_PER_TURN)):
        if number:
            time.sleep(PAUSE_SECONDS)
        with transaction.atomic():
            lock_work(dataset.pk)
            work(batch)
