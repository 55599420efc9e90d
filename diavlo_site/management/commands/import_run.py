from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from annotation.datasets.naming import dataset_named
from annotation.formats.faults import BadInput
from diagnosis.runs.importing import import_run
from diagnosis.runs.options import RunOptions
from diavlo_site import run_commands as common


class Command(BaseCommand):
    help = "Analyse a model's replies that were collected elsewhere."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("dataset", metavar="DATASET")
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument("--model", required=True, metavar="NAME", help="the model that gave the replies")
        common.add_analysis_arguments(parser)
        common.add_file_arguments(parser)

    def handle(self, *, dataset: str, file: Path, **chosen: Any) -> None:
        common.check_destinations(chosen["out"], chosen["summary"], sources=[file])
        try:
            run = import_run(dataset=dataset_named(dataset), path=file, options=RunOptions.from_choices(chosen))
        except BadInput as error:
            raise CommandError(f"Nothing was imported.\n{error}") from None
        except ValueError as error:
            raise CommandError(error, returncode=common.WRONG_USAGE) from None
        self.stdout.write(str(run.pk))
        self.stdout.flush()
        common.exit_on_failures(common.see_through(self, run, run.queued_job, chosen))
