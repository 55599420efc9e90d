"""Whether a causal graph gives its question's answer away."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from annotation.graphs.causal.values import CausalGraph
from diagnosis.method.normalising import normalise
from diagnosis.method.stems import stems_of

OPEN_SHARE = 0.5
_LEAST_ROOT = 5
_WORD = re.compile(r"(?:\ban? )?([^\W_]+)", re.I)
"""With its article, since "an _" would tell "airport" from "zoo"."""


def spells_out(graph: CausalGraph, *, question: str, kind: str, choices: Sequence[str], answers: Sequence[str]) -> bool:
    """Whether the graph has the words that tell a right answer. It errs towards yes.

    For a choice, that is any word of the right option that some other option lacks. For a short answer it is all of a
    reference's words, and for an open one half of those that the question does not have.
    """
    written = set[str]().union(*(_stems(str(element)) for element in graph.elements))
    for answer in answers:
        words = _telling(answer, choices) - (_stems(question) if kind == "open" else set())
        needed = {"choice": 1, "short": len(words), "open": OPEN_SHARE * len(words)}[kind]
        if words and sum(_among(word, written) for word in words) >= needed:
            return True
    return False


def with_answer_blanked(graph: CausalGraph, *, choices: Sequence[str], answers: Sequence[str]) -> CausalGraph:
    """Blank the answer's words in the assumptions, which nothing has checked against the photo."""
    telling = set[str]().union(*(_telling(answer, choices) for answer in answers))

    def blanked(word: re.Match[str]) -> str:
        return "_" if any(_among(each, telling) for each in _stems(word[1])) else word[0]

    return replace(graph, assumptions=tuple(_WORD.sub(blanked, each) for each in graph.assumptions))


def _telling(answer: str, choices: Sequence[str]) -> set[str]:
    return _stems(answer) - (set.intersection(*map(_stems, choices)) if choices else set())


def _among(stem: str, stems: Collection[str]) -> bool:
    """A long stem also stands for those that begin with it, as "Japan" does for "Japanese"."""
    pairs = (sorted((stem, other), key=len) for other in stems)
    return stem in stems or any(len(short) >= _LEAST_ROOT and long.startswith(short) for short, long in pairs)


def _stems(text: str) -> set[str]:
    return stems_of(normalise(text))
