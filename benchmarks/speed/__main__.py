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
from workers.adapters.hardware import best_device, best_precision

LOW_SIZE = 512


def main() -> None:
    parser = argparse.ArgumentParser(
        description=benchmarks.speed.__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("instances", nargs="+", type=Path, help="COCO's instances_SPLIT.json, beside the folder SPLIT")
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    parser.add_argument("--precision", choices=PRECISIONS, help="by default, the one that a run would take")
    parser.add_argument("--kinds", nargs="+", choices=QUESTIONS, default=list(QUESTIONS))
    parser.add_argument("--concepts", nargs="+", type=int, default=[3, 6, 10])
    parser.add_argument("--sizes", nargs="+", type=int, default=[0, LOW_SIZE], help="0 is the model's own resolution")
    parser.add_argument(
        "--images", type=int, help="how many A and B are timed on: by default 4, and 8 for open answers"
    )
    parser.add_argument("--unbatched", action="store_true", help="leave out B's batch, when only the answers matter")
    parser.add_argument("--quick", action="store_true", help="for tuning: one choice, three concepts, two images")
    given = parser.parse_args()
    if given.quick:
        given.kinds, given.concepts, given.images = ["choice"], [3], 2
    cells = list(make_cells(given.instances, given.kinds, given.concepts, [size or None for size in given.sizes]))
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(
            DIAVLO_HOME=home, DJANGO_SETTINGS_MODULE="diavlo_site.settings", HF_HUB_DISABLE_PROGRESS_BARS="1"
        )
        os.environ.update(DATABASE_URL="", REDIS_URL="", DIAVLO_S3_BUCKET="")
        django.setup()
        call_command("migrate", verbosity=0)
        choice = ModelChoice(given.model, precision=given.precision or best_precision(best_device()))
        print(f"{choice.name} in {choice.precision}")
        _compare(cells, choice, given.images, batched=not given.unbatched)


def _compare(cells: Sequence[Cell], choice: ModelChoice, images: int | None, *, batched: bool) -> None:
    # A process for each side, so that neither's memory counts against the other.
    own, other = (ProcessPoolExecutor(1, get_context("spawn"), django.setup) for _ in range(2))
    from benchmarks.speed.ours import time_ours
    from benchmarks.speed.stock import time_stock

    rows = []
    with own, other:
        for cell in cells:
            ours = own.submit(time_ours, cell, choice).result()
            timed = images or (8 if cell.kind == "open" else 4)
            paper, stock = other.submit(time_stock, cell, choice, ours, timed, batched).result()
            rows.append((cell, paper, stock, ours))
            print(f"{cell}: {paper.total / ours.total:.1f} x A, {stock.total / ours.total:.1f} x B")
            for name, timing in zip("ABC", (paper, stock, ours), strict=True):
                stages = ", ".join(f"{stage} {seconds:.1f}" for stage, seconds in timing.seconds.items())
                print(f"  {name}: {timing.total:7.1f} s ({stages}); peak {timing.peak_bytes / 1e9:.1f} GB")
            print(f"  {_agreement([(paper, ours)])}", flush=True)
    for size in dict.fromkeys(cell.image_size for cell in cells):
        gains = [(a.total / c.total, b.total / c.total) for cell, a, b, c in rows if cell.image_size == size]
        over_a, over_b = map(geometric_mean, zip(*gains, strict=True))
        print(f"Geometric mean at {size or 'default'} resolution: {over_a:.1f} x A, {over_b:.1f} x B")
    print(_agreement([(paper, ours) for _, paper, _, ours in rows]))


def _agreement(timings: Sequence[tuple[Timing, Timing]]) -> str:
    pairs = [(answer, ours.answers[hidden]) for paper, ours in timings for hidden, answer in paper.answers.items()]
    gaps = [abs(stock[1] - own[1]) for stock, own in pairs if stock[1] is not None and own[1] is not None]
    equal = f"{sum(stock[0] == own[0] for stock, own in pairs)} of {len(pairs)} replies equal stock generate's"
    return f"{equal}; {len(gaps)} probabilities differ by at most {max(gaps):.1e}" if gaps else equal


if __name__ == "__main__":
    main()
