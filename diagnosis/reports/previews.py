"""The labels that any thresholds would give, without relabelling."""

import numpy as np

from diagnosis.method.behaviour import ALIGNED, BEHAVIOURS, Comparison, Thresholds, label_behaviour
from diagnosis.runs.models import Run

UNLABELLED = "unlabelled"
LABELS = (*BEHAVIOURS, UNLABELLED)


class Preview:
    """Each argument has a value for each sample. NaN stands for no label, and for no check of contradictions."""

    def __init__(self, similarity: np.ndarray, surplus: np.ndarray, contradicted: np.ndarray, *, protocol: str) -> None:
        """`surplus` tells where there are more RKs than SKs."""
        self.similarity = similarity
        self.can_align, unchecked = np.zeros((2, len(similarity)), bool)
        for more in (False, True):
            for marked in (False, True):
                best = label_behaviour(
                    Comparison(1, 1 + more, 1), thresholds=Thresholds(), protocol=protocol, contradicted=marked
                )
                alike = (surplus == more) & ((contradicted == 1) == marked) & ~np.isnan(similarity)
                self.can_align |= alike & (best.behaviour == ALIGNED)
                unchecked |= alike & np.isnan(contradicted) & (best.extent is not None)
        self._all, self._alignable, self._unchecked = (
            np.sort(similarity[chosen]) for chosen in (~np.isnan(similarity), self.can_align, unchecked)
        )
        self.total = len(self._all)

    @classmethod
    def by_chance(cls, run: Run) -> "Preview":
        """Of the run's RKs against other samples' SKs."""
        similarity, said, wanted = np.array(run.statistics.get("chance", []), float).reshape(-1, 3).T
        return cls(similarity, said > wanted, np.zeros(len(said)), protocol=run.options.protocol)

    def labels(self, thresholds: Thresholds) -> np.ndarray:
        """Positions in LABELS."""
        aligned = self.can_align & (self.similarity >= thresholds.aligned)
        return np.select([np.isnan(self.similarity), self.similarity < thresholds.divergent, aligned], [3, 2, 0], 1)

    def counts(self, divergent: float, aligned: float) -> tuple[int, int, int]:
        """In the order of BEHAVIOURS."""
        low, high = int(self._all.searchsorted(divergent)), _from(self._alignable, aligned)
        return high, self.total - low - high, low

    def unchecked(self, aligned: float) -> int:
        """Of the aligned ones, those that a relabelling would first check for contradictions."""
        return _from(self._unchecked, aligned)


def _from(ascending: np.ndarray, least: float) -> int:
    return len(ascending) - int(ascending.searchsorted(least))
