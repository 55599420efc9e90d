from collections.abc import Iterator, Mapping
from typing import Any

from django.core.management import CommandParser

from diagnosis.reasoning.evaluating.comparing import scores_of
from diagnosis.reasoning.evaluating.findings import headlines, score_exhibits
from diagnosis.reasoning.models import Evaluation
from diagnosis.reasoning.options import SCORED
from diagnosis.reasoning.procedures import EVALUATION
from diavlo_site.reasoning_commands import ReasoningCommand


class Command(ReasoningCommand):
    help = "Score a model's reasoning against a dataset's causal graphs."
    procedure = EVALUATION

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--split", choices=SCORED, help="what to score (default: test); all is every sample that is not an example"
        )
        parser.add_argument("--examples", type=int, metavar="N", help="how many in-context examples (default: 3)")
        parser.add_argument("--seed", type=int, help="for the split, the examples and the control")

    def findings(self, work: Evaluation, summary: Mapping[str, Any]) -> Iterator[str]:
        if len(scores := scores_of(work)):
            yield from ["", *score_exhibits(scores)[0].as_text(), "", *map(" ".join, headlines(scores))]
        yield from (f"Warning: {warning}" for warning in summary["warnings"])
        if unreadable := sum(summary["unreadable_answers"].values()):
            yield f"{unreadable} of the answers could not be read, and count as wrong."
