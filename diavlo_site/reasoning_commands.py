"""What `build_causal_graphs` and `evaluate_reasoning` have in common."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.core.management import BaseCommand, CommandParser

from annotation.datasets.naming import dataset_named
from diagnosis.reasoning.exporting import rows_as_text
from diagnosis.reasoning.procedures import Procedure
from diagnosis.reasoning.summaries import summary_of
from diagnosis.reports.wording import counted
from diavlo_site import run_commands as common
from diavlo_site.waiting import wait_for_job


class ReasoningCommand(BaseCommand):
    procedure: Procedure

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("dataset", metavar="DATASET")
        parser.add_argument("--model", required=True, metavar="NAME", help=common.MODEL_HELP)
        common.add_model_arguments(parser)
        common.add_profile_argument(parser)
        common.add_file_arguments(parser)

    def findings(self, work: Any, summary: Mapping[str, Any]) -> Iterable[str]:
        raise NotImplementedError

    def handle(self, *, dataset: str, new: bool, **chosen: Any) -> None:
        with common.refusals(code=common.WRONG_USAGE):
            options = self.procedure.options.from_choices(chosen)
        common.check_destinations(chosen["out"], chosen["summary"])
        with common.refusals():
            work, joined = self.procedure.launch(dataset_named(dataset), options, new=new)
        common.announce(self, work.pk)
        common.tell(self, f"{work.queued_job}: {counted(work.items.count(), 'sample')}.")
        wait_for_job(work.queued_job, cancel_on_interrupt=not joined)
        work.refresh_from_db()
        summary, later = summary_of(work), f"The page of {str(work).lower()} has it too."
        if out := chosen["out"]:
            common.write_file(out, rows_as_text(work, form=common.form_of(out)), later=later)
        if chosen["summary"]:
            common.write_file(chosen["summary"], common.summary_as_text(summary), later=later)
        for line in self.findings(work, summary):
            common.tell(self, line)
        for reason, count in summary["failures"].items():
            common.tell(self, f"{count} failed: {reason}")
        common.exit_on_failures(sum(summary["failures"].values()))
