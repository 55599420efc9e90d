from collections.abc import Iterator
from contextlib import suppress
from threading import Thread
from typing import Any

from django.core.management import BaseCommand, CommandParser

from annotation.datasets.models import Dataset
from annotation.jobs.models import Job
from diagnosis.inference.presets import PRESETS
from diagnosis.runs.exporting import result_rows
from diagnosis.runs.launching import launch_runs
from diagnosis.runs.models import Run
from diagnosis.runs.options import RunOptions
from diagnosis.runs.summary import run_summary
from diavlo_site import run_commands as common
from diavlo_site.demo import loading
from diavlo_site.serving import open_server
from diavlo_site.supervisor import embedded_worker
from diavlo_site.waiting import printable

MODEL = PRESETS["smolvlm-256m"]
IMAGE_SIZE = 512
TOP_CONCEPTS = 3


class Command(BaseCommand):
    help = "Load a small dataset, diagnose a small model on it, and serve the results."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--no-serve", action="store_true", help="exit once the run has ended")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *, no_serve: bool, port: int, **options: Any) -> None:
        server = None if no_serve else open_server(host="127.0.0.1", port=port)
        address = f"http://127.0.0.1:{server.effective_port if server else port}"
        dataset = loading.demo_dataset()
        password = loading.admin_password()
        links = [
            f"DiaVLo:           {address}/" + (" (after `diavlo serve`)" if no_serve else ""),
            f"Sign in:          {loading.ADMIN}, password " + (password or "as you have set it"),
            f"Participant link: {address}{loading.demo_study(dataset).participant_path}",
        ]
        self._say(*links, "")
        serving = Thread(target=server.run, daemon=True) if server else None
        if serving:
            serving.start()
        with embedded_worker():
            run = self._launch(dataset)
            failed = common.see_through(self, run, run.queued_job, {})
            run = common.run_numbered(run.pk)
            self._say("", *_findings(run), "", f"Results:          {address}{run.get_absolute_url()}", *links)
            if serving:
                self._say("Serving until Ctrl-C.")
                with suppress(KeyboardInterrupt):
                    serving.join()
        if no_serve:
            common.exit_on_failures(failed)

    def _launch(self, dataset: Dataset) -> Run:
        run = dataset.runs.filter(model=MODEL, job__status=Job.Status.DONE).last()
        if run is None or run_summary(run)["failures"]:
            self._say(
                f"Diagnosing {MODEL}, with images lowered to {IMAGE_SIZE} pixels for speed.",
                "The first start downloads about 3 GB of models.",
            )
            options = RunOptions(MODEL, audit=True, image_size=IMAGE_SIZE, limit=loading.CURATED_SAMPLES)
            [(run, _)] = launch_runs(datasets=[dataset], options=[options])
        return run

    def _say(self, *lines: str) -> None:
        self.stdout.write("\n".join(map(printable, lines)) + "\n")
        self.stdout.flush()


def _findings(run: Run) -> Iterator[str]:
    for row in result_rows(run):
        label = f"{row['behaviour']} (similarity {row['similarity']:.2f})" if row["behaviour"] else "no label"
        regions = {frozenset([each["concept"], *each["same_region"]]): each for each in row["effects"]}.values()
        effects = sorted(regions, key=lambda each: (-abs(each["effect"]), -abs(each["probability_effect"] or 0)))
        yield f"{row['question']}  →  {row['answer']}"
        yield f"    {label}; top concepts:" + ("" if effects else f" none. {row['reason']}")
        yield from map(_effect_line, effects[:TOP_CONCEPTS])


def _effect_line(effect: dict[str, Any]) -> str:
    likelihood = "" if (size := effect["probability_effect"]) is None else f", on probability {size:+.2f}"
    return f"      {effect['concept']}: effect {effect['effect']:+.2f}{likelihood}; {effect['verdict'] or 'no verdict'}"
