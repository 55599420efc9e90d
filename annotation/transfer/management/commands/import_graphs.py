from argparse import ArgumentParser
from typing import Any

from annotation.datasets.naming import dataset_named
from annotation.transfer.importing import import_graphs
from annotation.transfer.terminal import ImportCommand, add_option, positive


class Command(ImportCommand):
    help = "Add scene graphs to a dataset, as candidates or as SHOULD-KNOWs, or add causal graphs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        add_option(parser, "--curated", action="store_true")
        add_option(parser, "--top", type=positive, metavar="N")
        add_option(parser, "--short-side", type=positive, metavar="PX")
        add_option(parser, "--long-side", type=positive, metavar="PX")

    def handle(self, *args: Any, **given: Any) -> None:
        dataset = dataset_named(given["dataset"])
        self.run_import(given, lambda sources, options, bars: import_graphs(dataset, sources, options, progress=bars))
