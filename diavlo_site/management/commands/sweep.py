from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandParser

from annotation.jobs.stages import QUEUES
from annotation.jobs.sweeping import keep_watch, sweep


class Command(BaseCommand):
    help = "Keep handing lapsed steps back to the workers."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--health-file", type=Path, metavar="FILE", help="touch this every 5 s while all is well")

    def handle(self, *, health_file: Path | None, **options: Any) -> None:
        keep_watch(lambda: sweep(wake=QUEUES), health_file=health_file)
