"""Reducing a causal graph to what a reader, who sees nothing else, needs for the right answer."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from annotation.graphs.causal.values import CausalGraph, Element, Thing
from diagnosis.method.stems import stem, stems_of
from diagnosis.method.words import head_of

MINIMAL, INSUFFICIENT, GUESSABLE = "minimal", "insufficient", "guessable"
LEAST_GAIN = 0.1
KEPT_GAIN = 0.5


class Reading(NamedTuple):
    answer: str
    right: bool
    support: float
    """The probability of the right answer; 1 or 0 where the reader gives none."""


class Cut(NamedTuple):
    element: Element
    support: float
    """Once it was gone."""


class Pruned(NamedTuple):
    outcome: str
    graph: CausalGraph
    cuts: list[Cut]
    unaided: Reading
    whole: Reading
    final: Reading


def prune(graph: CausalGraph, read: Callable[[CausalGraph], Reading], *, topic: str) -> Pruned:
    """Remove elements, the least pertinent first, until none can go without losing the right answer.

    A reader who is right with no graph would let everything go. Then what remains must keep half of the probability
    that the whole graph added; and if that added under 0.1, nothing tells the parts apart, so all stay. All stay, too,
    in a graph that does not suffice.
    """
    read = cache(read)
    unaided, whole = read(CausalGraph()), read(graph)
    gain = whole.support - unaided.support
    if not whole.right or (unaided.right and gain < LEAST_GAIN):
        return Pruned(GUESSABLE if whole.right else INSUFFICIENT, graph, [], unaided, whole, whole)
    floor = unaided.support + KEPT_GAIN * gain if unaided.right else 0
    order, cuts, size = _least_pertinent_first(graph, topic), [], 0
    while size != (size := len(graph)):
        for element in order:
            rest = graph.without(element)
            if rest != graph and _still_explains(rest, graph) and read(rest).right and read(rest).support >= floor:
                cuts += [Cut(each, read(rest).support) for each in graph.elements if each not in rest.elements]
                graph = rest
    return Pruned(MINIMAL, graph, cuts, unaided, whole, read(graph))


def unlinked_assumptions(graph: CausalGraph) -> list[str]:
    """Return those that name none of the graph's objects or attributes."""
    names = [thing.name for thing in graph.objects] + [attribute.value for attribute in graph.attributes]
    named = stems_of(" ".join(names))
    return [assumption for assumption in graph.assumptions if not stems_of(assumption) & named]


def _still_explains(rest: CausalGraph, graph: CausalGraph) -> bool:
    """The last assumption stays, and so does what an assumption cites: it explains nothing without its evidence."""
    cited = stems_of(" ".join(rest.assumptions))
    gone = (each for each in graph.elements if each not in rest.elements and not isinstance(each, str))
    points = (each.name if isinstance(each, Thing) else each.words[-1] for each in gone)
    return (
        bool(rest.objects)
        and bool(rest.assumptions) == bool(graph.assumptions)
        and not any(stem(head_of(point)) in cited for point in points)
    )


def _least_pertinent_first(graph: CausalGraph, topic: str) -> list[Element]:
    """By the words shared with the topic and the assumptions. An object counts with all that is said of it."""
    wanted = stems_of(" ".join([topic, *graph.assumptions]))

    def pertinence(element: Element) -> tuple[int, bool]:
        gone = set(graph.elements) - set(graph.without(element).elements)
        return len(stems_of(" ".join(map(str, gone))) & wanted), not isinstance(element, Thing)

    return sorted(graph.elements, key=pertinence)
