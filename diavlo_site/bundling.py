"""The --bundle option of the commands that write a run's files."""

from argparse import ArgumentTypeError
from pathlib import Path

from django.core.management import CommandError, CommandParser

from annotation.formats.archives import is_archive
from annotation.formats.whole_files import written_whole
from diagnosis.runs.bundles import bundle_chunks
from diagnosis.runs.models import Run


def add_bundle_argument(parser: CommandParser) -> None:
    parser.add_argument("--bundle", type=_zip_path, metavar="FILE.zip", help="write the run for import_run elsewhere")


def write_bundle(run: Run, path: Path) -> None:
    try:
        with written_whole(path) as file:
            file.writelines(bundle_chunks(run))
    except OSError as error:
        raise CommandError(f"Cannot write {path}: {error.strerror}. `diavlo export_run` can write it later.") from None


def _zip_path(text: str) -> Path:
    if not is_archive(Path(text)):
        raise ArgumentTypeError("must end in .zip")
    return Path(text)
