from typing import Any

from django.core.management import BaseCommand, CommandParser

from diagnosis.runs.options import thresholds_from
from diagnosis.runs.relabelling import relabel_run
from diagnosis.runs.staleness import refresh_stale_effects
from diavlo_site import run_commands as common


class Command(BaseCommand):
    help = "Label a run again, under the current SHOULD-KNOWs or new thresholds."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("number", type=int, metavar="RUN")
        common.add_threshold_arguments(parser)
        parser.add_argument("--effects", action="store_true", help="also redo stale effects, which may ask the model")
        common.add_file_arguments(parser)

    def handle(self, *, number: int, effects: bool, **chosen: Any) -> None:
        run = common.run_numbered(number)
        common.check_destinations(chosen["out"], chosen["summary"])
        with common.refusals(code=common.WRONG_USAGE):
            job = relabel_run(run, thresholds=thresholds_from(chosen, run.thresholds))
        common.announce(self, run.pk)
        if effects and refresh_stale_effects(run):
            job = run.queued_job
        # Labels that are half old and half new must not be left behind, so Ctrl-C cancels nothing.
        common.see_through(self, run, job, chosen, ours=False)
