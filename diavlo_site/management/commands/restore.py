from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from diavlo_site.backups import BackupError
from diavlo_site.backups.restoring import restore_backup


class Command(BaseCommand):
    help = "Fill a new installation from a backup, on SQLite or PostgreSQL."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE.zip")

    def handle(self, *, file: Path, **options: Any) -> None:
        try:
            rows, files, made_at, missing_photos = restore_backup(file)
        except BackupError as error:
            raise CommandError(f"Nothing was restored. {error}") from None
        self.stdout.write(f"Restored {rows:,} rows and {files:,} files, as they were at {made_at} UTC.")
        if missing_photos:
            raise CommandError(
                f"The backup lacks photos that its samples need: {missing_photos:,}. "
                "Copy the stored files over from the server that it came from."
            )
