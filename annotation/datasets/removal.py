"""Deleting is allowed only where nobody's work would go with it."""

from collections.abc import Iterable

from django.db import models, transaction
from django.dispatch import Signal

from annotation.datasets.models import Dataset, Sample

REMAKEABLE_APPS = {"datasets", "graphs", "transfer", "proposing"}
"""Their rows come from files or models. Any other app's, such as a study or a run, cost money or days."""

dataset_deleted = Signal()
"""Sent once the deletion is committed."""


class InUse(Exception):
    pass


def ids_in_use(model: type[models.Model], ids: Iterable[int]) -> set[int]:
    """Return those of the rows that any such work refers to."""
    used: set[int] = set()
    for link in model._meta.get_fields(include_hidden=True):
        if isinstance(link, models.ManyToOneRel) and link.field.model._meta.app_label not in REMAKEABLE_APPS:
            rows = link.field.model._base_manager.filter(**{f"{link.field.name}__in": ids})
            used.update(rows.order_by().values_list(link.field.name, flat=True).distinct())
    return used


def is_in_use(dataset: Dataset) -> bool:
    return bool(ids_in_use(Dataset, [dataset.pk]) or ids_in_use(Sample, dataset.samples.values_list("pk", flat=True)))


def delete_dataset(dataset: Dataset) -> None:
    with transaction.atomic():
        Dataset.objects.select_for_update().get(pk=dataset.pk)
        if is_in_use(dataset):
            raise InUse("Studies, reviews or runs rest on this dataset, so it cannot be deleted.")
        dataset.delete()
    dataset_deleted.send(Dataset)
