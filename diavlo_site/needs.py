"""Which models a run needs."""

from collections.abc import Sequence
from dataclasses import astuple

from django.core.management import CommandError

from annotation.jobs.profiles import PROFILES
from diagnosis.inference.presets import checkpoint_named


def models_needed(under_test: Sequence[str], *, profile: str) -> list[str]:
    helpers = [value for value in astuple(PROFILES[profile]) if isinstance(value, str) and "/" in value]
    try:
        return list(dict.fromkeys([*map(checkpoint_named, under_test), *helpers]))
    except ValueError as error:
        raise CommandError(error) from None
