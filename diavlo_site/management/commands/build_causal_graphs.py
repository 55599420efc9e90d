from collections.abc import Iterator, Mapping
from typing import Any

from django.core.management import CommandParser

from diagnosis.reasoning.building.findings import build_exhibits
from diagnosis.reasoning.models import Build
from diagnosis.reasoning.procedures import BUILD
from diavlo_site.reasoning_commands import ReasoningCommand


class Command(ReasoningCommand):
    help = "Have a model draft causal graphs, then check and prune them."
    procedure = BUILD

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--keep-all", action="store_true", help="keep the questions that seem to need no reasoning")

    def findings(self, work: Build, summary: Mapping[str, Any]) -> Iterator[str]:
        for exhibit in build_exhibits({**summary, "failures": {}}):
            if exhibit.rows:
                yield from ["", *exhibit.as_text()]
