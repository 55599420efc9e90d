"""What workers do for an upload. Between steps, its samples and photos wait in its workspace."""

import json
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from functools import partial, wraps
from itertools import chain
from pathlib import Path
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import FileSystemStorage, default_storage
from django.forms import model_to_dict

from annotation.datasets.models import Dataset, Image
from annotation.formats.archives import is_archive
from annotation.formats.boxes import Entry
from annotation.formats.causal_graphs import read_causal_graph
from annotation.formats.faults import BadInput, BadValue, Fault, Place
from annotation.formats.samples import SampleRecord
from annotation.graphs.triplets import stored_triplet
from annotation.jobs.claims import Claim
from annotation.jobs.errors import JobError, reason_to_end_job
from annotation.jobs.stages import WHOLE_JOB
from annotation.transfer.graph_reading import plan_graphs
from annotation.transfer.importing import BadRows, check_storable
from annotation.transfer.models import Upload, UploadedPhoto, Workspace
from annotation.transfer.options import Options, Sources
from annotation.transfer.photos import CheckedPhoto, check_photos, store_photos
from annotation.transfer.plans import Plan, plan_samples
from annotation.transfer.publishing import publish, stage
from annotation.transfer.reading import Inputs, Reading, open_inputs
from annotation.transfer.reports import Report, fault_fields, report_on
from annotation.transfer.sample_reading import read_samples
from annotation.transfer.uploads import CHECK, PREVIEW, confirm_upload, move_on, queue_stages
from annotation.transfer.workspaces import discard_workspace, scratch_folder, temporary_workspace

_SAMPLES_FILE = "samples.json"
_GRAPH_FIELDS = ("should_know", "candidates")


def _step(work: Callable[[Claim, Upload, Workspace], None]) -> Callable[[Claim], None]:
    @wraps(work)
    def handle(claim: Claim) -> None:
        upload = Upload.objects.get(pk=claim.job.parameters["upload"])
        if upload.workspace is None or upload.state not in Upload.WORKING:
            raise JobError("The upload was discarded.")
        workspace = upload.workspace
        try:
            work(claim, upload, workspace)
        except BadInput as error:
            with claim.finishing():
                move_on(upload, state=Upload.State.FAILED, report=asdict(Report(**fault_fields(error.faults))))
        except Exception as error:
            if reason_to_end_job(error):
                move_on(upload, state=Upload.State.FAILED)
            raise
        finally:
            if not Upload.objects.filter(pk=upload.pk, state__in=Upload.WORKING + Upload.WAITING).exists():
                discard_workspace(workspace)

    return handle


@_step
def read_files(claim: Claim, upload: Upload, workspace: Workspace) -> None:
    """Choose the samples, and unpack their photos for any worker to check."""
    with _inputs(claim, upload) as inputs:
        chosen = read_samples(inputs, Options(**upload.options))
        unreadable = {}
        for number, read in enumerate(chosen.photos):
            claim.check()
            try:
                _keep(workspace, f"unpacked/{number}", read())
            except BadValue as error:
                unreadable[number] = str(error)
    found = [vars(inputs.reading), [_packed(record) for record in chosen.records]]
    _keep(workspace, _SAMPLES_FILE, json.dumps(found).encode())
    numbers = [number for number in range(len(chosen.photos)) if number not in unreadable]
    with claim.finishing():
        UploadedPhoto.objects.bulk_create(
            UploadedPhoto(workspace=workspace, number=number, problem=problem) for number, problem in unreadable.items()
        )
        queue_stages(upload, {**({CHECK: numbers} if numbers else {}), PREVIEW: [WHOLE_JOB]})


@_step
def check_uploaded_photos(claim: Claim, upload: Upload, workspace: Workspace) -> None:
    readers = [partial(_kept, workspace, f"unpacked/{number}") for number in claim.items]
    rows = []
    for number, photo in zip(claim.items, check_photos(readers, workspace), strict=True):
        claim.check()
        found = {"problem": photo} if isinstance(photo, str) else {"image": model_to_dict(photo)}
        rows.append(UploadedPhoto(workspace=workspace, number=number, **found))
    with claim.finishing():
        UploadedPhoto.objects.bulk_create(rows)


