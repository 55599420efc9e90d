from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser

from annotation.datasets.naming import dataset_named
from annotation.jobs.profiles import PROFILES
from annotation.proposing.launching import CannotPropose, NothingToPropose, failures, start_proposing
from diagnosis.reports.wording import counted
from diavlo_site.run_commands import EXIT_WITH_FAILURES
from diavlo_site.waiting import printable, wait_for_job


class Command(BaseCommand):
    help = "Make candidate triplets for the samples that have none."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("dataset")
        parser.add_argument("--profile", choices=PROFILES, default=settings.PROFILE, help="the helper models")
        parser.add_argument(
            "--replace", action="store_true", help="also replace existing candidates; existing studies keep theirs"
        )

    def handle(self, *args: Any, dataset: str, profile: str, replace: bool, **options: Any) -> None:
        try:
            proposing = start_proposing(dataset=dataset_named(dataset), profile=profile, replace=replace)
        except NothingToPropose as reason:
            self.stdout.write(f"{reason} Add --replace to make new ones.")
            return
        except CannotPropose as error:
            raise CommandError(error) from None
        wait_for_job(proposing.job)
        proposing.refresh_from_db()
        self.stdout.write(f"Proposed candidates for {counted(proposing.samples, 'sample')}.")
        if empty := proposing.empty:
            self.stdout.write(f"No two related things were found for {counted(empty, 'sample')}.")
        if failed := failures(proposing):
            lines = [f"{counted(count, 'image')} failed: {printable(reason)}" for reason, count in failed.items()]
            raise CommandError("\n".join(lines), returncode=EXIT_WITH_FAILURES)
