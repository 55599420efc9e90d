"""Whether a causal graph gives its question's answer away."""

from collections.abc import Sequence

from annotation.graphs.causal.values import CausalGraph
from diagnosis.method.normalising import normalise
from diagnosis.method.stems import stems_of

OPEN_SHARE = 0.5


def spells_out(graph: CausalGraph, *, question: str, kind: str, choices: Sequence[str], answers: Sequence[str]) -> bool:
    """Whether the graph has the words that tell a right answer. It errs towards yes.

    For a choice, that is any word of the right option that some other option lacks. For a short answer it is all of a
    reference's words, and for an open one half of those that the question does not have.
    """
    written = set[str]().union(*(_stems(str(element)) for element in graph.elements))
    for answer in answers:
        words = _stems(answer)
        if kind == "choice":
            told = bool((words - set.intersection(*map(_stems, choices))) & written)
        elif kind == "short":
            told = bool(words) and words <= written
        else:
            words -= _stems(question)
            told = bool(words) and len(words & written) >= OPEN_SHARE * len(words)
        if told:
            return True
    return False


def _stems(text: str) -> set[str]:
    return stems_of(normalise(text))
