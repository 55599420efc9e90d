from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from diavlo_site import run_commands as common


class Command(BaseCommand):
    help = "Write a run's results, summary or report."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("number", type=int, metavar="RUN")
        common.add_file_arguments(parser)

    def handle(self, *, number: int, out: Path | None, summary: Path | None, **options: Any) -> None:
        if not (out or summary):
            raise CommandError("Name a file with --out or --summary.", returncode=common.WRONG_USAGE)
        run = common.run_numbered(number)
        common.check_destinations(out, summary)
        common.write_files(common.with_current_labels(run), out=out, summary=summary)
