"""All that an admin chooses about a run. Pages, the API and commands build the same value."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings

from annotation.jobs.profiles import PROFILES
from diagnosis.inference.presets import checkpoint_named
from diagnosis.inference.prompt_sets import prompts_named
from diagnosis.inference.prompts import Prompts
from diagnosis.inference.protocols import PRECISIONS
from diagnosis.method.audit import USED_EFFECT
from diagnosis.method.behaviour import Thresholds
from diagnosis.method.protocols import DEFAULT, is_published

MIN_IMAGE_SIZE = 32
MAX_MODELS = 20
MAX_NUMBER = 2**31 - 1


@dataclass(frozen=True)
class RunOptions:
    model: str
    endpoint: str = ""
    remote_code: bool = False
    precision: str = ""
    image_size: int | None = None
    limit: int | None = None
    labels_only: bool = False
    audit: bool = False
    profile: str = field(default_factory=lambda: settings.PROFILE)
    protocol: str = DEFAULT
    seed: int = 0
    used_effect: float = USED_EFFECT
    thresholds: Thresholds = field(default_factory=Thresholds)
    prompts: Prompts = field(default_factory=Prompts)
    recorded: bool = False
    """The replies were imported, so no model is asked."""
    bundled: bool = False
    """They come from DiaVLo on another machine, under these very options."""

    @property
    def foreign(self) -> bool:
        """Nothing is known of how the replies were got."""
        return self.recorded and not self.bundled

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "RunOptions":
        parts = {"thresholds": Thresholds(**stored["thresholds"]), "prompts": Prompts(**stored["prompts"])}
        return cls(**{**stored, **parts})

    @classmethod
    def from_choices(cls, chosen: Mapping[str, Any]) -> "RunOptions":
        """Take a form's, a request's or a command's flat values. Missing and empty ones keep their defaults."""
        given = {name: value for name, value in chosen.items() if value not in (None, "")}
        own = {each.name for each in fields(cls)} - {"thresholds", "prompts", "recorded", "bundled"}
        return cls(
            **{"model": "", **{name: value for name, value in given.items() if name in own}},
            thresholds=thresholds_from(given, Thresholds()),
            prompts=prompts_named(given.get("prompts", "")),
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def checked(self) -> "RunOptions":
        """Return these options with the model under its full name, or raise ValueError with a message for users."""
        is_published(self.protocol)
        faults = [
            (
                not 0 < len(self.model.strip()) <= 300 or not self.model.isprintable(),
                "Name a model, in one short line.",
            ),
            (self.profile not in PROFILES, f"The profile is one of: {', '.join(PROFILES)}."),
            (self.precision not in ("", *PRECISIONS), f"The precision is one of: {', '.join(PRECISIONS)}."),
            (not _within(self.image_size, MIN_IMAGE_SIZE), f"The image size is at least {MIN_IMAGE_SIZE} pixels."),
            (not _within(self.limit, 1), "The limit is at least 1."),
            (not _within(self.seed, 0), f"The seed lies between 0 and {MAX_NUMBER}."),
            (not 0 < self.used_effect <= 1, "The effect that counts as use lies above 0, and at most at 1."),
            (self.audit and self.labels_only, "An audit needs the effects, so it cannot go with labels only."),
            (self.endpoint and (self.precision or self.remote_code), "An endpoint chooses its own precision and code."),
            *((True, fault) for fault in self.prompts.faults().values()),
        ]
        if messages := [message for faulty, message in faults if faulty]:
            raise ValueError(" ".join(messages))
        model = self.model.strip()
        if self.endpoint or self.recorded:
            return replace(self, model=model, endpoint=self.endpoint and _base_url(self.endpoint))
        # A worker has its own working directory.
        folder = Path(model[:255]).expanduser() if model.startswith("~/") else Path(model[:255])
        return replace(self, model=str(folder.resolve()) if folder.is_dir() else checkpoint_named(model))


def options_for_each(models: Sequence[str], chosen: Mapping[str, Any]) -> list[RunOptions]:
    """Return the checked options of a launch with several models, or raise ValueError."""
    if not 0 < len(models) <= MAX_MODELS:
        raise ValueError(f"Choose from 1 to {MAX_MODELS} models.")
    if chosen.get("remote_code") and len(models) > 1:
        raise ValueError("Remote code is allowed for one model at a time.")
    return list(dict.fromkeys(RunOptions.from_choices({**chosen, "model": name}).checked() for name in models))


def thresholds_from(chosen: Mapping[str, Any], others: Thresholds) -> Thresholds:
    """Take `divergent`, `aligned` and `contradiction` where they are given, or raise ValueError."""
    return replace(others, **{name: chosen[name] for name in asdict(others) if chosen.get(name) is not None})


def _within(number: int | None, least: int) -> bool:
    return number is None or least <= number <= MAX_NUMBER


def _base_url(endpoint: str) -> str:
    endpoint = endpoint.strip().rstrip("/")
    parts = urlsplit(endpoint)
    if parts.scheme not in ("http", "https") or not parts.hostname or not endpoint.isprintable() or parts.port == 0:
        raise ValueError("An endpoint is a base URL, such as http://localhost:8000/v1.")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError("An endpoint's URL is shown with the run, so put its key in DIAVLO_ENDPOINT_API_KEY instead.")
    if parts.path.endswith("/chat/completions"):
        raise ValueError("Give the endpoint's base URL, without /chat/completions.")
    return endpoint
