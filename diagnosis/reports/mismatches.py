"""Differences between runs' settings, which could pass for differences between their models."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from diagnosis.reports.wording import counted
from diagnosis.runs.models import Run


class Mismatch(NamedTuple):
    text: str
    relabel: bool = False
    """Relabelling would end it."""


def _thresholds(run: Run) -> str:
    return ", ".join(f"{name} {run.label_thresholds[name]:g}" for name in ("divergent", "aligned", "contradiction"))


_OF_LABELS: dict[str, tuple[Callable[[Run], object], bool]] = {
    "SHOULD-KNOW version": (lambda run: run.should_know_version, True),
    "thresholds": (_thresholds, True),
    "protocol": (lambda run: run.options.protocol, False),
}
_OTHERS: dict[str, Callable[[Run], object]] = {
    "image size": lambda run: run.options.image_size or "the model's own",
    "precision": lambda run: run.precision or "unknown",
    "profile": lambda run: run.options.profile,
    "audit": lambda run: "yes" if run.options.audit else "no",
    "effect that counts as use": lambda run: run.options.used_effect,
    "seed": lambda run: run.options.seed,
}


def setting_mismatches(runs: Sequence[Run]) -> list[Mismatch]:
    """What makes the labels of runs on one dataset incomparable."""
    return [
        Mismatch(f"The runs differ in {name}: {values}.", relabel)
        for name, (read, relabel) in _OF_LABELS.items()
        if (values := _unless_alike(runs, read))
    ]


def label_mismatches(runs: Sequence[Run]) -> list[Mismatch]:
    """Those of the settings, and labels that have yet to catch up with them."""
    found = setting_mismatches(runs)
    for run in runs:
        if count := run.results.filter(label_outdated=True).count():
            text = f"{run} has {counted(count, 'label')} from an earlier SHOULD-KNOW version or earlier thresholds."
            found.append(Mismatch(text, relabel=not (run.relabelling and run.relabelling.active)))
    return found


def other_mismatches(runs: Sequence[Run]) -> list[str]:
    found = [f"{name} ({values})" for name, read in _OTHERS.items() if (values := _unless_alike(runs, read))]
    return found + ["prompts"] * (len({(run.options.foreign, run.options.prompts) for run in runs}) > 1)


def _unless_alike(runs: Sequence[Run], read: Callable[[Run], object]) -> str:
    return "; ".join(f"{read(run)} in run {run.pk}" for run in runs) if len(set(map(read, runs))) > 1 else ""
