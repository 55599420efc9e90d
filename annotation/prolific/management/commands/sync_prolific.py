from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from annotation.prolific.client import ProlificError
from annotation.prolific.models import Listing
from annotation.prolific.syncing import sync


class Command(BaseCommand):
    help = "Fetch submissions' statuses from Prolific, and free the tasks of those who left."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "study", type=int, nargs="?", help="its number; default: all that Prolific has not completed"
        )

    def handle(self, *, study: int | None, **options: Any) -> None:
        listings = Listing.objects.exclude(prolific_id="").select_related("study")
        listings = listings.exclude(status="COMPLETED") if study is None else listings.filter(study=study)
        if study is not None and not listings:
            raise CommandError(f"There is no study {study} that is connected to Prolific.")
        faults = []
        for listing in listings:
            try:
                self.stdout.write(f"Study {listing.pk}. {sync(listing)}")
            except ProlificError as error:
                faults.append(f"Study {listing.pk}. {error}")
        if faults:
            raise CommandError("\n".join(faults))
