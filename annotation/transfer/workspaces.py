"""Making and clearing the places where imports work."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage
from django.db.models import Exists, OuterRef
from django.utils import timezone

from annotation.datasets.images import delete_image
from annotation.datasets.models import Dataset, Image, Sample
from annotation.graphs.models import Candidate, ShouldKnow
from annotation.transfer.models import Workspace

LIFETIME = timedelta(days=2)


def new_workspace() -> Workspace:
    _discard_abandoned()
    return Workspace.objects.create()


def on_dataset_deleted(**signal: Any) -> None:
    _discard_abandoned()
    _delete_unused_photos()


@contextmanager
def temporary_workspace() -> Iterator[Workspace]:
    workspace = new_workspace()
    try:
        yield workspace
    finally:
        discard_workspace(workspace)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A folder on this machine. Not the system's temporary one, which is often too small for a benchmark."""
    (parent := settings.HOME / "scratch").mkdir(exist_ok=True)
    for abandoned in parent.iterdir():
        with suppress(OSError):
            if time.time() - abandoned.stat().st_mtime > LIFETIME.total_seconds():
                shutil.rmtree(abandoned)
    with TemporaryDirectory(dir=parent) as folder:
        yield Path(folder)


def discard_workspace(workspace: Workspace) -> None:
    discard_staged_rows(workspace)
    delete_folder(workspace.folder)
    Workspace.objects.filter(pk=workspace.pk).delete()
    _delete_unused_photos()


def discard_staged_rows(workspace: Workspace) -> None:
    for manager in (Candidate.objects, ShouldKnow.objects, Sample.with_staged, Dataset.with_staged):
        staged = manager.filter(staging=workspace.pk)
        while ids := list(staged.values_list("pk", flat=True)[:500]):
            staged.filter(pk__in=ids).delete()


def delete_folder(folder: str) -> None:
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        for name in files:
            default_storage.delete(folder + name)
        for name in folders:
            delete_folder(f"{folder}{name}/")
        default_storage.delete(folder)


def _discard_abandoned() -> None:
    for abandoned in Workspace.objects.filter(created_at__lt=timezone.now() - LIFETIME):
        discard_workspace(abandoned)


def _delete_unused_photos() -> None:
    """An unfinished import may count on any stored photo, so while there is one, the last to end does this."""
    unused = Image.objects.filter(
        ~Exists(Sample.with_staged.filter(image=OuterRef("pk"))), ~Exists(Workspace.objects.all())
    )
    for digest in list(unused.values_list("pk", flat=True)):
        if unused.filter(pk=digest).exists():
            delete_image(digest)
