from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from annotation.datasets.naming import dataset_named
from annotation.formats.archives import is_archive
from annotation.formats.faults import BadInput
from diagnosis.runs.importing import import_bundle, import_run
from diagnosis.runs.models import Run
from diagnosis.runs.options import RunOptions
from diavlo_site import run_commands as common


class Command(BaseCommand):
    help = "Analyse a model's replies that were collected elsewhere."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("dataset", metavar="DATASET")
        parser.add_argument("file", type=Path, metavar="FILE", help="JSON Lines, or a bundle (.zip)")
        parser.add_argument("--model", metavar="NAME", help="the model that gave the replies; a bundle names its own")
        common.add_analysis_arguments(parser)
        common.add_file_arguments(parser)

    def handle(self, *, dataset: str, file: Path, **chosen: Any) -> None:
        common.check_destinations(chosen["out"], chosen["summary"], sources=[file])
        with common.refusals(code=common.WRONG_USAGE):
            try:
                run = _imported(dataset, file, chosen)
            except BadInput as error:
                raise CommandError(f"Nothing was imported.\n{error}") from None
        common.announce(self, run.pk)
        common.exit_on_failures(common.see_through(self, run, run.queued_job, chosen))


def _imported(dataset: str, file: Path, chosen: dict[str, Any]) -> Run:
    options = RunOptions.from_choices(chosen)
    if not is_archive(file):
        if not options.model:
            raise ValueError("Name the model that gave the replies, with --model.")
        return import_run(dataset=dataset_named(dataset), path=file, options=options)
    if options != RunOptions(""):
        raise ValueError(
            "A bundle brings its own model and settings. `diavlo relabel` can change its thresholds later."
        )
    return import_bundle(dataset=dataset_named(dataset), path=file)
