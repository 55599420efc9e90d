"""How studies reach review, which lies above them."""

from django.dispatch import Signal

work_changed = Signal()
"""The counted work on `sample_ids` of `dataset` has changed, or whether more is coming. Sent under `lock_dataset`."""

verified_triplets_wanted = Signal()
"""Receivers return the triplets of `sample` that have passed verification, approved or not."""
