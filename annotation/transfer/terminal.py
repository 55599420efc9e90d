"""What the import commands share."""

import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError
from django.template.defaultfilters import pluralize

from annotation.formats.faults import BadInput, BadValue
from annotation.formats.folders import NOT_FOUND
from annotation.transfer.importing import BadRows, Imported, Progress
from annotation.transfer.options import HELP, Options, Sources
from annotation.transfer.publishing import Overtaken
from annotation.transfer.reading import Tick

WRONG_USAGE = 2


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError("must be a whole number from 1 up")
    return int(text)


def add_option(parser: ArgumentParser, flag: str, name: str = "", **settings: Any) -> None:
    name = name or flag.removeprefix("--").replace("-", "_")
    parser.add_argument(flag, dest=name, help=HELP[name], **settings)


class ImportCommand(BaseCommand):
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("dataset")
        parser.add_argument("files", nargs="+", type=Path, metavar="file")
        add_option(parser, "--skip-bad", action="store_true")
        add_option(parser, "--replace", action="store_true")

    def run_import(self, given: dict[str, Any], run: Callable[[Sources, Options, Progress], Imported]) -> None:
        images = [Path(given["images"]).expanduser()] if given.get("images") else []
        try:
            options = Options.of(given)
            with self._bars(quiet=given["verbosity"] == 0) as progress:
                dataset, report = run(Sources(given["files"], images), options, progress)
        except BadValue as error:
            raise CommandError(error, returncode=WRONG_USAGE) from None
        except BadInput as error:
            hint = "\nCorrect them, or add --skip-bad to store the rest." if isinstance(error, BadRows) else ""
            if not images and NOT_FOUND in str(error):
                hint += "\nIf the photos are elsewhere, give their folder with --images."
            count = f"{len(error.faults):,} fault{pluralize(error.faults)}"
            raise CommandError(f"Nothing was stored, because of {count}:\n{error}{hint}") from None
        except Overtaken as error:
            raise CommandError(error) from None
        except KeyboardInterrupt:
            raise CommandError("Interrupted.") from None
        for fault in report.faults:
            self.stderr.write(f"Skipped {fault['place']}: {fault['message']}")
        if given["verbosity"]:
            lines = [f"{file['name']}: {file['layout']}." for file in report.files]
            lines += [f"{title}: {text}." for title, text in report.facts.items()]
            lines += [f"Faults skipped: {report.fault_count:,}."] if report.fault_count else []
            size = dataset.samples.count()
            self.stdout.write("\n".join([*lines, f"The dataset {dataset.name} has {size:,} sample{pluralize(size)}."]))

    @contextmanager
    def _bars(self, *, quiet: bool) -> Iterator[Progress]:
        """Bars in a terminal; elsewhere a line at the start of each stage."""
        from rich import console, progress

        columns = (
            "{task.description}",
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
        )
        drawn = not quiet and self.stderr.isatty()
        with progress.Progress(*columns, console=console.Console(file=sys.stderr), disable=not drawn) as bars:

            def begin(title: str, total: int | None) -> Tick:
                for earlier in bars.tasks:
                    bars.update(earlier.id, total=earlier.completed)
                task = bars.add_task(title, total=total)
                if not quiet and not drawn:
                    self.stderr.write(f"{title} ({total:,})" if total else title)
                return lambda count: bars.advance(task, count)

            yield begin
