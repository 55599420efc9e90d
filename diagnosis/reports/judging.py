"""Judging a seeded draw of matched pairs, to learn how often a threshold errs.

The seed gives all of a run's pairs one order. A threshold's draw is the pairs on its side, in that order, and its error
rate rests on those up to the first that has no verdict. So each rate comes from a simple random sample, whichever
thresholds were in view while the pairs were judged.
"""

from typing import NamedTuple

import numpy as np

from annotation.accounts.models import User
from annotation.graphs.models import ShouldKnow
from diagnosis.method.behaviour import ALIGNED, DIVERGENT, Thresholds
from diagnosis.reports import intervals
from diagnosis.reports.exhibits import Cell, Exhibit, count_cell, decimal_cell, estimate_cells
from diagnosis.reports.frames import Frame
from diagnosis.reports.models import JudgedPair
from diagnosis.reports.thresholds import NAMES, PLACES
from diagnosis.runs.models import Run

_VERDICTS: list[str] = JudgedPair.Verdict.values
_BORNE_OUT = {ALIGNED: JudgedPair.Verdict.SAME, DIVERGENT: JudgedPair.Verdict.UNRELATED}


class Side(NamedTuple):
    pairs: int
    judged: int
    errors: int
    next: int | None
    """The position in the draw of the first pair without a verdict."""


class Draw:
    def __init__(self, frame: Frame) -> None:
        pairs = frame.facts.pairs
        self.pairs = pairs.take(
            np.argsort(_shuffled(_keys(pairs["row"], pairs["really_know"]), frame.run.options.seed))
        )
        self._cosines = self.pairs["cosine"].copy()
        self._verdicts = np.full(len(pairs), -1)
        rows = JudgedPair.objects.filter(result__run=frame.run)
        given = {
            tuple(key): verdict for *key, verdict in rows.values_list("result", "really_know", "should_know", "verdict")
        }
        for place in np.flatnonzero(np.isin(self.pairs["should_know"], [key[2] for key in given])):
            row, really_know, should_know, _ = self.pairs[place].tolist()
            if verdict := given.get((frame.ids[row], really_know, should_know)):
                self._verdicts[place] = _VERDICTS.index(verdict)

    def side(self, name: str, threshold: float) -> Side:
        places = np.flatnonzero((self._cosines >= threshold) == (name == ALIGNED))
        verdicts = self._verdicts[places]
        judged = int(np.argmax(np.append(verdicts, -1) < 0))
        errors = int((verdicts[:judged] != _VERDICTS.index(_BORNE_OUT[name])).sum())
        return Side(len(places), judged, errors, int(places[judged]) if judged < len(places) else None)

    def sides(self, thresholds: Thresholds) -> list[Side]:
        return [self.side(name, getattr(thresholds, name)) for name in NAMES]

    def next_pair(self, thresholds: Thresholds) -> np.ndarray:
        """An array of one pair, from the side that is behind, or of none when both are finished."""
        waiting = sorted((side.judged, side.next) for side in self.sides(thresholds) if side.next is not None)
        return self.pairs[[place for _, place in waiting[:1]]]

    def error_rates(self, thresholds: Thresholds) -> Exhibit:
        """At these thresholds, and at each stricter step that their pairs also speak for."""
        rows = []
        for name, title in NAMES.items():
            own = getattr(thresholds, name)
            stricter = [place for place in PLACES if (place > own if name == ALIGNED else place < own)]
            for place in [own, *sorted(stricter, key=lambda place: abs(place - own))[:3]]:
                if (side := self.side(name, place)).judged:
                    rate = estimate_cells(intervals.share(side.errors, side.judged))
                    rows.append([Cell(title), decimal_cell(place), *map(count_cell, side[:3]), *rate])
        return Exhibit(
            "errors",
            "How often each threshold errs",
            "From a seeded draw of pairs that your team has judged. A pair that reaches the aligned threshold is an "
            "error unless both say the same; one below the divergent threshold is an error unless they are unrelated.",
            ("Threshold", "At", "Pairs", "Judged", "Errors", "Error rate", "95% low", "95% high"),
            rows,
            empty="No pairs have been judged for these thresholds. Thirty a side give a first idea of their errors.",
        )


def judge_pair(*, run: Run, result: int, really_know: int, should_know: int, verdict: str, author: User) -> bool:
    """Record a verdict, unless the two are no longer matched. The first verdict on a pair stands."""
    row = run.results.filter(pk=result).values_list("matches", "should_know_ids").first()
    matched = row and (really_know, should_know) in [(m["really_know"], row[1][m["should_know"]]) for m in row[0]]
    if not matched or not ShouldKnow.objects.filter(pk=should_know).exists():
        return False
    pair = {"result_id": result, "really_know": really_know, "should_know_id": should_know}
    JudgedPair.objects.get_or_create(**pair, defaults={"verdict": verdict, "author": author})
    return True


def take_back_verdict(run: Run, author: User) -> None:
    if latest := JudgedPair.objects.filter(result__run=run, author=author).order_by("pk").last():
        latest.delete()


def _keys(rows: np.ndarray, positions: np.ndarray) -> np.ndarray:
    return rows.astype(np.uint64) << 20 | positions.astype(np.uint64)


def _shuffled(keys: np.ndarray, seed: int) -> np.ndarray:
    """SplitMix64. Unlike a permutation, it keeps the pairs' order when others arrive or go."""
    mixed = (keys + np.random.SeedSequence(seed).generate_state(1, np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ mixed >> shift) * np.uint64(factor)
    return mixed ^ mixed >> 31
