"""An upload's life: received, checked by jobs, then confirmed or discarded."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from annotation.accounts.models import User
from annotation.datasets.models import Dataset
from annotation.formats.faults import BadValue, shown
from annotation.jobs.control import cancel_job, start_job
from annotation.jobs.errors import Interrupted
from annotation.jobs.models import Job
from annotation.jobs.stages import STATISTICS_QUEUE, WHOLE_JOB, Stage
from annotation.transfer.models import Upload
from annotation.transfer.options import Options, clean_dataset_name
from annotation.transfer.workspaces import discard_workspace, new_workspace

MAX_NAME_BYTES = 200

READ = Stage("import_read", "Reading the files", STATISTICS_QUEUE, essential=True)
CHECK = Stage("import_check", "Checking photos", STATISTICS_QUEUE, batch=100, essential=True)
PREVIEW = Stage("import_preview", "Comparing with the dataset", STATISTICS_QUEUE, phase=1, essential=True)
STORE = Stage("import_store", "Storing photos", STATISTICS_QUEUE, batch=400, essential=True)
PUBLISH = Stage("import_publish", "Storing samples and triplets", STATISTICS_QUEUE, phase=1, essential=True)


def start_upload(
    *,
    kind: str,
    dataset_name: str,
    files: Sequence[UploadedFile],
    images: Sequence[UploadedFile],
    options: Options,
    preview: bool,
    author: User,
) -> Upload:
    dataset_name = clean_dataset_name(dataset_name)
    dataset = Dataset.objects.filter(name=dataset_name).first()
    if kind == Upload.Kind.GRAPHS and dataset is None:
        raise BadValue(f"There is no dataset named {shown(dataset_name)}. Import its samples first.")
    names = [str(file.name) for file in images]
    if len(set(names)) < len(names):
        raise BadValue("Two photos have the same name. Send them in a zip, which keeps their folders.")
    if too_long := [file.name for file in (*files, *images) if len(str(file.name).encode()) > MAX_NAME_BYTES]:
        raise BadValue(f"The file name {shown(too_long[0])} is over {MAX_NAME_BYTES} bytes long.")
    workspace = new_workspace()

    def keep(file: UploadedFile, folder: str) -> str:
        return default_storage.save(f"{workspace.folder}{folder}/{Path(str(file.name)).name}", file)

    try:
        upload = Upload(
            kind=kind,
            dataset_name=dataset_name,
            dataset=dataset,
            files=[keep(file, f"files/{number}") for number, file in enumerate(files)],
            images=[keep(file, "photos") for file in images],
            options=asdict(options),
            preview=preview,
            workspace=workspace,
            author=author,
        )
        with transaction.atomic():
            upload.save()
            queue_stages(upload, {READ if kind == Upload.Kind.SAMPLES else PREVIEW: [WHOLE_JOB]})
    except Exception:
        discard_workspace(workspace)
        raise
    return upload


@transaction.atomic
def confirm_upload(upload: Upload, *, skip_bad: bool) -> None:
    """Store what the preview showed. Confirming twice is harmless."""
    upload.refresh_from_db(from_queryset=Upload.objects.select_for_update())
    if upload.status in (Upload.State.STORING, Upload.State.DONE):
        return
    if upload.status not in Upload.WAITING:
        raise BadValue(f"This import is {upload.status}, so it cannot be stored.")
    if upload.status == Upload.State.FAULTY and not skip_bad:
        raise BadValue("Some rows have faults. Choose to skip them, or upload corrected files.")
    move_on(upload, state=Upload.State.STORING, options={**upload.options, "skip_bad": skip_bad})
    photos = {STORE: upload.photos_to_store} if upload.photos_to_store else {}
    queue_stages(upload, {**photos, PUBLISH: [WHOLE_JOB]})


def discard_upload(upload: Upload) -> None:
    if not Upload.objects.filter(pk=upload.pk).exclude(state=Upload.State.DONE).update(state=Upload.State.DISCARDED):
        raise BadValue("This import is stored already.")
    upload.refresh_from_db()
    at_work = upload.job is not None and upload.job.steps.filter(lease__isnull=False).exists()
    if upload.job:
        cancel_job(upload.job)
    # A worker that is interrupted clears the workspace itself.
    if upload.workspace and not at_work:
        discard_workspace(upload.workspace)


def queue_stages(upload: Upload, steps: Mapping[Stage, Sequence[int]]) -> None:
    """Each part of an upload's work is a job of its own, since only the part before can tell its size."""
    job = start_job(title=str(upload), steps=steps, parameters={"upload": upload.pk}, priority=Job.Priority.SHORT)
    move_on(upload, job=job)


def move_on(upload: Upload, **fields: Any) -> None:
    """Save these fields, unless the upload was discarded since it was read."""
    if not Upload.objects.filter(pk=upload.pk, state=upload.state).update(**fields):
        raise Interrupted
    for name, value in fields.items():
        setattr(upload, name, value)
