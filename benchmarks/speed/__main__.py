import argparse
import os
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import geometric_mean

import django
from django.core.management import call_command

import benchmarks.speed
from benchmarks.speed.cells import QUESTIONS, Cell, Timing, make_cells
from diagnosis.inference.protocols import PRECISIONS, ModelChoice

LOW_SIZE = 512


def main() -> None:
    parser = argparse.ArgumentParser(
        description=benchmarks.speed.__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("samples", type=Path, help="DiaVLo samples, whose `should_know` boxes give the concepts")
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    parser.add_argument("--precision", choices=PRECISIONS, default="float32")
    parser.add_argument("--kinds", nargs="+", choices=QUESTIONS, default=list(QUESTIONS))
    parser.add_argument("--concepts", nargs="+", type=int, default=[3, 6, 10])
    parser.add_argument("--sizes", nargs="+", type=int, default=[0, LOW_SIZE], help="0 is the model's own resolution")
    parser.add_argument("--images", type=int, default=8, help="how many A and B are timed on")
    parser.add_argument("--batches", nargs="+", type=int, default=[4, 8], help="B takes the best of these and 1")
    parser.add_argument("--quick", action="store_true", help="for tuning: one choice, three concepts, two images")
    given = parser.parse_args()
    if given.quick:
        given.kinds, given.concepts, given.images, given.batches = ["choice"], [3], 2, [2]
    cells = list(make_cells(given.samples, given.kinds, given.concepts, [size or None for size in given.sizes]))
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(
            DIAVLO_HOME=home, DJANGO_SETTINGS_MODULE="diavlo_site.settings", HF_HUB_DISABLE_PROGRESS_BARS="1"
        )
        os.environ.update(DATABASE_URL="", REDIS_URL="", DIAVLO_S3_BUCKET="")
        django.setup()
        call_command("migrate", verbosity=0)
        _compare(cells, ModelChoice(given.model, precision=given.precision), given.images, given.batches)


def _compare(cells: Sequence[Cell], choice: ModelChoice, images: int, batches: Sequence[int]) -> None:
    # A process for each side, so that neither's memory counts against the other.
    own, other = (ProcessPoolExecutor(1, get_context("spawn"), django.setup) for _ in range(2))
    from benchmarks.speed.ours import time_ours
    from benchmarks.speed.stock import time_stock

    rows = []
    with own, other:
        for cell in cells:
            ours = own.submit(time_ours, cell, choice).result()
            paper, batched = other.submit(time_stock, cell, choice, ours, images, batches).result()
            rows.append((cell, paper, batched, ours))
            print(f"{cell}: {paper.total / ours.total:.1f} x A, {batched.total / ours.total:.1f} x B")
            for name, timing in zip("ABC", (paper, batched, ours), strict=True):
                stages = ", ".join(f"{stage} {seconds:.1f}" for stage, seconds in timing.seconds.items())
                print(f"  {name}: {timing.total:7.1f} s ({stages}); peak {timing.peak_bytes / 1e9:.1f} GB", flush=True)
    for size in dict.fromkeys(cell.image_size for cell in cells):
        gains = [(a.total / c.total, b.total / c.total) for cell, a, b, c in rows if cell.image_size == size]
        over_a, over_b = map(geometric_mean, zip(*gains, strict=True))
        print(f"Geometric mean at {size or 'default'} resolution: {over_a:.1f} x A, {over_b:.1f} x B")
    _print_agreement([(paper, ours) for _, paper, _, ours in rows])


def _print_agreement(timings: Sequence[tuple[Timing, Timing]]) -> None:
    pairs = [(answer, ours.answers[hidden]) for paper, ours in timings for hidden, answer in paper.answers.items()]
    gaps = [abs(stock[1] - own[1]) for stock, own in pairs if stock[1] is not None and own[1] is not None]
    print(
        f"Answers equal stock generate's on {sum(stock[0] == own[0] for stock, own in pairs)} of {len(pairs)} images."
    )
    if gaps:
        print(f"Probabilities differ by at most {max(gaps):.1e}, over {len(gaps)} images.")


if __name__ == "__main__":
    main()
