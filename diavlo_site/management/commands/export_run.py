from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from diavlo_site import run_commands as common


class Command(BaseCommand):
    help = "Write a run's results, summary or report."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("number", type=int, metavar="RUN")
        common.add_file_arguments(parser)
        common.add_bundle_argument(parser)
        parser.add_argument("--report", type=Path, metavar="FILE.html", help="write a report that opens offline")

    def handle(self, *, number: int, **chosen: Any) -> None:
        from diagnosis.reports.offline import report_html

        files = [chosen[name] for name in ("out", "summary", "report", "bundle")]
        if not any(files):
            raise CommandError(
                "Name a file with --out, --summary, --report or --bundle.", returncode=common.WRONG_USAGE
            )
        run = common.run_numbered(number)
        common.check_destinations(*files)
        run = common.with_current_labels(run)
        common.write_files(run, chosen)
        if chosen["report"]:
            common.write_file(chosen["report"], [report_html(run)])
