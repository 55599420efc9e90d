"""Samples as the lines of a list."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from diagnosis.reports.experiments import spelt_out
from diagnosis.reports.frames import Frame
from diagnosis.reports.previews import LABELS
from diagnosis.runs.models import Result


class Line(NamedTuple):
    result: Result
    label: str
    outcome: str
    flags: list[str]

    @property
    def answer(self) -> str:
        return spelt_out(self.result.sample, self.result.answer or "", self.result.parsed_answer)


def lines_of(frame: Frame, rows: Sequence[int] | np.ndarray) -> list[Line]:
    ids = frame.ids[np.asarray(rows, int)].tolist()
    of_sample = (f"sample__{name}" for name in ("key", "question", "image", "kind", "choices"))
    fields = ("run", "answer", "parsed_answer", "score", "similarity", *of_sample)
    results = Result.objects.select_related("sample").only(*fields).prefetch_related("tags").in_bulk(ids)
    outcomes = np.select([frame.right, frame.wrong], ["right", "wrong"], "")
    flags = {
        "blind": frame.blind == 1,
        "shortcut": frame.shortcut,
        "fragile": frame.fragile == 1,
        "stale": frame.stale,
        "failed": frame.failed,
        "pending": frame.pending,
    }
    return [
        Line(results[pk], LABELS[frame.labels[row]], outcomes[row], [name for name, mask in flags.items() if mask[row]])
        for pk, row in zip(ids, rows, strict=True)
    ]


def worth_a_look(frame: Frame, most: int) -> dict[str, np.ndarray]:
    """The first rows of three groups that share none: the starkest cases first, and the rest in the dataset's order."""
    faults = (frame.blind == 1) * 1 + frame.shortcut + np.nan_to_num(1 - frame.similarity)
    groups = {
        "wrong-reasons": (frame.right_for_wrong_reasons, -faults),
        "right-reasons": (frame.wrong_for_right_reasons, -frame.similarity),
    }
    rows = {
        name: np.flatnonzero(mask)[np.argsort(key[mask], kind="stable")][:most] for name, (mask, key) in groups.items()
    }
    return {**rows, "others": np.flatnonzero(~frame.among(np.concatenate(list(rows.values()))))[: 2 * most]}
