"""The probability that a model gives its original answer."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from diagnosis.inference.protocols import Reply
from diagnosis.method.answers import parse_answer

NEGLIGIBLE = 0.01


class AnswerSpan(NamedTuple):
    """The tokens that spell an answer: the "B" of "Answer: B."."""

    target: tuple[int | str, ...]
    """The reply's tokens up to the answer's last."""
    start: int

    def probability(self, logprobs: Sequence[float]) -> float | None:
        """Return the answer's probability after the original reply's own opening, or None if it is not known.

        An endpoint stops telling where its reply leaves the target. What it has told by then is an upper bound.
        """
        bound = round(math.exp(sum(logprobs[self.start : len(self.target)])), 8)
        return bound if len(logprobs) >= len(self.target) or bound < NEGLIGIBLE else None


def answer_span(reply: Reply, *, kind: str, choices: Sequence[str]) -> AnswerSpan | None:
    """Find the shortest run of tokens, ending as early as it can, that reads as the whole reply does."""
    answer = parse_answer(reply.text, kind=kind, choices=choices)
    texts = [token.text for token in reply.tokens]

    def reads_alike(start: int, end: int) -> bool:
        return parse_answer("".join(texts[start:end]), kind=kind, choices=choices) == answer

    # A first token "A" may be the start of "Answer: A", so the answer must end with a word.
    ends = (end for end in range(1, len(texts) + 1) if not "".join(texts[end:])[:1].isalnum())
    end = next((end for end in ends if reads_alike(0, end)), None)
    if answer is None or end is None:
        return None
    start = next(start for start in reversed(range(end)) if reads_alike(start, end))
    return AnswerSpan(tuple(token.key for token in reply.tokens[:end]), start)
