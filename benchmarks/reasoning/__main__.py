import argparse
import os
import sys

import django

import benchmarks.reasoning


def main() -> None:
    parser = argparse.ArgumentParser(
        description=benchmarks.reasoning.__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parts = parser.add_subparsers(dest="part", required=True)
    ranking = parts.add_parser("ranking")
    ranking.add_argument("--set", choices=("reported", "tuning"), default="reported")
    ranking.add_argument("--dataset", help="one with causal graphs and rationales, in place of the cases")
    parts.add_parser("calibrate")
    parts.add_parser("grounding").add_argument("dataset")
    arguments = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "diavlo_site.settings")
    django.setup()

    from benchmarks.reasoning import grounding, scores
    from diavlo_site.database import prepare_database

    prepare_database()
    if arguments.part == "grounding":
        grounding.report(arguments.dataset)
    elif arguments.part == "calibrate":
        scores.calibrate()
    elif not scores.rank(scores.of_dataset(arguments.dataset) if arguments.dataset else scores.cases(arguments.set)):
        sys.exit(1)


main()
