from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser
from django.template.defaultfilters import pluralize

from annotation.datasets.naming import dataset_named
from annotation.jobs.profiles import PROFILES
from annotation.proposing.launching import CannotPropose, NothingToPropose, failures, start_proposing
from diavlo_site.waiting import EXIT_WITH_FAILURES, wait_for_job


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
        self.stdout.write(f"Proposed candidates for {proposing.samples} sample{pluralize(proposing.samples)}.")
        if empty := proposing.empty:
            self.stdout.write(f"No two related things were found for {empty} sample{pluralize(empty)}.")
        if failed := failures(proposing):
            lines = [f"{count} image{pluralize(count)} failed: {reason}" for reason, count in failed.items()]
            raise CommandError("\n".join(lines), returncode=EXIT_WITH_FAILURES)
