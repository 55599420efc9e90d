"""Making and clearing the places where imports work."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import UUID

from django.conf import settings
from django.core.files.storage import default_storage
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from annotation.datasets.images import delete_image
from annotation.datasets.models import Dataset, Image, Sample
from annotation.datasets.removal import DELETED
from annotation.graphs.models import Candidate, ShouldKnow
from annotation.jobs.batching import in_turns
from annotation.jobs.models import Job
from annotation.transfer.models import Upload, Workspace

LIFETIME = timedelta(days=2)
SCRATCH_PREFIX = "diavlo-import-"
"""The home may be a folder that already has a `scratch` of its owner's."""
SAMPLES_PER_DELETION = 100
TRIPLETS_PER_DELETION = 500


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
    for abandoned in parent.glob(f"{SCRATCH_PREFIX}*"):
        with suppress(OSError):
            if time.time() - abandoned.stat().st_mtime > LIFETIME.total_seconds():
                shutil.rmtree(abandoned)
    with TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=parent) as folder:
        yield Path(folder)


def discard_workspace(workspace: Workspace) -> None:
    _delete_hidden_rows(workspace.pk)
    _delete_folder(workspace.folder)
    Workspace.objects.filter(pk=workspace.pk).delete()
    _delete_unused_photos()


def _delete_hidden_rows(staging: UUID) -> None:
    """In short transactions, so that participants can save in between."""
    for manager, size in (
        (Candidate.objects, TRIPLETS_PER_DELETION),
        (ShouldKnow.objects, TRIPLETS_PER_DELETION),
        (Sample.with_staged, SAMPLES_PER_DELETION),
        (Dataset.with_staged, 1),
    ):
        hidden = manager.filter(staging=staging)
        for ids in in_turns(list(hidden.values_list("pk", flat=True)), size):
            hidden.filter(pk__in=ids).delete()


def _delete_folder(folder: str) -> None:
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        for name in files:
            default_storage.delete(folder + name)
        for name in folders:
            _delete_folder(f"{folder}{name}/")
        default_storage.delete(folder)


def _discard_abandoned() -> None:
    _delete_hidden_rows(DELETED)
    uploads = Upload.objects.filter(workspace=OuterRef("pk"))
    old = Q(created_at__lt=timezone.now() - LIFETIME) & ~Exists(uploads.filter(job__status__in=Job.ACTIVE))
    for abandoned in Workspace.objects.filter(old | Exists(uploads.filter(job__status=Job.Status.FAILED))):
        discard_workspace(abandoned)


def _delete_unused_photos() -> None:
    """An unfinished import may count on any stored photo, so while there is one, the last to end does this."""
    unused = Image.objects.filter(
        ~Exists(Sample.with_staged.filter(image=OuterRef("pk"))), ~Exists(Workspace.objects.all())
    )
    for digest in list(unused.values_list("pk", flat=True)):
        if unused.filter(pk=digest).exists():
            delete_image(digest)
