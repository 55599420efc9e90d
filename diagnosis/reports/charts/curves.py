"""Lines over a threshold's range."""

from collections.abc import Callable, Mapping, Sequence

from django.utils.safestring import SafeString

from diagnosis.reports.charts import canvas as c
from diagnosis.reports.charts.canvas import Mark, Scale


def curves(
    places: Sequence[float],
    series: Mapping[str, Sequence[Mark]],
    *,
    title: str,
    chosen: float,
    top: float | None = None,
    write: Callable[[float], str] = c.plain,
) -> SafeString:
    """Each series has a mark for each place, from 0 to 1. A dashed line stands at `chosen`."""
    x = Scale(0, 1, 56, c.HALF - 12)
    y = Scale(0, top or max(1, *(mark.value for marks in series.values() for mark in marks)), 220, 28)
    parts = [
        *c.legend(x.start, 8, ((name, marks[0].colour) for name, marks in series.items())),
        *c.y_axis(y, x, y.ticks(whole=top is None), write),
        *c.x_axis(x, y.start, y.start, c.plain, title),
        c.line(x(chosen), y.end, x(chosen), y.start, c.INK, stroke_dasharray="4 3"),
    ]
    for marks in series.values():
        points = [(x(place), y(mark.value)) for place, mark in zip(places, marks, strict=True)]
        path = " ".join(f"{across:.1f},{down:.1f}" for across, down in points)
        parts.append(c.element("polyline", points=path, fill="none", stroke=marks[0].colour, stroke_width=2))
        for (across, down), mark in zip(points, marks, strict=True):
            dot = c.element("circle", cx=across, cy=down, r=3, fill=mark.colour, stroke="transparent", stroke_width=8)
            parts.append(c.marked(mark, dot, dense=True))
    return c.drawing(c.HALF, y.start + 42, parts)
