"""How long the report pages take on two synthetic runs.

    python -m benchmarks.reports [--samples 10000] [--home FOLDER]

Each sample has ten SKs, about seven RKs, six tested concepts and 63 occluded answers. Without --home the data goes in
a temporary folder; with it, a second call finds the data there. DATABASE_URL, if set, must name a scratch database.
"""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import django

REPEATS = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--samples", type=int, default=10_000)
    parser.add_argument("--home", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(DIAVLO_HOME=str(options.home or folder), DJANGO_SETTINGS_MODULE="diavlo_site.settings")
        django.setup()
        measure(options.samples)


def measure(samples: int) -> None:
    from django.core.management import call_command
    from django.db import connection
    from django.test import Client

    from annotation.accounts.models import User
    from benchmarks.synthetic_runs import synthetic_runs
    from diagnosis.reports.frames import Frame
    from diagnosis.reports.models import Digest

    call_command("migrate", verbosity=0)
    first, second = synthetic_runs(samples)
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE" if connection.vendor == "postgresql" else "PRAGMA wal_checkpoint")
    client = Client(HTTP_HOST="localhost")
    user, _ = User.objects.get_or_create(username="benchmark")
    client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")

    def fetch(address: str) -> None:
        if (status := client.get(address).status_code) != 200:
            raise SystemExit(f"{address} answered {status}.")

    print(f"{samples:,} samples; load average {os.getloadavg()[0]:.1f}; median of {REPEATS}, in ms")
    print(f"{'':58}{'wall':>8}{'CPU':>8}")
    Digest.objects.filter(run=first).delete()
    report("digesting a whole run (the workers' share)", lambda: Frame(first).facts, repeats=1)
    middle = first.results.all()[samples // 2]
    run, pair = first.get_absolute_url(), f"/runs/compare/{first.pk}/{second.pk}/"
    for address in (
        *(run + end for end in ("", "samples/", "samples/?finding=wrong-reasons&sort=-effect", "samples/?q=man")),
        f"{middle.get_absolute_url()}?finding=shortcut&sort=similarity",
        *(run + end for end in ("thresholds/", "thresholds/judge/", "method/", "?download=effects.svg")),
        *("/runs/overview/", pair, f"{pair}samples/{middle.sample_id}/"),
    ):
        report(address, partial(fetch, address))
    report(f"{run}report.html", partial(fetch, f"{run}report.html"), repeats=1)


def report(name: str, work: Callable[[], object], *, repeats: int = REPEATS) -> None:
    times = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    print(f"{name[:57]:58}" + "".join(f"{1000 * statistics.median(each):8.0f}" for each in zip(*times, strict=True)))


if __name__ == "__main__":
    main()
