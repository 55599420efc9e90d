"""A whole import in this process. Uploads take the same steps as jobs."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from annotation.datasets.models import Dataset
from annotation.formats.faults import BadInput
from annotation.transfer.graph_reading import plan_graphs
from annotation.transfer.models import Workspace
from annotation.transfer.options import Options, Sources, clean_dataset_name
from annotation.transfer.photos import check_photos, store_photos
from annotation.transfer.plans import Plan, plan_samples
from annotation.transfer.publishing import publish, rows_to_stage, stage
from annotation.transfer.reading import Reading, Tick, open_inputs
from annotation.transfer.reports import Report, report_on
from annotation.transfer.sample_reading import read_samples
from annotation.transfer.workspaces import temporary_workspace

Progress = Callable[[str, int | None], Tick]
"""Given a stage's title and size, returns what to tell of its advance."""


class BadRows(BadInput):
    """Some rows have faults; the others could be stored."""


class Imported(NamedTuple):
    dataset: Dataset
    report: Report


def _quietly(title: str, total: int | None) -> Tick:
    return lambda count: None


def import_samples(name: str, sources: Sources, options: Options, *, progress: Progress = _quietly) -> Imported:
    name = clean_dataset_name(name)
    with temporary_workspace() as workspace:
        with open_inputs(sources, progress("Reading records", None)) as inputs:
            chosen = read_samples(inputs, options)
            tick, photos = progress("Checking photos", len(chosen.photos)), []
            for photo in check_photos(chosen.photos, workspace):
                photos.append(photo)
                tick(1)
        plan = plan_samples(name, chosen.records, photos, replace=options.replace)
        return _carry_out(plan, inputs.reading, options, workspace, progress)


def import_graphs(dataset: Dataset, sources: Sources, options: Options, *, progress: Progress = _quietly) -> Imported:
    with open_inputs(sources, progress("Reading graphs", None)) as inputs:
        plan = plan_graphs(dataset, inputs, options)
    with temporary_workspace() as workspace:
        return _carry_out(plan, inputs.reading, options, workspace, progress)


def check_storable(plan: Plan, reading: Reading, *, skip_bad: bool) -> None:
    if faults := reading.faults + plan.faults:
        if not (plan.new or plan.counts["updated"] or plan.counts["unchanged"]):
            raise BadInput(faults)
        if not skip_bad:
            raise BadRows(faults)


def _carry_out(plan: Plan, reading: Reading, options: Options, workspace: Workspace, progress: Progress) -> Imported:
    check_storable(plan, reading, skip_bad=options.skip_bad)
    report = report_on(plan, reading)
    _follow(store_photos(plan.images.values(), workspace), "Storing photos", len(plan.images), progress)
    _follow(stage(plan, workspace), "Storing samples and triplets", rows_to_stage(plan), progress)
    return Imported(publish(plan, workspace, reading), report)


def _follow(counts: Iterable[int], title: str, total: int, progress: Progress) -> None:
    tick = (progress if total else _quietly)(title, total)
    for count in counts:
        tick(count)
