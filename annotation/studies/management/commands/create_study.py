from pathlib import Path
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.core.management import BaseCommand, CommandError, CommandParser
from django.template.defaultfilters import pluralize

from annotation.datasets.naming import dataset_named
from annotation.studies.designing import CHANGEABLE_SETTINGS, FIXED_SETTINGS, create_study, people_needed
from annotation.studies.models import Study
from annotation.studies.progress import progress_by_kind


class Command(BaseCommand):
    help = "Open a crowd study of a dataset, and print its participant link."

    def add_arguments(self, parser: CommandParser) -> None:
        add = parser.add_argument
        add("dataset")
        add("--name")
        add("--tasks", dest="task_kinds", choices=Study.Tasks.values, help="default: both")
        add("--graphs", dest="graphs_to_rate", type=int, metavar="N", help="to rate, drawn at random; default: all")
        add("--samples-per-person", type=int, metavar="N", help="default: 5")
        add("--people-per-sample", type=int, metavar="N", help="default: 1")
        add("--include-finished", dest="only_unfinished", action="store_false", help="repeat earlier studies' samples")
        add("--show-answer", action="store_true", help="show the reference answer beside the question")
        add("--attention-checks", type=int, metavar="N", help="default: 2")
        add("--gold", nargs="+", default=[], metavar="ID", help="samples whose SHOULD-KNOWs score participants")
        add("--consent", type=Path, metavar="FILE", help="a UTF-8 text file to replace the default consent text")
        add("--contact", metavar="EMAIL")
        add("--prolific-only", action="store_true", help="admit only people who arrive from Prolific")
        add("--completed-code", metavar="CODE", help="default: a random one")
        add("--estimated-minutes", type=int, metavar="N", help="default: 15")
        add("--reward", metavar="AMOUNT", help="for each person, such as 2.25")
        add("--currency", choices=Study.Currency.values, help="default: GBP")

    def handle(self, *, dataset: str, gold: list[str], consent: Path | None, **options: Any) -> None:
        settings = {
            name: options[name] for name in FIXED_SETTINGS + CHANGEABLE_SETTINGS if options.get(name) is not None
        }
        if consent:
            try:
                settings["consent_text"] = consent.read_text(encoding="utf-8-sig")
            except (OSError, UnicodeError) as error:
                raise CommandError(f"Cannot read {consent} as UTF-8 text: {error}") from error
        try:
            study = create_study(dataset=dataset_named(dataset), gold_samples=gold, **settings)
        except ValidationError as error:
            faults = [
                message if field == NON_FIELD_ERRORS else f"{field.replace('_', ' ')}: {message}"
                for field, errors in error.update_error_dict({}).items()
                for message in ValidationError(errors).messages
            ]
            raise CommandError("\n".join(faults)) from error
        work = " and ".join(
            f"{row['title']} of {row['samples']:,} sample{pluralize(row['samples'])}" for row in progress_by_kind(study)
        )
        self.stdout.write(f"Opened study {study.pk}: {work}. People needed: {people_needed(study):,}.")
        self.stdout.write(f"Participant link:\n{study.participant_url}")
