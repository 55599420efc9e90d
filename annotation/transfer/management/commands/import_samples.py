from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.transfer.importing import import_samples
from annotation.transfer.terminal import ImportCommand, add_option, positive


class Command(ImportCommand):
    help = "Bring questions and their photos into a dataset."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--images", type=Path, metavar="DIR", help="The photos' folder or zip, if not by the file.")
        add_option(parser, "--category", "categories", action="append", metavar="NAME")
        add_option(parser, "--prefix", "prefixes", action="append", metavar="WORDS")
        add_option(parser, "--per-category", type=positive, metavar="N")
        add_option(parser, "--pick", type=positive, metavar="N")
        add_option(parser, "--seed", type=int, metavar="N")
        add_option(parser, "--open", "make_open", action="store_true")
        add_option(parser, "--question", metavar="TEXT")
        add_option(parser, "--kind", "default_kind", choices=["short", "open"])

    def handle(self, *args: Any, **given: Any) -> None:
        self.run_import(
            given, lambda sources, options, bars: import_samples(given["dataset"], sources, options, progress=bars)
        )
