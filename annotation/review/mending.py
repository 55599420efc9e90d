"""Mending one misspelt label everywhere. Judgements keep their spelling; the label is read as the new one."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from annotation.accounts.models import User
from annotation.datasets.locking import lock_dataset
from annotation.datasets.models import Dataset
from annotation.review.models import Decision, Mending
from annotation.review.settling import settle
from annotation.review.turns import take_turns
from annotation.studies.models import Judgement


def mend_label(*, dataset: Dataset, old: str, new: str, reviewer: User) -> int:
    """Return how many samples hold the label. Asking again finishes a mending that was cut short."""
    if old == new:
        raise ValidationError("The two spellings are the same.")
    with transaction.atomic():
        lock_dataset(dataset.pk)
        in_force = dataset.mendings.filter(undone_at=None)
        if not in_force.filter(old=old, new=new).exists():
            if earlier := in_force.filter(old__in=[old, new]).first():
                raise ValidationError(f"“{earlier.old}” is already mended to “{earlier.new}”. Undo that first.")
            if not samples_with_label(dataset, old):
                raise ValidationError(f"No judged or reviewed triplet of {dataset.name} has the label “{old}”.")
            Mending.objects.create(dataset=dataset, old=old, new=new, reviewer=reviewer)
    return _respell(dataset, old, "Mended a label", reviewer)


def undo_mending(*, mending: Mending, reviewer: User) -> None:
    with transaction.atomic():
        lock_dataset(mending.dataset_id)
        Mending.objects.filter(pk=mending.pk, undone_at=None).update(undone_at=timezone.now())
    _respell(mending.dataset, mending.old, "Undid a mended label", reviewer)


def _respell(dataset: Dataset, label: str, note: str, reviewer: User) -> int:
    sample_ids = samples_with_label(dataset, label)
    take_turns(dataset, sample_ids, lambda batch: settle(dataset=dataset, sample_ids=batch, note=note, author=reviewer))
    return len(sample_ids)


def samples_with_label(dataset: Dataset, label: str) -> set[int]:
    """Including those where earlier mendings lead to it."""
    spellings = {label}
    for old, new in dataset.mendings.filter(undone_at=None).order_by("-pk").values_list("old", "new"):
        if new in spellings:
            spellings.add(old)
    has_it = Q(subject__in=spellings) | Q(relation__in=spellings) | Q(object__in=spellings)
    judged = Judgement.objects.filter(has_it, assignment__task__study__dataset=dataset)
    decided = Decision.objects.filter(has_it, sample__dataset=dataset)
    return {*judged.values_list("assignment__task__sample", flat=True), *decided.values_list("sample", flat=True)}
