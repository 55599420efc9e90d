from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from diavlo_site import run_commands as common
from diavlo_site.bundling import add_bundle_argument, write_bundle


class Command(BaseCommand):
    help = "Write a run's results, summary or report."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("number", type=int, metavar="RUN")
        common.add_file_arguments(parser)
        add_bundle_argument(parser)
        parser.add_argument("--report", type=Path, metavar="FILE.html", help="write a report that opens offline")

    def handle(
        self, *, number: int, out: Path | None, summary: Path | None, report: Path | None, **options: Any
    ) -> None:
        from diagnosis.reports.offline import report_html

        bundle = options["bundle"]
        if not (out or summary or report or bundle):
            raise CommandError(
                "Name a file with --out, --summary, --report or --bundle.", returncode=common.WRONG_USAGE
            )
        run = common.run_numbered(number)
        common.check_destinations(out, summary, report, bundle)
        run = common.with_current_labels(run)
        common.write_files(run, out=out, summary=summary)
        if bundle:
            write_bundle(run, bundle)
        if report:
            common.write_text(report, [report_html(run)])
