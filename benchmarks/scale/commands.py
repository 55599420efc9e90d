"""Timing commands as a user runs them, start-up included, on a copy of the installation."""

import re
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from django.conf import settings

from annotation.datasets.models import Dataset
from benchmarks.installation import DIAVLO, copied, running
from benchmarks.scale import files, measured
from benchmarks.scale.tables import Timing
from diavlo_site.cli import our_commands

LEFT_OUT = {
    *("demo", "diagnose", "doctor", "import_run", "propose", "build_causal_graphs", "evaluate_reasoning"),
    *("restore", "fetch_models", "sweep", "worker", "sync_prolific"),
}
"""They need a model, Prolific or an empty installation, or never end. Only their --help is timed."""
LARGE = 10_000


def time_commands(dataset: Dataset, only: str, photos: Path | None) -> Iterator[Timing]:
    lines = _lines(dataset)
    if untimed := our_commands().keys() - LEFT_OUT - {line.split()[0] for line in lines.values()}:
        print(f"Commands that this benchmark does not know: {', '.join(sorted(untimed))}")
    lines = {title: line for title, line in lines.items() if re.search(only, f"{title} {line}")}
    with TemporaryDirectory() as folder, copied() as environment, ExitStack() as stack:
        if any(line.startswith("import") for line in lines.values()):
            _make_files(Path(folder), dataset.samples.count(), photos)
        if not settings.EMBEDDED:
            stack.enter_context(running("worker", environment=environment, stderr=subprocess.DEVNULL))
        for title, line in lines.items():
            timing = time_command(title, [each.format(work=folder) for each in line.split()], environment)
            print(f"{title}: {timing.seconds:.1f} s, {timing.remark}", file=sys.stderr)
            yield timing


def _lines(dataset: Dataset) -> dict[str, str]:
    """By title, in an order in which each finds what it needs."""
    first, second = dataset.runs.order_by("pk").values_list("pk", flat=True)
    lines = {
        "--help": "--help",
        "serve, until it listens": "serve --port 0",
        "create_user": "create_user newcomer",
        "compare": f"compare {first} {second}",
        "export_run --out": f"export_run {first} --out {{work}}/results.jsonl",
        "export_run --summary": f"export_run {first} --summary {{work}}/summary.json",
        "export_run --report": f"export_run {first} --report {{work}}/report.html",
        "relabel, new thresholds": f"relabel {first} --divergent 0.4 --aligned 0.6",
        "export_judgements": f"export_judgements {dataset} --out {{work}}/judgements.csv",
        "backup": "backup {work}/backup.zip",
        "create_study": f"create_study {dataset}",
        "import_samples, with photos and SKs": "import_samples imported {work}/samples.jsonl",
        "import_samples, that file again": "import_samples imported {work}/samples.jsonl",
        "export_samples, a bundle of those imported": "export_samples imported --out {work}/bundle.zip",
        "import_graphs, as candidates": "import_graphs imported {work}/samples.jsonl",
    }
    if dataset.samples.count() < LARGE:
        return lines | {f"{name} --help": f"{name} --help" for name in our_commands()}
    return lines | {
        "import_samples, 150 of 214,354 VQA questions": "import_samples vqa {work}/q.json {work}/a.json --pick 150",
        "import_vocabulary, 70,098 labels": "import_vocabulary {work}/dictionary.json",
    }


def _make_files(work: Path, samples: int, originals: Path | None) -> None:
    photos = files.make_photos(originals, work / "val2014", max(1, samples // files.SAMPLES_PER_PHOTO))
    files.make_samples(work / "samples.jsonl", photos, samples, triplets=10)
    if samples >= LARGE:
        files.make_vqa(work / "q.json", work / "a.json", len(photos))
        files.make_dictionary(work / "dictionary.json")


def time_command(title: str, arguments: Sequence[str], environment: Mapping[str, str]) -> Timing:
    began = time.monotonic()
    if arguments[0] == "serve" and "--help" not in arguments:
        with running(*arguments, environment=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
            listens = bool(server.stdout and server.stdout.readline())
            return Timing("commands", title, time.monotonic() - began, "" if listens else "FAILED")
    with TemporaryFile() as output:
        command = [sys.executable, "-IS", measured.__file__, *DIAVLO, *arguments]
        failed = subprocess.call(command, env=environment, stdout=output, stderr=output)
        output.seek(0)
        *said, cost = output.read().decode().splitlines()
    return Timing("commands", title, time.monotonic() - began, f"FAILED: {' '.join(said)[-300:]}" if failed else cost)
