from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from annotation.datasets.models import Label
from annotation.datasets.vocabulary import add_labels, known_labels
from annotation.formats.faults import BadInput
from annotation.formats.vocabularies import read_dictionary, read_label_list


class Command(BaseCommand):
    help = "Add labels to those that autocomplete suggests."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="An IETrans dictionary (.json), or a list with one label a line.")
        parser.add_argument("--kind", choices=Label.Kind.values, help="What a plain list holds.")

    def handle(self, *args: Any, file: Path, kind: str | None, **options: Any) -> None:
        is_dictionary = file.suffix.lower() == ".json"
        if not is_dictionary and not kind:
            raise CommandError("Say what this list holds: --kind concept or --kind relation.", returncode=2)
        try:
            vocabulary = read_dictionary(file) if is_dictionary else {str(kind): read_label_list(file)}
        except BadInput as error:
            raise CommandError(error) from None
        for name, counts in vocabulary.items():
            new = counts.keys() - known_labels(Label.Kind(name)).keys()
            add_labels(Label.Kind(name), counts)
            self.stdout.write(f"{name.capitalize()}s: {len(counts):,} read, {len(new):,} new.")
