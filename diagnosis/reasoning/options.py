"""All that an admin chooses about a build or an evaluation. Pages, the API and commands make the same values."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Self

from django.conf import settings

from annotation.jobs.profiles import PROFILES
from diagnosis.method.splits import TEST, VALIDATION
from diagnosis.runs.options import RunOptions

ALL = "all"
SCORED = {TEST: "the test split", VALIDATION: "the validation split", ALL: "every sample that is not an example"}
MAX_EXAMPLES = 16


@dataclass(frozen=True)
class ModelOptions:
    model: str = ""
    endpoint: str = ""
    remote_code: bool = False
    precision: str = ""
    image_size: int | None = None
    limit: int | None = None
    profile: str = field(default_factory=lambda: settings.PROFILE)

    @classmethod
    def from_choices(cls, chosen: Mapping[str, Any]) -> Self:
        """Missing and empty values keep their defaults. Raise ValueError with a message for users."""
        given = {each.name: chosen[each.name] for each in fields(cls) if chosen.get(each.name) not in (None, "")}
        return cls(**given).checked()

    def checked(self) -> Self:
        """With the model under its full name. What a run has too is checked as a run's is."""
        run = RunOptions.from_choices(asdict(self)).checked()
        return replace(self, model=run.model, endpoint=run.endpoint)


@dataclass(frozen=True)
class BuildOptions(ModelOptions):
    keep_all: bool = False


@dataclass(frozen=True)
class EvaluationOptions(ModelOptions):
    split: str = TEST
    examples: int = 3
    seed: int = 0

    def checked(self) -> Self:
        options = super().checked()
        if self.split not in SCORED:
            raise ValueError(f"The split is one of: {', '.join(SCORED)}.")
        if not 1 <= self.examples <= MAX_EXAMPLES:
            raise ValueError(f"Choose from 1 to {MAX_EXAMPLES} examples.")
        if options.model.casefold() == PROFILES[self.profile].judge.casefold():
            raise ValueError(f"{options.model} is this profile's judge, and cannot judge itself.")
        return options
