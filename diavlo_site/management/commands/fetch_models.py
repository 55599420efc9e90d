from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from annotation.jobs.errors import JobError
from diavlo_site.needs import add_helper_arguments, models_needed
from workers.adapters.checkpoints import fetch


class Command(BaseCommand):
    help = "Download every model that a run needs, for a machine that is offline."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("models", nargs="*", metavar="NAME", help="a model to diagnose: a preset or a hub id")
        add_helper_arguments(parser)
        parser.add_argument("--to", type=Path, metavar="DIR", help="default: this machine's Hugging Face cache")

    def handle(self, *, to: Path | None, **chosen: Any) -> None:
        faults = []
        for name in models_needed(chosen):
            try:
                snapshot = fetch(name, cache=to)
            except JobError as error:
                faults.append(str(error))
                continue
            size = sum(path.stat().st_size for path in snapshot.rglob("*") if path.is_file())
            self.stdout.write(f"{name}: revision {snapshot.name}, {size / 10**6:,.0f} MB")
        if faults:
            raise CommandError("\n".join([*faults, "The same command fetches what is still missing."]))
        if to:
            self.stdout.write(f"Where they are used, set HF_HUB_OFFLINE=1, and HF_HUB_CACHE to your copy of {to}.")
