"""An evaluation's scores, and the paired differences between its settings."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from diagnosis.reasoning.models import SCORES, SETTINGS, Evaluation, Reasoning
from diagnosis.reports import intervals
from diagnosis.reports.digesting import rows_of
from diagnosis.reports.intervals import Estimate

ZERO_SHOT, IN_CONTEXT, GRAPH, CONTROL = SETTINGS
COMPARISONS = ((IN_CONTEXT, ZERO_SHOT), (GRAPH, ZERO_SHOT), (CONTROL, ZERO_SHOT), (GRAPH, CONTROL))
_SHARES = ("ca", "qa")


@dataclass(frozen=True)
class Scores:
    """Of the finished samples."""

    sample_ids: np.ndarray
    images: np.ndarray
    spelled_out: np.ndarray
    values: np.ndarray
    """By sample, setting and score; NaN where the sample has nothing to score against."""

    def __len__(self) -> int:
        return len(self.sample_ids)

    @cached_property
    def unspelled(self) -> "Scores":
        return self.where(~self.spelled_out)

    def where(self, chosen: np.ndarray) -> "Scores":
        return replace(self, **{name: getattr(self, name)[chosen] for name in self.__dataclass_fields__})

    def column(self, setting: str, score: str) -> np.ndarray:
        return self.values[:, list(SETTINGS).index(setting), list(SCORES).index(score)]

    def count(self, score: str) -> int:
        return int(np.isfinite(self.column(ZERO_SHOT, score)).sum())

    def mean(self, setting: str, score: str) -> float | None:
        return float(np.nanmean(self.column(setting, score))) if self.count(score) else None

    def difference(self, setting: str, baseline: str, score: str) -> Estimate | None:
        """The mean difference on the same samples. Images are the independent draws, not questions."""
        differences = self.column(setting, score) - self.column(baseline, score)
        if not (known := np.isfinite(differences)).any():
            return None
        differences, groups = differences[known], np.unique(self.images[known], return_inverse=True)[1]
        # One value for each image, with the samples' mean and the variance of that ratio of sums.
        residuals = np.bincount(groups, differences - differences.mean())
        by_image = differences.mean() + residuals * len(residuals) / len(differences)
        if len(by_image) > 1 and score in _SHARES:
            return intervals.paired_shares(by_image)
        return intervals.mean(by_image, within=(-1, 1))


def scores_of(evaluation: Evaluation) -> Scores:
    finished = evaluation.items.filter(finished=True).values_list("pk", "sample", "sample__image", "spells_out")
    cases = list(finished)
    rows = {pk: row for row, (pk, *_) in enumerate(cases)}
    values = np.full((len(cases), len(SETTINGS), len(SCORES)), np.nan)
    places = {setting: place for place, setting in enumerate(SETTINGS)}
    said = rows_of(Reasoning.objects.filter(case__evaluation=evaluation), "case", "setting", *SCORES)
    if found := [each for each in said if each[0] in rows]:
        where = [rows[each[0]] for each in found], [places[each[1]] for each in found]
        values[where] = np.array([each[2:] for each in found], dtype=float)
    return Scores(
        np.array([case[1] for case in cases], dtype=int),
        np.unique([case[2] for case in cases], return_inverse=True)[1],
        np.array([case[3] for case in cases], dtype=bool),
        values,
    )
