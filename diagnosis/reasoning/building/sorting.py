"""Stage 1: which questions need reasoning, and on which rung of the ladder of causation."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from diagnosis.inference.protocols import Check, LanguageModel, Refusal, Reply
from diagnosis.inference.replies import consult
from diagnosis.reasoning.prompts import BUILDING, CAUSAL, QUESTION_KINDS, RUNG_OPTIONS, choice_query
from diagnosis.reasoning.thresholds import SURE_OF_KIND

_CUE = re.compile(
    r"\b(?:why|caus\w+|reason|purpose|indicat\w+|suggest\w*|means?|according|likely|probably|might|happen\w*|if)\b",
    re.I,
)
"""A question with such a word is kept, however sure a small model is that it needs no reasoning."""


class Sorted(NamedTuple):
    kind: str
    probability: float
    """That the question needs no reasoning."""
    rung: str


def sort_questions(questions: Sequence[str], model: LanguageModel, check: Check) -> list[Sorted | Refusal]:
    kinds, rungs = (
        consult(model, [choice_query(BUILDING["sorting"], [*options.values()], question=q) for q in questions], check)
        for options in (QUESTION_KINDS, RUNG_OPTIONS)
    )
    return list(map(_sorted, questions, kinds, rungs))


def _sorted(question: str, kind: Reply | Refusal, rung: Reply | Refusal) -> Sorted | Refusal:
    if isinstance(kind, Refusal):
        return kind
    if isinstance(rung, Refusal):
        return rung
    chances = dict(zip(QUESTION_KINDS, map(math.exp, kind.target_logprobs), strict=True))
    plain = 1 - chances.pop(CAUSAL)
    _, likeliest = max(zip(rung.target_logprobs, RUNG_OPTIONS, strict=True))
    is_plain = plain >= SURE_OF_KIND and not _CUE.search(question)
    return Sorted(max(chances, key=chances.__getitem__) if is_plain else CAUSAL, plain, likeliest)
