"""Bars, lying and standing."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from django.utils.safestring import SafeString

from diagnosis.reports.charts import canvas as c
from diagnosis.reports.charts.canvas import Mark, Scale

ROW = 28


class Bar(NamedTuple):
    label: str
    mark: Mark
    interval: tuple[float, float] | None = None
    reference: float | None = None
    """Drawn as a hollow diamond."""
    whole: float = 0
    """What the value is a part of, drawn pale behind it."""


def lying_bars(
    bars: Sequence[Bar],
    *,
    span: tuple[float, float] | None = None,
    write: Callable[[float], str] | None = None,
    width: int = c.HALF,
) -> SafeString:
    """`write` words the axis; without it there is none."""
    left = _label_room([bar.label for bar in bars], width)
    right = width - max(c.text_width(bar.mark.text) for bar in bars) - 22
    least, most = span or (0, max(2, *(max(bar.mark.value, bar.whole) for bar in bars)))
    x = Scale(least, most, left, right)
    bottom = ROW * len(bars)
    parts = c.x_axis(x, 0, bottom, write) if write else []
    for number, (label, mark, interval, reference, whole) in enumerate(bars):
        y, (start, end) = ROW * (number + 0.5), sorted((x(0), x(mark.value)))
        shapes = [
            c.box(0, y - ROW / 2, width, ROW, "transparent"),
            c.text(0, y, label, room=left - 12),
            c.box(x(0), y - 8, x(whole) - x(0), 16, c.RULE, rx=2),
            c.box(start, y - 8, max(2 * bool(mark.value), end - start), 16, mark.colour, rx=2),
            c.text(width, y, mark.text, "end", fill=c.MUTED),
        ]
        if interval and interval[0] < interval[1]:
            low, high = x(interval[0]), x(interval[1])
            whisker = f"M{low:.1f} {y - 4}v8m0 -4H{high:.1f}m0 -4v8"
            shapes.append(c.element("path", d=whisker, stroke=c.INK, fill="none"))
        if reference is not None:
            diamond = f"M{x(reference):.1f} {y - 6}l6 6l-6 6l-6 -6z"
            shapes.append(c.element("path", d=diamond, stroke=c.INK, fill=c.PAPER))
        parts.append(c.marked(mark, *shapes))
    return c.drawing(width, bottom + (24 if write else 0), parts)


def stacked_bars(
    rows: Sequence[tuple[str, Sequence[Mark]]], *, key: Mapping[str, str], width: int = c.HALF
) -> SafeString:
    """Each row fills the width. One without marks is a heading."""
    left = _label_room([label for label, marks in rows if marks], width)
    parts = c.legend(left, 8, key.items())
    for number, (label, marks) in enumerate(rows):
        y, x, total = 22 + ROW * (number + 0.5), left, sum(mark.value for mark in marks)
        parts.append(c.text(0, y, label, room=left - 12 if marks else width, font_weight=None if marks else 600))
        for mark in filter(lambda mark: mark.value, marks):
            length = mark.value / total * (width - left)
            shapes = [c.box(x, y - 10, length, 20, mark.colour, stroke=c.PAPER)]
            if c.text_width(mark.text) + 4 < length:
                shapes.append(c.text(x + length / 2, y, mark.text, "middle", fill=c.ink_on(mark.colour)))
            parts.append(c.marked(mark, *shapes))
            x += length
    return c.drawing(width, 22 + ROW * len(rows), parts)


def histogram(
    columns: Sequence[Sequence[Mark]], *, span: tuple[float, float], title: str, key: Mapping[str, str] | None = None
) -> SafeString:
    """The columns share the span equally, and each one's marks stand on one another."""
    top, bottom = 26 if key else 10, 200
    x = Scale(*span, 56, c.HALF - 12)
    y = Scale(0, max(3, *(sum(mark.value for mark in marks) for marks in columns)), bottom, top)
    parts = [*c.y_axis(y, x, y.ticks(whole=True), c.plain), *c.x_axis(x, bottom, bottom, c.plain, title)]
    parts += c.legend(x.start, 8, (key or {}).items())
    width = (x.end - x.start) / len(columns)
    for number, marks in enumerate(columns):
        base: float = bottom
        for mark in filter(lambda mark: mark.value, marks):
            height = max(2, bottom - y(mark.value))
            base -= height
            parts.append(c.marked(mark, c.box(x.start + number * width + 1, base, width - 2, height, mark.colour)))
    return c.drawing(c.HALF, bottom + 42, parts)


def _label_room(labels: Sequence[str], width: int) -> float:
    return min(0.5 * width, max(map(c.text_width, labels), default=0) + 20)
