"""Time one run against a slow mock endpoint, with one model worker and with four.

    python -m benchmarks.scaling [--samples N] [--latency SECONDS] [--workers N...]

It starts a PostgreSQL and a Redis of its own, as the fault tests do: on Debian, as root. The helper models are the
tests' stand-ins. The time is from queueing the run to its end, with workers that have done a run before.
"""

import argparse
import os
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import django

TARGET = 3.5
DURATION = "job = Job.objects.latest('pk'); print((job.finished_at - job.created_at).total_seconds())"


def measure(folder: Path, *, samples: int, latency: float, counts: list[int]) -> dict[int, float]:
    from tests.mock_endpoint import serving
    from tests.processes import Installation, wait_until
    from tests.servers import own_servers

    seconds: dict[int, float] = {}
    rows = []
    with own_servers() as servers, serving() as endpoint, ExitStack() as processes:
        diavlo = Installation(folder, **servers.urls)
        diavlo.run("migrate")
        diavlo.import_scenes(samples)
        diagnose = ("diagnose", "scenes", "--model", "planted", "--endpoint", endpoint.url, "--out", "out.jsonl")
        processes.enter_context(diavlo.running("worker", "--queue", "statistics"))
        processes.enter_context(diavlo.running("sweep"))
        workers: list[Any] = []
        for count in sorted(counts):
            while len(workers) < count:
                health = folder / f"worker-{len(workers)}"
                worker = diavlo.running("worker", "--queue", "model", "--health-file", health)
                workers.append(processes.enter_context(worker))
                wait_until(health.exists)
            endpoint.interfere = lambda body: time.sleep(0.1)
            diavlo.run(*diagnose, "--limit", 16 * count)
            endpoint.interfere, endpoint.bodies = lambda body: time.sleep(latency), []
            diavlo.run(*diagnose, timeout=None)
            seconds[count] = float(diavlo.evaluate(DURATION))
            rows.append(diavlo.rows("out.jsonl"))
            print(f"Model workers: {count}; {len(endpoint.bodies):,} requests in {seconds[count]:.1f} s", flush=True)
    if rows[0] != rows[-1]:
        sys.exit("The two runs' results differ.")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=128)
    parser.add_argument("--latency", type=float, default=1.0, help="seconds for each reply")
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 4], metavar="N")
    options = parser.parse_args()
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    with tempfile.TemporaryDirectory() as folder:
        seconds = measure(Path(folder), samples=options.samples, latency=options.latency, counts=options.workers)
    if not seconds.keys() >= {1, 4}:
        return
    ratio = seconds[1] / seconds[4]
    print(f"Four workers are {ratio:.2f} times as fast as one, with the same results. The target is {TARGET}.")
    sys.exit(ratio < TARGET)


if __name__ == "__main__":
    main()