@_step
def preview(claim: Claim, upload: Upload, workspace: Workspace) -> None:
    plan, reading = _plan(claim, upload, workspace)
    try:
        check_storable(plan, reading, skip_bad=False)
        state = Upload.State.READY
    except BadRows:
        state = Upload.State.FAULTY
    photos = workspace.photos.filter(problem="").values_list("number", "image")
    numbers = [number for number, image in photos if image and image["digest"] in plan.images]
    skip_bad = upload.options["skip_bad"]
    with claim.finishing():
        move_on(upload, state=state, report=asdict(report_on(plan, reading)), photos_to_store=numbers)
        if not upload.preview and (state == Upload.State.READY or skip_bad):
            confirm_upload(upload, skip_bad=skip_bad)


@_step
def store_uploaded_photos(claim: Claim, upload: Upload, workspace: Workspace) -> None:
    images = workspace.photos.filter(number__in=claim.items).values_list("image", flat=True)
    for _ in store_photos((Image(**image) for image in images if image), workspace):
        claim.check()
    with claim.finishing():
        pass


@_step
def publish_upload(claim: Claim, upload: Upload, workspace: Workspace) -> None:
    # Planned afresh, since the preview may be days old.
    plan, reading = _plan(claim, upload, workspace)
    check_storable(plan, reading, skip_bad=upload.options["skip_bad"])
    report = report_on(plan, reading)
    # Each attempt stages under an id of its own, so that one which died adds nothing to the next.
    with temporary_workspace() as attempt:
        for _ in chain(store_photos(plan.images.values(), workspace), stage(plan, attempt)):
            claim.check()
        with claim.finishing():
            dataset = publish(plan, attempt, reading, author=upload.author)
            move_on(upload, state=Upload.State.DONE, dataset=dataset, report=asdict(report))


def _plan(claim: Claim, upload: Upload, workspace: Workspace) -> tuple[Plan, Reading]:
    options, dataset = Options(**upload.options), Dataset.objects.filter(pk=upload.dataset_id or 0).first()
    if upload.kind == Upload.Kind.GRAPHS:
        if dataset is None:
            raise JobError("The dataset was deleted.")
        with _inputs(claim, upload) as inputs:
            return plan_graphs(dataset, inputs, options), inputs.reading
    read, packed = json.loads(_kept(workspace, _SAMPLES_FILE))
    faults = [Fault(Place(*place), message) for place, message in read["faults"]]
    reading = Reading(read["layouts"], Counter(read["skipped"]), faults, read["description"])
    photos: list[CheckedPhoto] = [
        Image(**row.image) if row.image else row.problem for row in workspace.photos.order_by("number")
    ]
    name = dataset.name if dataset else upload.dataset_name
    return plan_samples(name, [_unpacked(each) for each in packed], photos, replace=options.replace), reading


@contextmanager
def _inputs(claim: Claim, upload: Upload) -> Iterator[Inputs]:
    with scratch_folder() as scratch:
        files = [_on_disk(name, scratch) for name in upload.files]
        photos = [_on_disk(name, scratch) for name in upload.images]
        images = list(dict.fromkeys(path if is_archive(path) else path.parent for path in photos))
        with open_inputs(Sources(files, images, uploaded=True), lambda count: claim.check()) as inputs:
            yield inputs


def _on_disk(name: str, scratch: Path) -> Path:
    if isinstance(default_storage, FileSystemStorage):
        return Path(default_storage.path(name))
    (path := scratch / name).parent.mkdir(parents=True, exist_ok=True)
    with default_storage.open(name) as source, path.open("wb") as file:
        shutil.copyfileobj(source, file)
    return path


def _keep(workspace: Workspace, name: str, content: bytes) -> None:
    default_storage.delete(workspace.folder + name)  # An earlier attempt may have left part of it.
    default_storage.save(workspace.folder + name, ContentFile(content))


def _kept(workspace: Workspace, name: str) -> bytes:
    with default_storage.open(workspace.folder + name) as file:
        return file.read()


def _packed(record: SampleRecord) -> dict[str, Any]:
    packed = {each.name: getattr(record, each.name) for each in fields(record) if each.name not in ("image", "folders")}
    return packed | {"causal_graph": record.causal_graph and record.causal_graph.as_fields()}


def _unpacked(packed: dict[str, Any]) -> SampleRecord:
    for name in _GRAPH_FIELDS:
        packed[name] = [Entry(stored_triplet(*triplet), *notes) for triplet, *notes in packed[name]]
    packed["causal_graph"] = packed["causal_graph"] and read_causal_graph(packed["causal_graph"])
    return SampleRecord(**{**packed, "place": Place(*packed["place"]), "image": ()})
