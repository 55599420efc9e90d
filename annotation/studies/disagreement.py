"""How far raters disagree with the statements about causal graphs, and with each other."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import comb
from typing import Any, Literal

from django.db.models import Avg, Case, Count, Q, QuerySet, When

from annotation.studies.models import Rating, Study, Task, is_counted

Split = Sequence[int]
"""How many people gave each value to one unit."""


@dataclass
class Figures:
    """Of one statement, or of one criterion over all levels. A figure is None if there is nothing to measure it on."""

    level: str
    criterion: str
    counts: list[int]
    """Of each score, from "strongly disagree" up."""
    pairs_agreeing: float | None
    """The share of pairs of raters of one graph who are on the same side: both agree, neither, or both disagree."""
    alpha: float | None

    @property
    def ratings(self) -> int:
        return sum(self.counts)

    @property
    def against(self) -> int:
        return sum(self.counts[:2])

    @property
    def disagreeing(self) -> float | None:
        return self.against / self.ratings if self.ratings else None

    @property
    def spans(self) -> list[tuple[int, int]]:
        """Where each score starts in a stacked bar, and its length."""
        return list(zip(accumulate(self.counts, initial=0), self.counts, strict=False))


def rating_figures(tasks: QuerySet[Task]) -> list[Figures]:
    """The counted ratings of these tasks, for each criterion at each level, and then with the level "all"."""
    scores = {f"score_{score}": Count("pk", filter=Q(score=score)) for score in Rating.Score.values}
    splits: dict[tuple[str, str], list[Split]] = defaultdict(list)
    units = _counted(tasks).values_list("assignment__task__sample", "level", "criterion").annotate(**scores)
    for _, level, criterion, *split in units:
        splits[level, criterion].append(split)
        splits["all", criterion].append(split)
    return [
        _figures(level, criterion, splits[level, criterion])
        for level in (*Rating.Level.values, "all")
        for criterion in Rating.Criterion.values
        if splits
    ]


def most_doubted(study: Study, limit: int) -> list[tuple[Any, ...]]:
    """The samples whose graphs drew most disagreement: each one's id, its question, and the share."""
    share = Avg(Case(When(score__lt=Rating.Score.NEITHER, then=1.0), default=0.0))
    sample = "assignment__task__sample"
    rows = _counted(study.tasks.all()).values_list(sample, f"{sample}__question").annotate(share=share)
    return list(rows.filter(share__gt=0).order_by("-share", f"{sample}__pk")[:limit])


def krippendorff_alpha(splits: Sequence[Split], scale: Literal["nominal", "ordinal"]) -> float | None:
    """Over units with two or more values. Undefined for a single unit, or if only one value was ever given."""
    import krippendorff
    import numpy as np

    if len(splits) < 2 or np.count_nonzero(np.sum(splits, axis=0)) < 2:
        return None
    return float(krippendorff.alpha(value_counts=np.array(splits), level_of_measurement=scale))


def side_of(score: int) -> int:
    """-1 for disagreeing, 0 for neither, and 1 for agreeing."""
    return (score > Rating.Score.NEITHER) - (score < Rating.Score.NEITHER)


def _counted(tasks: QuerySet[Task]) -> QuerySet[Rating]:
    # As a subquery, this takes PostgreSQL minutes while its statistics still show the tables as empty.
    return Rating.objects.filter(is_counted("assignment__"), assignment__task__in=tasks).order_by()


def _figures(level: str, criterion: str, splits: Sequence[Split]) -> Figures:
    shared = [split for split in splits if sum(split) > 1]
    pairs = sum(comb(sum(split), 2) for split in shared)
    alike = sum(comb(side, 2) for a, b, neither, c, d in shared for side in (a + b, neither, c + d))
    counts = [sum(split[index] for split in splits) for index in range(len(Rating.Score))]
    return Figures(level, criterion, counts, alike / pairs if pairs else None, krippendorff_alpha(shared, "ordinal"))
