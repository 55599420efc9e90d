from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from django.core.management import BaseCommand, CommandParser

from diavlo_site import run_commands as common
from diavlo_site.waiting import printable

if TYPE_CHECKING:
    from diagnosis.reports.comparing import Pairing


class Command(BaseCommand):
    help = "Compare two runs on the same samples."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("numbers", type=int, nargs=2, metavar="RUN")

    def handle(self, *, numbers: list[int], **options: Any) -> None:
        from diagnosis.reports.comparing import Pairing

        runs = [common.run_numbered(number) for number in numbers]
        with common.refusals():
            pairing = Pairing(*map(common.with_current_labels, runs))
        for line in _lines(pairing):
            self.stdout.write(printable(line))


def _lines(pairing: "Pairing") -> Iterator[str]:
    from diagnosis.reports.frames import no_link
    from diagnosis.reports.mismatches import label_mismatches, other_mismatches

    first, second = pairing.runs
    yield from (f"{run}: {run.model} on {run.dataset} ({run.queued_job.status})" for run in pairing.runs)
    yield ""
    if mismatches := label_mismatches(pairing.runs):
        yield "The labels are not like for like."
        yield from (f"  {each.text}" for each in mismatches)
        options = " ".join(f"--{name} {value:g}" for name, value in asdict(first.thresholds).items())
        for run in pairing.runs:
            if run.thresholds != first.thresholds or run.results.filter(label_outdated=True).exists():
                yield f"  To relabel: diavlo relabel {run.pk} {options}"
        if first.options.protocol != second.options.protocol:
            yield "  Relabelling keeps a run's protocol. To change it, diagnose again with --protocol."
        yield ""
    yield from pairing.headlines()
    if others := other_mismatches(pairing.runs):
        yield f"They also differ in {', '.join(others)}."
    differences, labels, effects = pairing.exhibits(no_link)
    for exhibit in (differences, labels):
        yield from ("", exhibit.title, *(exhibit.as_text() if exhibit.rows else [exhibit.empty]))
    yield from ("", effects.title, effects.remark or effects.empty)
