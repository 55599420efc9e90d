import argparse
import os
from pathlib import Path

from benchmarks import scale
from benchmarks.installation import installed, tidy_database
from benchmarks.scale.tables import Timing, print_timings

PARTS = ("pages", "downloads", "actions", "commands")


def main() -> None:
    parser = argparse.ArgumentParser(description=scale.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--samples", type=int, nargs="+", default=[20, 10_000], metavar="N")
    parser.add_argument("--only", default="", metavar="REGEX", help="of URLs' names and paths, or of commands")
    parser.add_argument("--home", type=Path, metavar="FOLDER")
    parser.add_argument("--photos", type=Path, metavar="FOLDER", help="JPEGs to import (default: blurred noise)")
    options = parser.parse_args()
    with installed(options.home):
        measure(options.samples, options.parts, options.only, options.photos)


def measure(sizes: list[int], parts: list[str], only: str, photos: Path | None) -> None:
    from django.db import connection

    from benchmarks.scale.commands import time_commands
    from benchmarks.scale.datasets import synthetic_dataset
    from benchmarks.scale.pages import time_pages

    datasets = {size: synthetic_dataset(size) for size in sizes}
    tidy_database()
    print(f"{connection.display_name}; load average {os.getloadavg()[0]:.1f}")
    timings: dict[int, list[Timing]] = {size: [] for size in sizes}
    for size, dataset in datasets.items():
        if set(parts) != {"commands"}:
            timings[size] += time_pages(dataset, only, parts)
        if "commands" in parts:
            timings[size] += time_commands(dataset, only, photos)
    print_timings(timings)


if __name__ == "__main__":
    main()
