"""Where each part of a causal graph goes in its drawing.

Objects stand in a column, with their attributes to the right and their relations to the left. Every label has a
place of its own, so none hides another, however large the graph. Assumptions and the answer follow below.
"""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from annotation.graphs.causal.values import CausalGraph, Relation, Thing, attribute_label

FONT, LINE = 14, 18
PAD_X, PAD_Y = 11, 6
MARGIN, HEADING = 14, 32
LABEL_WIDTH, LEAST_WIDTH = 150, 420
RELATION_GAP, ATTRIBUTE_GAP, ARROW_GAP = 58, 30, 26


@dataclass
class Node:
    lines: list[str]
    width: float
    x: float = 0
    y: float = 0

    @property
    def height(self) -> float:
        return len(self.lines) * LINE + 2 * PAD_Y

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def middle(self) -> float:
        return self.y + self.height / 2

    @property
    def bottom(self) -> float:
        return self.y + self.height


class Layout:
    def __init__(self, graph: CausalGraph, answer: str) -> None:
        self.objects = {thing: _node(name, LABEL_WIDTH, bold=True) for thing, name in graph.names.items()}
        self.attributes = {
            each: _node(attribute_label(each.relation, each.value), LABEL_WIDTH) for each in graph.attributes
        }
        self.relations = {each: _node(each.relation, LABEL_WIDTH * 0.8) for each in graph.relations}
        self.width = self._place_columns()
        self._place_objects(graph)
        self._place_relations()
        shown = [*self.objects.values(), *self.attributes.values(), *self.relations.values()]
        self.scene_height = max(node.bottom for node in shown) + MARGIN if shown else 0

        inner, y = self.width - 2 * MARGIN, self.scene_height + ARROW_GAP * bool(shown)
        self.assumptions_top = y
        self.assumptions = [Node(wrap(text, inner - 2 * PAD_X), inner, MARGIN) for text in graph.assumptions]
        if self.assumptions:
            self.assumptions_bottom = _stack(self.assumptions, y + HEADING, gap=6) + MARGIN
            y = self.assumptions_bottom + ARROW_GAP
        self.answer = _node(f"Answer: {answer}", inner - 2 * PAD_X, bold=True) if answer else None
        if self.answer:
            self.answer.x, self.answer.y = (self.width - self.answer.width) / 2, y
        self.height = self.answer.bottom if self.answer else max(y - ARROW_GAP, 1)

    def _place_columns(self) -> float:
        left, middle, right = (_widest(nodes.values()) for nodes in (self.relations, self.objects, self.attributes))
        rest = middle + right + ATTRIBUTE_GAP * bool(right)
        # Spare width goes to the arcs, which are easier to follow the more room they have.
        gap = min(max(RELATION_GAP, LEAST_WIDTH - 2 * MARGIN - left - rest), 3 * RELATION_GAP) * bool(left)
        left += gap
        used = left + rest
        width = max(LEAST_WIDTH, used + 2 * MARGIN)
        start = (width - used) / 2
        for node in self.relations.values():
            node.x = start + left - gap - node.width
        for node in self.objects.values():
            node.x, node.width = start + left, middle
        for node in self.attributes.values():
            node.x = start + left + middle + ATTRIBUTE_GAP
        return width

    def _place_objects(self, graph: CausalGraph) -> None:
        things = _related_together(graph)
        needed = sum(node.height + 6 for node in self.relations.values())
        own = {thing: [self.attributes[each] for each in graph.attributes_of(thing)] for thing in things}
        heights = {thing: max(self.objects[thing].height, _stack(own[thing], 0, gap=5)) for thing in things}
        gap, y = max(16, (needed - sum(heights.values())) / max(len(things) - 1, 1)), float(HEADING)
        for thing in things:
            self.objects[thing].y = y + (heights[thing] - self.objects[thing].height) / 2
            _stack(own[thing], y + (heights[thing] - _stack(own[thing], 0, gap=5)) / 2, gap=5)
            y += heights[thing] + gap

    def _place_relations(self) -> None:
        """Each label is as near as the others allow to halfway between its two objects."""

        def halfway(relation: Relation) -> float:
            return (self.objects[relation.subject].middle + self.objects[relation.object].middle) / 2

        ordered = sorted(self.relations, key=halfway)
        limit = max((node.bottom for node in self.objects.values()), default=0)
        for relation in reversed(ordered):
            node = self.relations[relation]
            node.y = min(halfway(relation) - node.height / 2, limit - node.height)
            limit = node.y - 6
        limit = HEADING
        for relation in ordered:
            node = self.relations[relation]
            node.y = max(node.y, limit)
            limit = node.bottom + 6


def text_width(text: str) -> float:
    """A generous guess, since the font is the reader's."""
    return FONT * sum(map(_ems, text))


def wrap(text: str, width: float) -> list[str]:
    """Break between words, and within a word only if it is too long for a line."""
    lines, line, used = [], "", 0.0
    for character in " ".join(text.split()):
        line, used = line + character, used + FONT * _ems(character)
        if used > width and character != " ":
            head, space, tail = line.rpartition(" ")
            done, line = (head, tail) if space else (line[:-1], character)
            lines.append(done)
            used = text_width(line)
    return [*lines, line]


def _ems(character: str) -> float:
    if character in " iljtfr.,:;'!|()-":
        return 0.36
    if character in "mwMW@%" or unicodedata.east_asian_width(character) in "WF":
        return 1.0
    return 0.74 if character.isupper() else 0.6


def _node(text: str, limit: float, *, bold: bool = False) -> Node:
    stretch = 1.1 if bold else 1
    lines = wrap(text, limit / stretch)
    return Node(lines, max(map(text_width, lines)) * stretch + 2 * PAD_X)


def _widest(nodes: Iterable[Node]) -> float:
    return max((node.width for node in nodes), default=0)


def _stack(nodes: Sequence[Node], top: float, *, gap: float) -> float:
    """Place the nodes one under another, and return where they end."""
    for node in nodes:
        node.y, top = top, top + node.height + gap
    return top - gap * bool(nodes)


def _related_together(graph: CausalGraph) -> list[Thing]:
    """Each object is followed by those that it is related to, which keeps the arcs short."""
    ordered: dict[Thing, None] = {}

    def visit(thing: Thing) -> None:
        if thing not in ordered:
            ordered[thing] = None
            for relation in graph.relations:
                if thing in (relation.subject, relation.object):
                    visit(relation.object if thing == relation.subject else relation.subject)

    for thing in graph.objects:
        visit(thing)
    return list(ordered)
