"""Turning the answers to occluded images into numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from diagnosis.method.answers import parse_answer


class ClosedOutcomes(NamedTuple):
    same: np.ndarray
    """For each reply, 1 if it gives the original answer and else 0."""
    unreadable: int


def closed_outcomes(
    original: str, replies: Sequence[str], *, kind: str, choices: Sequence[str] | None
) -> ClosedOutcomes | None:
    """Compare raw replies with the unoccluded one, as parsed answers. None if that one is unreadable."""
    answer = parse_answer(original, kind=kind, choices=choices)
    if answer is None:
        return None
    parsed = {reply: parse_answer(reply, kind=kind, choices=choices) for reply in set(replies)}
    return ClosedOutcomes(
        same=np.array([parsed[reply] == answer for reply in replies], dtype=float),
        unreadable=sum(parsed[reply] is None for reply in replies),
    )
