import argparse
import json
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks import crowd
from benchmarks.installation import copied, installed, running, tidy_database

ARRIVAL_SECONDS = 60
PUBLIC_URL = "https://localhost"
PROXY_HEADERS = {"X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.1", "Origin": PUBLIC_URL}


def main() -> None:
    parser = argparse.ArgumentParser(description=crowd.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--people", type=int, default=500)
    parser.add_argument("--seconds", type=int, default=300)
    parser.add_argument("--samples", type=int, default=10_000)
    parser.add_argument("--home", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    with installed(options.home):
        sys.exit(0 if measure(options.people, options.seconds, options.samples) else 1)


def measure(people: int, seconds: int, samples: int) -> bool:
    from django.db import connection

    from benchmarks.crowd.study import differences, open_study, plan_for
    from benchmarks.scale.datasets import synthetic_dataset

    dataset = synthetic_dataset(samples)
    with copied() as environment:
        study = open_study(dataset)
        tidy_database()
        behind_proxy = {**environment, "DIAVLO_PUBLIC_URL": PUBLIC_URL}
        with running("serve", "--port", "0", environment=behind_proxy, stdout=subprocess.PIPE) as server:
            [host] = re.findall(r"http://[\d.:]+", server.stdout.readline() if server.stdout else "")
            outcome = swarm(host, people, {**plan_for(study), "seconds": seconds, "proxy_headers": PROXY_HEADERS})
        judgements, differing = differences(study, outcome["acknowledged"])
        admitted = study.participants.real().exclude(consented_at=None).count()

    print(f"{connection.display_name}: {admitted} of {people} took part; up to {outcome['peak']} requests a second")
    print(f"{'In ms':14}" + "".join(f"{each:>9}" for each in ("requests", "median", "p95", "p99", "most")))
    for name, figures in sorted(outcome["requests"].items()):
        print(f"{name:14}" + "".join(f"{each:9,.0f}" for each in figures))
    print(f"Errors: {len(outcome['errors'])}", *outcome["errors"], sep="\n  ")
    print(f"Judgements stored: {judgements:,}. Tasks that differ from what was acknowledged: {len(differing)}")
    return admitted == people and not outcome["errors"] and not differing


def swarm(host: str, people: int, plan: dict[str, Any]) -> dict[str, Any]:
    with TemporaryDirectory() as work:
        Path(work, "plan.json").write_text(json.dumps(plan))
        command = [sys.executable, "-m", "locust", "-f", str(Path(__file__).with_name("locustfile.py")), "--headless"]
        command += ["--host", host, "--users", str(people), "--spawn-rate", str(people / ARRIVAL_SECONDS)]
        command += ["--run-time", str(plan["seconds"]), "--stop-timeout", "60", "--work", work]
        subprocess.run([*command, "--only-summary", "--loglevel", "CRITICAL"], capture_output=True, check=False)
        return json.loads(Path(work, "outcome.json").read_text())


if __name__ == "__main__":
    main()
