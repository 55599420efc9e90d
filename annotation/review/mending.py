"""Mending one misspelt label everywhere. Judgements keep their spelling; the label is read as the new one."""

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from annotation.accounts.models import User
from annotation.datasets.models import Dataset
from annotation.review.models import Decision, Mending
from annotation.review.settling import settle
from annotation.studies.leasing import lock_work
from annotation.studies.models import Judgement


@transaction.atomic
def mend_label(*, dataset: Dataset, old: str, new: str, reviewer: User) -> int:
    """Return how many samples hold the label."""
    lock_work(dataset.pk)
    if old == new:
        raise ValidationError("The two spellings are the same.")
    in_force = dataset.mendings.filter(undone_at=None)
    if earlier := in_force.filter(old__in=[old, new]).first():
        raise ValidationError(f"“{earlier.old}” is already mended to “{earlier.new}”. Undo that first.")
    sample_ids = samples_with_label(dataset, old)
    if not sample_ids:
        raise ValidationError(f"No judged or reviewed triplet of {dataset.name} has the label “{old}”.")
    Mending.objects.create(dataset=dataset, old=old, new=new, reviewer=reviewer)
    settle(dataset=dataset, sample_ids=sample_ids, note="Mended a label", author=reviewer)
    return len(sample_ids)


@transaction.atomic
def undo_mending(*, mending: Mending, reviewer: User) -> None:
    lock_work(mending.dataset_id)
    if Mending.objects.filter(pk=mending.pk, undone_at=None).update(undone_at=timezone.now()):
        sample_ids = samples_with_label(mending.dataset, mending.old)
        settle(dataset=mending.dataset, sample_ids=sample_ids, note="Undid a mended label", author=reviewer)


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
