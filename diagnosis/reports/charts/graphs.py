"""A sample's two graphs, facing each other."""

from collections.abc import Sequence
from typing import NamedTuple

from django.utils.safestring import SafeString

from diagnosis.method.statements import Statement
from diagnosis.reports.charts import canvas as c

ROW, TOP, CONCEPT, GAP, RELATION = 34, 26, 180, 120, 150


class Join(NamedTuple):
    label: str
    colour: str


class Row(NamedTuple):
    should_know: Statement | None
    really_know: Statement | None
    join: Join | None = None


def facing_graphs(rows: Sequence[Row]) -> SafeString:
    """Concepts stand at the outer edges and relations inside, so that a match is a level line between two relations."""
    sides = [_Side([row.should_know for row in rows], 1), _Side([row.really_know for row in rows], -1)]
    height = max(len(rows), *(len(side.concepts) for side in sides)) * ROW
    parts = [
        c.text(0, 8, "SHOULD-KNOWs: what is expected", font_weight=600),
        c.text(c.FULL, 8, "REALLY-KNOWs: what the model says", "end", font_weight=600),
    ]
    for number, row in enumerate(rows):
        y = TOP + (number + 0.5) * height / len(rows)
        shapes = [shape for side in sides for shape in side.edge(number, y, height, joined=bool(row.join))]
        if row.join:
            reach, (label, colour) = CONCEPT + GAP + RELATION, row.join
            shapes.append(c.line(reach, y, c.FULL - reach, y, colour, stroke_width=2.5))
            shapes.append(_pill(c.FULL / 2, y, c.text_width(label) + 22, label, colour, colour, c.ink_on(colour)))
        title = " ↔ ".join(str(each) for each in row[:2] if each)
        parts.append(c.element("g", c.element("title", title), *shapes, class_="edge"))
    return c.drawing(c.FULL, TOP + height, [*parts, *(node for side in sides for node in side.nodes(height))])


class _Side:
    def __init__(self, statements: Sequence[Statement | None], inward: int) -> None:
        self.statements, self.inward = statements, inward
        places: dict[str, list[float]] = {}
        for number, each in enumerate(statements):
            if each:
                places.setdefault(each.subject, []).append(number - 0.1)
                places.setdefault(each.object, []).append(number + 0.1)
        # Near the mean of its rows, a concept's lines cross the fewest others.
        self.concepts = sorted(places, key=lambda name: sum(places[name]) / len(places[name]))

    def nodes(self, height: float) -> list[SafeString]:
        x = self._x(CONCEPT / 2)
        return [
            _pill(x, self._y(name, height), CONCEPT - 2, name, "#e8eff8", c.ACCENT, c.INK) for name in self.concepts
        ]

    def edge(self, number: int, y: float, height: float, *, joined: bool) -> list[SafeString]:
        if not (statement := self.statements[number]):
            return []
        outer, middle, inner = self._x(CONCEPT), self._x(CONCEPT + GAP / 2), self._x(CONCEPT + GAP)
        start, end = self._y(statement.subject, height) - 5, self._y(statement.object, height) + 5
        path = (
            f"M{outer} {start:.1f}C{middle} {start:.1f} {middle} {y - 4:.1f} {inner} {y - 4:.1f}"
            f"M{inner} {y + 4:.1f}C{middle} {y + 4:.1f} {middle} {end:.1f} {outer} {end:.1f}"
        )
        colour = c.MUTED if joined else c.NEUTRAL
        return [
            c.element("path", d=path, fill="none", stroke=colour, stroke_width=1.2),
            c.element("path", d=f"M{outer} {end:.1f}l{9 * self.inward} -4v8z", fill=colour),
            _pill(self._x(CONCEPT + GAP + RELATION / 2), y, RELATION, statement.relation, c.PAPER, colour, c.INK),
        ]

    def _x(self, depth: float) -> float:
        return depth if self.inward > 0 else c.FULL - depth

    def _y(self, concept: str, height: float) -> float:
        return TOP + (self.concepts.index(concept) + 0.5) * height / len(self.concepts)


def _pill(x: float, y: float, width: float, words: str, fill: str, stroke: str, ink: str) -> SafeString:
    shape = c.box(x - width / 2, y - 13, width, 26, fill, stroke=stroke, rx=13)
    return c.element("g", shape, c.text(x, y, words, "middle", room=width - 12, fill=ink))
