from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from annotation.datasets.naming import dataset_named
from annotation.formats.faults import BadValue
from annotation.formats.whole_files import written_whole
from annotation.transfer.exports import EXPORTS, Snapshot

SUFFIXES = {
    "samples": {".jsonl": "samples.jsonl", ".csv": "samples.csv", ".zip": "bundle.zip"},
    "should-knows": {".jsonl": "should-knows.jsonl", ".csv": "should-knows.csv", ".json": "should-knows.json"},
    "candidates": {".json": "candidates.json"},
    "causal-graphs": {".jsonl": "causal-graphs.jsonl"},
}


class Command(BaseCommand):
    help = "Write a dataset, or its triplets or causal graphs alone, to a file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("dataset")
        parser.add_argument(
            "--out",
            type=Path,
            required=True,
            metavar="FILE",
            help=".jsonl or .csv; .zip for a bundle with the photos; .json for triplets in Visual Genome's layout.",
        )
        parser.add_argument(
            "--what",
            choices=SUFFIXES,
            default="samples",
            help="Default: samples, with their triplets and causal graphs.",
        )
        parser.add_argument("--sk-version", type=int, metavar="N", help="Default: the latest.")
        parser.add_argument("--no-images", action="store_true", help="Write no images/ folder beside the file.")

    def handle(self, *args: Any, dataset: str, out: Path, what: str, **options: Any) -> None:
        out = Path(out)
        if not (name := SUFFIXES[what].get(out.suffix.lower())):
            raise CommandError(f"For {what}, --out must end in one of: {', '.join(SUFFIXES[what])}.", returncode=2)
        try:
            snapshot = Snapshot(dataset_named(dataset), options["sk_version"])
            if name.startswith("samples.") and not options["no_images"]:
                for path, read in snapshot.images():
                    if not (out.parent / path).exists():
                        _write_whole(out.parent / path, [read()])
            _write_whole(out, EXPORTS[name].chunks(snapshot))
        except (BadValue, OSError) as error:
            raise CommandError(error) from None
        self.stderr.write(f"Wrote {out}, with version {snapshot.version} of the SHOULD-KNOWs.", style_func=str)


def _write_whole(path: Path, chunks: Iterable[bytes]) -> None:
    with written_whole(path) as file:
        file.writelines(chunks)
