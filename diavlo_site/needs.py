"""Which models a job needs, for the commands that check or fetch them."""

from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.core.management import CommandError, CommandParser

from annotation.jobs.profiles import PROFILES
from diagnosis.inference.presets import checkpoint_named


def add_helper_arguments(parser: CommandParser) -> None:
    parser.add_argument("--profile", choices=PROFILES, default=settings.PROFILE, help="the helper models")
    parser.add_argument("--reasoning", action="store_true", help="also those for causal graphs and reasoning")


def models_needed(chosen: Mapping[str, Any]) -> list[str]:
    profile = PROFILES[chosen["profile"]]
    diagnosing = [profile.similarity, profile.detector, profile.image_text, profile.nearest_concept]
    helpers = profile.models if chosen["reasoning"] else [*diagnosing, profile.contradiction, profile.bertscore]
    try:
        return list(dict.fromkeys([*map(checkpoint_named, chosen["models"]), *helpers]))
    except ValueError as error:
        raise CommandError(error) from None
