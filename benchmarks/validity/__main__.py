"""python -m benchmarks.validity CHECK [FOLDER]. Exits with 1 if a figure misses its target."""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path

ON_PUBLISHED_DATA = {"similarities": "labels", "replies": "reading", "exact": "effects", "boosted": "effects"}
ON_OUR_OWN = {"contradictions": "labels", "simulated": "effects", "dependence": "dependence"}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.validity", description=__doc__)
    checks = parser.add_subparsers(dest="check", required=True)
    for check in ON_PUBLISHED_DATA:
        checks.add_parser(check).add_argument("folder", type=Path, help="the folder with the published .jsonl files")
    own = {check: checks.add_parser(check) for check in ON_OUR_OWN}
    own["contradictions"].add_argument("--model", help="an entailment model; by default the compact profile's")
    arguments = vars(parser.parse_args())
    check = arguments.pop("check")
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "diavlo_site.settings")
    module = import_module(f"benchmarks.validity.{(ON_PUBLISHED_DATA | ON_OUR_OWN)[check]}")
    try:
        met = getattr(module, check)(**arguments)
    except FileNotFoundError as error:
        parser.error(f"{error.filename} is missing.")
    print("Target met." if met else "Target missed.")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
