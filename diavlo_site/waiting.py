"""Following a job from a terminal."""

import time

from django.core.management import CommandError
from django.db import Error as DatabaseError
from django.db import connection
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from annotation.jobs.control import cancel_job
from annotation.jobs.models import Job
from annotation.jobs.outages import DISK_FULL, outage_behind
from annotation.jobs.progress import GOES_ON, JobProgress, job_progress
from diavlo_site.supervisor import embedded_worker, worker_log

POLL_SECONDS = 0.3
MAX_FAILED_STARTS = 3


class Interruption(CommandError):
    """The user pressed Ctrl-C."""


def printable(text: str) -> str:
    """The text of a model or a server must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def wait_for_job(job: Job, *, cancel_on_interrupt: bool = True) -> None:
    """Show progress on standard error until the job is done; raise CommandError if it ends otherwise."""
    try:
        with embedded_worker() as supervisor, _Display() as display:
            while True:
                progress = _progress_of(job, display)
                display.show(progress)
                if not progress.active:
                    break
                if progress.waiting.startswith(DISK_FULL):
                    supervisor.failed_starts = 0
                if supervisor.failed_starts >= MAX_FAILED_STARTS:
                    raise CommandError(f"The worker does not start. Its log is {worker_log()}.")
                time.sleep(POLL_SECONDS)
    except KeyboardInterrupt:
        if cancel_on_interrupt:
            cancel_job(job)
        raise Interruption("Interrupted. The same command takes up the work where it stopped.") from None
    if progress.status != Job.Status.DONE:
        raise CommandError(printable(job.error) or "The job was cancelled.")


def _progress_of(job: Job, display: "_Display") -> JobProgress:
    while True:
        try:
            return job_progress(job)
        except Job.DoesNotExist:
            raise CommandError("The job was deleted.") from None
        except DatabaseError as error:
            if not (outage := outage_behind(error)):
                raise
            display.say(f"{outage} {GOES_ON}")
            connection.close()
            time.sleep(1)


class _Display(Progress):
    """Bars in a terminal; elsewhere a line for each tenth of a stage."""

    def __init__(self) -> None:
        console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
        super().__init__(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TimeElapsedColumn(),
            console=console,
            disable=not console.is_terminal,
            refresh_per_second=2,
        )
        self.began = time.monotonic()
        self.bars: dict[str, TaskID] = {}
        self.tenths: dict[str, int] = {}
        self.note = ""

    def say(self, note: str) -> None:
        if note and note != self.note:
            self.console.print(printable(note))
        self.note = note

    def show(self, progress: JobProgress) -> None:
        self.say(progress.waiting)
        for stage in progress.stages:
            if stage.name not in self.bars:
                self.bars[stage.name] = self.add_task(stage.title, start=False)
            if stage.working or stage.ended:
                self.start_task(self.bars[stage.name])
            self.update(self.bars[stage.name], completed=stage.ended, total=stage.total)
            tenth = 10 * stage.ended // max(stage.total, 1)
            if self.disable and tenth > self.tenths.get(stage.name, 0):
                self.tenths[stage.name] = tenth
                self.console.print(
                    f"[{time.monotonic() - self.began:4.0f} s] {stage.title}: {stage.ended}/{stage.total}"
                )
