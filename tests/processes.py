"""An installation of DiaVLo that tests drive through its command line."""

import json
import logging
import os
import re
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Event, Thread
from urllib.parse import urlsplit

import psycopg

from tests.planted import fact, scene

ROOT = Path(__file__).parent.parent
ON_SERVERS = bool(os.environ.get("DATABASE_URL"))


class Installation:
    program = (sys.executable, "-m", "diavlo_site")

    def __init__(self, folder, **variables):
        self.folder, self.home = folder, folder / "home"
        self.home.mkdir(parents=True, exist_ok=True)
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("DATABASE_", "REDIS_", "AWS_"))
        }
        ours = {
            "DIAVLO_HOME": str(self.home),
            "DJANGO_SETTINGS_MODULE": "tests.standins.settings",
            "PYTHONPATH": str(ROOT),
        }
        self.environment = {**inherited, **ours, **variables}

    def start(self, *arguments, output=subprocess.PIPE):
        command = [*self.program, *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.folder, env=self.environment, stdout=output, stderr=output, text=True)

    @contextmanager
    def running(self, *arguments):
        """Yield the process, whose `said()` is its output so far. It is killed at the end, and never restarted."""
        path = self.folder / f"{arguments[0]}-{uuid.uuid4().hex[:6]}.log"
        with path.open("w") as log, self.start(*arguments, output=log) as process:
            process.said = path.read_text
            try:
                yield process
            finally:
                process.kill()
                logging.getLogger(__name__).info("diavlo %s said:\n%s", arguments, process.said()[-4000:])

    @contextmanager
    def serving(self, *arguments):
        """Yield the web process, with its `url`."""
        with self.running("serve", *arguments, "--port", 0) as process:
            wait_until(lambda: "Ctrl-C" in process.said())
            process.url = re.search(r"http://[\d.:]+", process.said())[0]
            yield process

    def evaluate(self, script):
        """Return what this Python prints, inside the installation."""
        return self.run("shell", "--verbosity", 0, "--command", script)[0].strip()

    def run(self, *arguments, code=0, timeout=200):
        """Return standard output and standard error."""
        with self.start(*arguments) as process:
            try:
                out, err = process.communicate(timeout=timeout)
            finally:
                process.kill()
        assert process.returncode == code, err
        return out, err

    def rows(self, name):
        return [json.loads(line) for line in (self.folder / name).read_text(encoding="utf-8").splitlines()]

    def import_scenes(self, count=2, dataset="scenes"):
        self.run("import_samples", dataset, self.write_scenes(count))

    def write_scenes(self, count, triplets="should_know"):
        lines = []
        for number in range(count):
            scene(number).save(self.folder / f"{number}.png")
            sample = {
                "id": number,
                "image": f"{number}.png",
                "question": f"Is it teatime, {number}?",
                "answers": ["yes"],
            }
            lines.append(json.dumps({**sample, "kind": "short", triplets: [fact("cup on table")._asdict()]}))
        (self.folder / "samples.jsonl").write_text("\n".join(lines))
        return "samples.jsonl"

    @contextmanager
    def worker(self, *arguments):
        """Restarts the worker when it dies, as a server's process manager would."""
        ended = Event()

        def keep_running():
            with (self.home / "worker.log").open("a") as log:
                while not ended.is_set():
                    with self.start("worker", *arguments, output=log) as process:
                        while process.poll() is None and not ended.wait(0.1):
                            pass
                        process.kill()

        thread = Thread(target=keep_running)
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()


@contextmanager
def installed(folder, *, on_servers=ON_SERVERS, **variables):
    """On the embedded default; or on PostgreSQL and Redis, with a worker for each queue."""
    if not on_servers:
        yield Installation(folder, **variables)
        return
    name, url = f"diavlo_test_{uuid.uuid4().hex}", os.environ["DATABASE_URL"]
    servers = {
        "DATABASE_URL": urlsplit(url)._replace(path=f"/{name}").geturl(),
        "REDIS_URL": os.environ.get("REDIS_URL", ""),
    }
    with psycopg.connect(url, autocommit=True) as database, ExitStack() as stack:
        database.execute(f"CREATE DATABASE {name}")
        stack.callback(database.execute, f"DROP DATABASE {name} WITH (FORCE)")
        installation = Installation(folder, **servers, **variables)
        installation.run("migrate")
        for queue in ("model", "statistics"):
            stack.enter_context(installation.worker("--queue", queue))
        yield installation


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
