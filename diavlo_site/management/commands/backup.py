from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from diavlo_site.backups import BackupError
from diavlo_site.backups.writing import write_backup


class Command(BaseCommand):
    help = "Write the whole database and every stored file to one zip."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE.zip")

    def handle(self, *, file: Path, **options: Any) -> None:
        try:
            written = write_backup(file)
        except (BackupError, OSError) as error:
            raise CommandError(f"No backup was made. {error}") from None
        size = file.stat().st_size / 10**6
        self.stdout.write(f"Wrote {file}: {written.rows:,} rows and {written.files:,} files, in {size:,.1f} MB.")
        if written.missing_photos:
            raise CommandError(
                f"It lacks photos that the storage does not hold: {written.missing_photos:,}. "
                "Are DIAVLO_HOME and DIAVLO_S3_BUCKET those of the server?"
            )
