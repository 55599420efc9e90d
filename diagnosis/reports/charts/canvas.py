"""What all charts are made of. Styles are attributes, so a saved chart needs no stylesheet."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from html import escape
from typing import NamedTuple

from django.utils.safestring import SafeString

HALF, FULL = 520, 1080
"""The widths of a chart that shares a row, and of one that has it alone."""
FONT_SIZE = 13
INK, MUTED, RULE, TRACK, PAPER = "#212529", "#555e69", "#e4e7ec", "#f3f5f7", "#ffffff"
ACCENT, WARM, NEUTRAL = "#2f6db3", "#d9731a", "#a9b1bc"
LABEL_COLOURS = {"aligned": "#1d7a68", "expanded": "#e6b84f", "divergent": "#b23a48", "unlabelled": NEUTRAL}

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_LETTER_WIDTH = 0.58 * FONT_SIZE


class Mark(NamedTuple):
    """One bar, point or cell."""

    value: float
    title: str
    link: str = ""
    colour: str = ACCENT
    text: str = ""


class Scale(NamedTuple):
    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        return self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start)

    def ticks(self, *, whole: bool = False) -> list[float]:
        rough = (self.high - self.low) / 5
        power = 10 ** math.floor(math.log10(rough))
        step = max(next(power * each for each in (1, 2, 5, 10) if power * each >= rough - 1e-12), int(whole))
        first, last = math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9)
        return [round(number * step, 10) for number in range(first, last + 1)]


def element(name: str, *children: str, **attributes: object) -> SafeString:
    """Children that are not elements are escaped. An underscore in an attribute's name stands for a hyphen."""
    written = "".join(_attribute(key, value) for key, value in attributes.items() if value is not None)
    inside = "".join(child if isinstance(child, SafeString) else _escaped(child) for child in children)
    return SafeString(f"<{name}{written}>{inside}</{name}>")


def drawing(width: float, height: float, parts: Iterable[str]) -> SafeString:
    return element(
        "svg",
        *parts,
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width:.0f} {height:.0f}",
        width=round(width),
        font_family="system-ui, Helvetica, Arial, sans-serif",
        font_size=FONT_SIZE,
        fill=INK,
    )


def text(
    x: float, y: float, words: str, anchor: str = "start", *, room: float = math.inf, **more: object
) -> SafeString:
    """Centred on `y`. Words that do not fit in `room` are cut, and given whole as a tooltip."""
    shown = words if text_width(words) <= room else words[: max(1, int(room / _LETTER_WIDTH) - 1)] + "…"
    whole = element("title", words) if shown != words else ""
    return element("text", shown, whole, x=float(x), y=float(y), dy=".35em", text_anchor=anchor, **more)


def text_width(words: str) -> float:
    return len(words) * _LETTER_WIDTH


def box(x: float, y: float, width: float, height: float, fill: str, **more: object) -> SafeString:
    return element("rect", x=float(x), y=float(y), width=float(width), height=float(height), fill=fill, **more)


def line(x1: float, y1: float, x2: float, y2: float, stroke: str = RULE, **more: object) -> SafeString:
    return element("line", x1=float(x1), y1=float(y1), x2=float(x2), y2=float(y2), stroke=stroke, **more)


def marked(mark: Mark, *shapes: str, dense: bool = False) -> SafeString:
    """The marks of a `dense` chart are too many to tab through; its table has the same links."""
    title = element("title", mark.title)
    if not mark.link:
        return element("g", title, *shapes)
    return element("a", title, *shapes, href=mark.link, tabindex=-1 if dense else None)


def legend(x: float, y: float, entries: Iterable[tuple[str, str]]) -> list[SafeString]:
    parts = []
    for name, colour in entries:
        parts += [box(x, y - 5, 10, 10, colour, rx=2), text(x + 15, y, name, fill=MUTED)]
        x += text_width(name) + 32
    return parts


def x_axis(x: Scale, top: float, bottom: float, write: Callable[[float], str], title: str = "") -> list[SafeString]:
    parts = [text((x.start + x.end) / 2, bottom + 32, title, "middle", fill=MUTED)] if title else []
    for tick in x.ticks():
        parts += [line(x(tick), top, x(tick), bottom), text(x(tick), bottom + 13, write(tick), "middle", fill=MUTED)]
    return parts


def y_axis(y: Scale, x: Scale, ticks: Sequence[float], write: Callable[[float], str]) -> list[SafeString]:
    return [
        part
        for tick in ticks
        for part in (line(x.start, y(tick), x.end, y(tick)), text(x.start - 8, y(tick), write(tick), "end", fill=MUTED))
    ]


def upright_title(x: float, y: float, title: str, room: float = math.inf) -> SafeString:
    return text(x, y, title, "middle", room=room, fill=MUTED, transform=f"rotate(-90 {x:.0f} {y:.0f})")


def tint(colour: str, strength: float) -> str:
    """From nearly white at 0 to the colour itself at 1."""
    share = 0.06 + 0.94 * min(1.0, max(0.0, strength))
    return "#" + "".join(f"{round(255 + (channel - 255) * share):02x}" for channel in bytes.fromhex(colour[1:]))


def effect_colour(effect: float) -> str:
    return ACCENT if effect >= 0 else WARM


def ink_on(colour: str) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return INK if 0.299 * red + 0.587 * green + 0.114 * blue > 135 else PAPER


def plain(number: float) -> str:
    return f"{number:,g}".replace("-", "−")


def _attribute(key: str, value: object) -> str:
    name = key.strip("_").replace("_", "-")
    return f' {name}="{value:.6g}"' if isinstance(value, float) else f' {name}="{_escaped(value)}"'


def _escaped(value: object) -> str:
    return escape(_NOT_XML.sub(" ", str(value)))
