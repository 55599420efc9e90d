"""Deleting is allowed only where nobody's work would go with it."""

from collections.abc import Iterable
from uuid import UUID, uuid4

from django.db import models, transaction
from django.dispatch import Signal

from annotation.datasets.models import Dataset, Sample

REMAKEABLE_APPS = {"datasets", "graphs", "transfer", "proposing"}
"""Their rows come from files or models. Any other app's, such as a study or a run, cost money or days."""

DELETED = UUID(int=0)
"""In `staging`, hides a deleted dataset and its samples until their rows are gone."""

dataset_deleted = Signal()
"""Sent once the dataset is hidden, for its rows and photos to be removed."""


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
        locked = Dataset.objects.select_for_update().get(pk=dataset.pk)
        if is_in_use(dataset):
            raise InUse("Studies, reviews or runs rest on this dataset, so it cannot be deleted.")
        # Removing the rows here would keep SQLite's one writer, and so every study, for many seconds.
        locked.samples.update(staging=DELETED)
        locked.name, locked.staging = str(uuid4()), DELETED
        locked.save()
    dataset_deleted.send(Dataset)
