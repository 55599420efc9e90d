"""What the commands that work on runs have in common."""

import json
from argparse import ArgumentTypeError
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from annotation.formats.archives import is_archive
from annotation.formats.whole_files import written_whole
from annotation.jobs.models import Job
from annotation.jobs.profiles import PROFILES
from diagnosis.inference.protocols import PRECISIONS
from diagnosis.method.protocols import DEFAULT, PUBLISHED
from diagnosis.runs.bundles import bundle_chunks
from diagnosis.runs.exporting import results_as_text
from diagnosis.runs.models import Run
from diagnosis.runs.statuses import visible_runs
from diagnosis.runs.summary import run_summary
from diavlo_site.waiting import printable, wait_for_job

WRONG_USAGE = 2
EXIT_WITH_FAILURES = 3
EXPORT_LATER = "`diavlo export_run` can write it later."
MODEL_HELP = "a Hugging Face id, a folder, a preset, or the endpoint's name for it"


@contextmanager
def refusals(*, code: int = 1) -> Iterator[None]:
    """The services refuse with a ValueError that is worded for users."""
    try:
        yield
    except ValueError as error:
        raise CommandError(printable(str(error)), returncode=code) from None


def run_numbered(number: int) -> Run:
    if run := visible_runs().filter(pk=number).first():
        return run
    latest = ", ".join(str(pk) for pk in visible_runs().values_list("pk", flat=True)[:10])
    raise CommandError(
        f"There is no run {number}. " + (f"The latest are: {latest}." if latest else "There are none yet.")
    )


def add_model_arguments(parser: CommandParser) -> None:
    parser.add_argument("--endpoint", metavar="URL", help="an OpenAI-compatible base URL, ending in /v1")
    parser.add_argument("--limit", type=int, metavar="N", help="take only the first N samples")
    parser.add_argument("--image-size", type=int, metavar="PX", help="lower the images' longest side to this")
    parser.add_argument("--precision", choices=PRECISIONS, help="default: the best for the device")
    parser.add_argument("--remote-code", action="store_true", help="run Python from the model's repository")
    parser.add_argument("--new", action="store_true", help="start anew, even if one like this is unfinished")


def add_profile_argument(parser: CommandParser) -> None:
    parser.add_argument("--profile", choices=PROFILES, help="the helper models (default: DIAVLO_PROFILE)")


def add_threshold_arguments(parser: CommandParser) -> None:
    parser.add_argument("--divergent", type=float, metavar="X", help="the similarity below which a sample is divergent")
    parser.add_argument("--aligned", type=float, metavar="X", help="the similarity from which a sample can be aligned")
    parser.add_argument("--contradiction", type=float, metavar="P", help="the probability that marks a contradiction")


def add_analysis_arguments(parser: CommandParser) -> None:
    parser.add_argument("--audit", action="store_true", help="cover the SHOULD-KNOW concepts too, and give verdicts")
    add_profile_argument(parser)
    parser.add_argument("--protocol", choices=(DEFAULT, PUBLISHED))
    parser.add_argument("--seed", type=int)
    parser.add_argument("--used-effect", type=float, metavar="X", help="the effect from which a concept counts as used")
    add_threshold_arguments(parser)


def add_file_arguments(parser: CommandParser) -> None:
    parser.add_argument("--out", type=Path, metavar="FILE", help="write the results as JSON Lines, or as CSV to a .csv")
    parser.add_argument("--summary", type=Path, metavar="FILE", help="write the summary as JSON")


def add_bundle_argument(parser: CommandParser) -> None:
    parser.add_argument("--bundle", type=_zip_path, metavar="FILE.zip", help="write the run for import_run elsewhere")


def _zip_path(text: str) -> Path:
    if not is_archive(Path(text)):
        raise ArgumentTypeError("must end in .zip")
    return Path(text)


def check_destinations(*paths: Path | None, sources: Sequence[Path] = ()) -> None:
    """Better now than after a day's run."""
    given = [path for path in paths if path]
    if len({path.resolve() for path in [*given, *sources]}) < len(given) + len(sources):
        raise CommandError("Each file needs a name of its own.", returncode=WRONG_USAGE)
    for path in given:
        try:
            if path.exists() and not path.is_file():
                raise CommandError(f"{path} is a {'folder' if path.is_dir() else 'device or a pipe'}; name a file.")
            (folder := path.resolve().parent).mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=folder).close()
        except OSError as error:
            raise CommandError(f"Cannot write {path}: {error.strerror}.") from None


def write_file(path: Path, pieces: Iterable[str | bytes], *, later: str = EXPORT_LATER) -> None:
    try:
        with written_whole(path) as file:
            file.writelines(piece.encode() if isinstance(piece, str) else piece for piece in pieces)
    except OSError as error:
        raise CommandError(f"Cannot write {path}: {error.strerror}. {later}") from None


def form_of(path: Path) -> str:
    return "csv" if path.suffix.lower() == ".csv" else "jsonl"


def summary_as_text(summary: Mapping[str, Any]) -> list[str]:
    return [json.dumps(summary, indent=2), "\n"]


def write_files(run: Run, files: Mapping[str, Any]) -> None:
    if out := files.get("out"):
        write_file(out, results_as_text(run, form=form_of(out)))
    if summary := files.get("summary"):
        write_file(summary, summary_as_text(run_summary(run)))
    if bundle := files.get("bundle"):
        write_file(bundle, bundle_chunks(run))


def with_current_labels(run: Run) -> Run:
    """Read the run afresh, once any relabelling of it has ended."""
    while (run := run_numbered(run.pk)).relabelling and run.relabelling.active:
        wait_for_job(run.relabelling, cancel_on_interrupt=False)
    return run


def see_through(command: BaseCommand, run: Run, job: Job, files: Mapping[str, Any], *, ours: bool = True) -> int:
    """Wait for a run's job, write its files, and tell what it found. Return the number of failed samples."""
    wait_for_job(job, cancel_on_interrupt=ours)
    run = with_current_labels(run)
    write_files(run, files)
    summary = run_summary(run)
    for line in _findings(summary):
        tell(command, line)
    return sum(summary["failures"].values())


def exit_on_failures(count: int) -> None:
    if count:
        raise CommandError(f"{count} of the samples failed.", returncode=EXIT_WITH_FAILURES)


def announce(command: BaseCommand, number: int) -> None:
    """At once, for a script that reads it while the command waits."""
    command.stdout.write(str(number))
    command.stdout.flush()


def tell(command: BaseCommand, line: str) -> None:
    """Standard output is kept for run numbers."""
    command.stderr.write(printable(line), style_func=str)


def _findings(summary: Mapping[str, Any]) -> Iterable[str]:
    labels = ", ".join(f"{count} {label}" for label, count in summary["behaviours"].items())
    score = "" if summary["score"] is None else f"; mean score {summary['score']:.2f}"
    yield f"Run {summary['run']}: {labels}{score}."
    for part, heading in (
        ("unlabelled", "without a label"),
        ("without_effects", "without effects"),
        ("failures", "failed"),
    ):
        for reason, count in summary[part].items():
            yield f"  {count} {heading}: {reason}"
