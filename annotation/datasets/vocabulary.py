"""The labels that DiaVLo knows: IETrans's, which ship with it, and those imported or approved since."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from django.db.models import Max

from annotation.datasets.models import Label

_SHIPPED_FILES = {Label.Kind.CONCEPT: "concepts.tsv", Label.Kind.RELATION: "predicates.tsv"}


def known_labels(kind: Label.Kind) -> dict[str, int]:
    """Return each label's count. Slow for a large vocabulary: keep the result while `vocabulary_stamp` holds."""
    counts = dict(shipped_labels(kind))
    for text, count in Label.objects.filter(kind=kind).values_list("text", "count"):
        counts[text] = max(count, counts.get(text, 0))
    return counts


def vocabulary_stamp() -> object:
    """A value that changes whenever labels are added."""
    return Label.objects.aggregate(latest=Max("changed_at"))["latest"]


def add_labels(kind: Label.Kind, counts: Mapping[str, int]) -> None:
    """Add labels to the suggestions. One that is known already keeps the higher of its counts."""
    shipped, stored = shipped_labels(kind), Label.objects.filter(kind=kind)
    known = dict((stored.filter(text__in=counts) if len(counts) < 500 else stored).values_list("text", "count"))
    rows = [
        Label(kind=kind, text=text, count=count)
        for text, count in counts.items()
        if count > max(known.get(text, -1), shipped.get(text, -1))
    ]
    # A transaction for each batch, so that a large dictionary does not hold participants up.
    for start in range(0, len(rows), 2000):
        Label.objects.bulk_create(
            rows[start : start + 2000],
            update_conflicts=True,
            unique_fields=["kind", "text"],
            update_fields=["count", "changed_at"],
        )


@cache
def shipped_labels(kind: Label.Kind) -> Mapping[str, int]:
    lines = (Path(__file__).parent / "ietrans" / _SHIPPED_FILES[kind]).read_text(encoding="utf-8").splitlines()
    return {text: int(count) for text, count in (line.split("\t") for line in lines)}
