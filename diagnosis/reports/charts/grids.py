"""Charts of cells."""

from collections.abc import Mapping, Sequence
from math import log1p

from django.utils.safestring import SafeString

from diagnosis.reports.charts import canvas as c
from diagnosis.reports.charts.canvas import Mark, Scale

Cells = Mapping[tuple[int, int], Mark]
"""By column and row."""


def named_grid(
    cells: Cells, *, columns: Sequence[str], rows: Sequence[str], across: str = "", down: str = "", side: int = 44
) -> SafeString:
    """Names that are wider than a cell are set aslant."""
    left = min(220, max(map(c.text_width, rows)) + 16) + (24 if down else 0)
    longest = min(130, max(map(c.text_width, columns)))
    slanted, height = longest > side, 0.4 * side + 12
    top = (24 if across else 0) + (0.72 * longest + 22 if slanted else 24)
    parts = [c.text(left + side * len(columns) / 2, 8, across, "middle", fill=c.MUTED)]
    parts.append(c.upright_title(8, top + height * len(rows) / 2, down))
    for number, name in enumerate(columns):
        x, y = left + side * (number + 0.5), top - 12
        turn = f"rotate(-45 {x:.0f} {y:.0f})" if slanted else None
        parts.append(c.text(x, y, name, "start" if slanted else "middle", room=130, transform=turn))
    parts += [c.text(left - 8, top + height * (n + 0.5), name, "end", room=204) for n, name in enumerate(rows)]
    for (column, row), mark in cells.items():
        x, y = left + side * column, top + height * row
        words = c.text(x + side / 2, y + height / 2, mark.text, "middle", fill=c.ink_on(mark.colour))
        parts.append(c.marked(mark, c.box(x + 1, y + 1, side - 2, height - 2, mark.colour, rx=3), words))
    return c.drawing(left + side * len(columns) + (0.72 * longest if slanted else 0), top + height * len(rows), parts)


def threshold_maps(maps: Mapping[str, Cells], *, steps: int, chosen: tuple[float, float]) -> SafeString:
    """Square maps in a row. Their cells stand at 1 to `steps` - 1 parts of `steps`, and a ring marks `chosen`."""
    room = c.FULL / len(maps)
    side, parts = room - 76, []
    cell = side / steps
    for number, (name, cells) in enumerate(maps.items()):
        x, y = Scale(0, 1, number * room + 56, number * room + 56 + side), Scale(0, 1, 26 + side, 26)
        parts += [
            c.text(x.start, 8, name, font_weight=600),
            *c.y_axis(y, x, y.ticks(), c.plain),
            *c.x_axis(x, y.end, y.start, c.plain, "Aligned from"),
            c.upright_title(x.start - 44, y(0.5), "Divergent below"),
        ]
        for (column, row), mark in cells.items():
            shape = c.box(x(column / steps) - cell / 2, y(row / steps) - cell / 2, cell, cell, mark.colour)
            parts.append(c.marked(mark, shape, dense=True))
        ring = {"fill": "none", "stroke": c.INK, "stroke_width": 2, "pointer_events": "none"}
        parts.append(c.element("circle", cx=x(chosen[0]), cy=y(chosen[1]), r=6, **ring))
    return c.drawing(c.FULL, side + 68, parts)


def joint_plot(cells: Cells, margins: tuple[Sequence[Mark], Sequence[Mark]], *, across: str, down: str) -> SafeString:
    """Bins centred from -1 to 1, as discs that grow with the logarithm of their count, with histograms beside."""
    bins, side, depth = len(margins[0]), 360, 44
    edge, cell = bins / (bins - 1), side / bins
    x, y = Scale(-edge, edge, 64, 64 + side), Scale(-edge, edge, depth + 6 + side, depth + 6)
    parts = [
        *c.y_axis(y, x, y.ticks(), c.plain),
        *c.x_axis(x, y.end, y.start, c.plain, across),
        c.upright_title(12, y(0), down),
        c.line(x.start, y.start, x.end, y.end, c.NEUTRAL, stroke_dasharray="4 3"),
    ]
    most = max(mark.value for mark in cells.values())
    for (column, row), mark in cells.items():
        centre = {"cx": x.start + cell * (column + 0.5), "cy": y.start - cell * (row + 0.5)}
        disc = c.element(
            "circle", r=2 + 7 * log1p(mark.value) / log1p(max(most, 8)), fill=mark.colour, opacity=0.8, **centre
        )
        parts.append(c.marked(mark, disc, dense=True))
    unit = depth / max(mark.value for marks in margins for mark in marks)
    for number, (above, beside) in enumerate(zip(*margins, strict=True)):
        if above.value:
            length = max(2, above.value * unit)
            shape = c.box(x.start + cell * number + 1, depth - length, cell - 2, length, above.colour)
            parts.append(c.marked(above, shape, dense=True))
        if beside.value:
            length = max(2, beside.value * unit)
            shape = c.box(x.end + 6, y.start - cell * (number + 1) + 1, length, cell - 2, beside.colour)
            parts.append(c.marked(beside, shape, dense=True))
    return c.drawing(x.end + depth + 8, y.start + 42, parts)
