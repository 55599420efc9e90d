from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from annotation.datasets.naming import dataset_named
from annotation.jobs.control import cancel_job
from diagnosis.reports.wording import counted
from diagnosis.runs.forecasting import time_remaining
from diagnosis.runs.launching import Launch, count_calls, launch_runs
from diagnosis.runs.options import options_for_each
from diavlo_site import run_commands as common
from diavlo_site.supervisor import embedded_worker
from diavlo_site.waiting import Interruption


class Command(BaseCommand):
    help = "Diagnose a model on a dataset, and wait for the end."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("datasets", nargs="+", metavar="DATASET")
        parser.add_argument(
            "--model",
            dest="models",
            action="append",
            required=True,
            metavar="NAME",
            help=f"{common.MODEL_HELP}; repeat to queue several",
        )
        common.add_model_arguments(parser)
        parser.add_argument("--labels-only", action="store_true", help="skip the occlusions and effects")
        common.add_analysis_arguments(parser)
        parser.add_argument("--prompts", metavar="SET", help="a prompt set made on the Prompts page")
        parser.add_argument("--dry-run", action="store_true", help="only say how many model calls it may make")
        common.add_file_arguments(parser)
        common.add_bundle_argument(parser)

    def handle(self, *, datasets: list[str], models: list[str], **chosen: Any) -> None:
        with common.refusals(code=common.WRONG_USAGE):
            options = options_for_each(models, chosen)
        found = [dataset_named(name) for name in dict.fromkeys(datasets)]
        files = [chosen[name] for name in ("out", "summary", "bundle")]
        if len(found) * len(options) > 1 and any(files):
            raise CommandError("Each file holds one run. Use export_run afterwards.", returncode=common.WRONG_USAGE)
        common.check_destinations(*files)
        for each in options:
            for dataset in found:
                calls = count_calls(dataset, each)
                estimate = f"about {calls.usual:,} model calls, and at most {calls.most:,}"
                common.tell(self, f"{each.model} on {dataset}: {counted(calls.samples, 'sample')}, {estimate}.")
        if chosen["dry_run"]:
            return
        with common.refusals():
            launches = launch_runs(datasets=found, options=options, new=chosen["new"])
        for launch in launches:
            common.announce(self, launch.run.pk)
        # The worker outlives each wait, so that a model is loaded once for all its datasets.
        with embedded_worker():
            common.exit_on_failures(self._follow(launches, chosen))

    def _follow(self, launches: list[Launch], files: dict[str, Any]) -> int:
        failed, errors = 0, []
        for run, joined in launches:
            if len(launches) > 1:
                left = list(time_remaining().values())[-1:]
                common.tell(self, f"{run.queued_job}." + (f" The queue needs about {left[0]}." if any(left) else ""))
            try:
                failed += common.see_through(self, run, run.queued_job, files, ours=not joined)
            except Interruption:
                for launch in launches:
                    if not launch.joined:
                        cancel_job(launch.run.queued_job)
                raise
            except CommandError as error:
                errors.append(f"{run}: {error}")
        if errors:
            raise CommandError("\n".join(errors))
        return failed
