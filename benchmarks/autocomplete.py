"""Time autocomplete on the server, through the whole Django stack, with 70,000 concept labels.

    python -m benchmarks.autocomplete [--labels FILE]

FILE has a label on each line, the commonest first. Without one, the shipped labels are compounded ("wooden table") up
to the size of IETrans's full dictionary. It runs in a throw-away home, on SQLite.
"""

import argparse
import os
import random
import string
import tempfile
import time
from pathlib import Path
from statistics import quantiles

import django

VOCABULARY_SIZE = 70_000
WORDS_TYPED = 300


def compound_labels(chance: random.Random) -> list[str]:
    from annotation.datasets.models import Label
    from annotation.datasets.vocabulary import shipped_labels

    shipped = shipped_labels(Label.Kind.CONCEPT)
    words, labels = list(shipped), dict.fromkeys(shipped)
    while len(labels) < VOCABULARY_SIZE:
        labels[f"{chance.choice(words)} {chance.choice(words)}"] = None
    return list(labels)


def keystrokes(labels: list[str], chance: random.Random) -> list[str]:
    """Every beginning of some labels, a third of which have a typo."""
    queries = []
    for label in chance.sample(labels, min(WORDS_TYPED, len(labels))):
        position = chance.randrange(len(label))
        typo = label[:position] + chance.choice(string.ascii_lowercase) + label[position + 1 :]
        typed = typo if chance.random() < 1 / 3 else label
        queries += [typed[:end] for end in range(1, len(typed) + 1)]
    return queries


def measure(labels: list[str], queries: list[str]) -> None:
    from django.core.management import call_command
    from django.test import Client

    from annotation.datasets.models import Dataset, Label
    from annotation.datasets.vocabulary import add_labels
    from annotation.studies.models import Participant, Study
    from annotation.studies.visitors import COOKIE

    call_command("migrate", verbosity=0)
    add_labels(Label.Kind.CONCEPT, {label: VOCABULARY_SIZE // rank for rank, label in enumerate(labels, 1)})
    study = Study.objects.create(dataset=Dataset.objects.create(name="benchmark"))
    client = Client(headers={"Host": "localhost"})
    client.cookies[COOKIE] = Participant.objects.create(study=study, quota=1).secret
    wall, cpu = [], []
    for query in ["", *queries]:
        started, cpu_started = time.perf_counter(), time.process_time()
        response = client.get(f"{study.home_path}labels/", {"kind": "concept", "q": query, "here": labels[:8]})
        wall.append((time.perf_counter() - started) * 1000)
        cpu.append((time.process_time() - cpu_started) * 1000)
        if response.status_code != 200:
            raise SystemExit(f"The server answered {response.status_code} to {query!r}.")
    print(f"{len(labels):,} labels, {len(queries):,} requests")
    for name, times in (("wall", wall), ("CPU", cpu)):
        cuts = quantiles(times[1:], n=100)
        print(f"{name}: first {times[0]:.0f} ms, p50 {cuts[49]:.1f} ms, p95 {cuts[94]:.1f} ms, p99 {cuts[98]:.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description="Time autocomplete on the server.")
    parser.add_argument("--labels", type=Path, metavar="FILE")
    path = parser.parse_args().labels
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(DIAVLO_HOME=home, DATABASE_URL="", DJANGO_SETTINGS_MODULE="diavlo_site.settings")
        os.environ.pop("DIAVLO_PUBLIC_URL", None)
        django.setup()
        chance = random.Random(0)
        lines = path.read_text(encoding="utf-8").splitlines() if path else compound_labels(chance)
        labels = list(filter(None, lines))
        measure(labels, keystrokes(labels, chance))


if __name__ == "__main__":
    main()
