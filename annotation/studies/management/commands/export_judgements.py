from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from annotation.datasets.naming import dataset_named
from annotation.formats.whole_files import written_whole
from annotation.studies.exporting import CONTENT_TYPES, judgement_lines


class Command(BaseCommand):
    help = "Write what participants handed in, under pseudonyms."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("dataset")
        parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="ending in .jsonl or .csv")
        parser.add_argument("--study", type=int, metavar="NUMBER", help="default: all of the dataset's studies")

    def handle(self, *, dataset: str, out: Path, study: int | None, **options: Any) -> None:
        extension = out.suffix.lower().removeprefix(".")
        if extension not in CONTENT_TYPES:
            raise CommandError("The file's name must end in .jsonl or .csv.", returncode=2)
        studies = dataset_named(dataset).studies.all()
        if study is not None:
            studies = studies.filter(pk=study)
        if not studies:
            raise CommandError(f"{dataset} has no study{'' if study is None else f' {study}'}.")
        try:
            with written_whole(out) as file:
                file.writelines(line.encode() for line in judgement_lines(studies, extension))
        except OSError as error:
            raise CommandError(f"Cannot write {out}: {error.strerror}.") from error
        self.stdout.write(f"Wrote {out}.")
