"""A causal graph, and its photo, as SVG that needs no stylesheet or script."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from django.forms.utils import flatatt
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.text import Truncator

from annotation.graphs.causal.layout import ARROW_GAP, FONT, LINE, MARGIN, PAD_X, PAD_Y, Layout, Node, text_width
from annotation.graphs.causal.values import CausalGraph, Relation, Thing

COLOURS = ("#1f5fb0", "#b4480a", "#13744f", "#8a3ba6", "#b3234f", "#0b6e80", "#76600a", "#4d54b8")
"""One for each object, in the photo and in the drawing. White text is readable on each."""
INK, GREY = "#1d232b", "#555e69"
LONGEST_ANSWER = 200


def draw_graph(graph: CausalGraph, answer: str = "") -> SafeString:
    answer = Truncator(answer).chars(LONGEST_ANSWER)
    layout, colours = Layout(graph, answer), _colours(graph)
    marks = []
    if graph.objects:
        marks += [
            _panel(layout, 0, layout.scene_height, "In the photo", "#f6f7f9", "#dde1e7", GREY),
            _tag("g", _relations(layout, colours), class_="level-relations"),
            _tag("g", _attributes(layout, colours), class_="level-attributes"),
            _tag("g", _objects(layout, colours), class_="level-objects"),
        ]
    if graph.assumptions:
        top, title = layout.assumptions_top, "Assuming that"
        marks += [_arrow_down(layout, top)] if graph.objects else []
        marks.append(_panel(layout, top, layout.assumptions_bottom, title, "#fff8e6", "#ecd9a0", "#6b5207"))
        marks += [_label(node, "#fff", "#ecd9a0", INK, radius=6, centred=False) for node in layout.assumptions]
    if layout.answer:
        marks += [_arrow_down(layout, layout.answer.y)] if graph else []
        marks.append(_label(layout.answer, INK, INK, "#fff", radius=8, font_weight=600))
    size = {"width": layout.width + 2, "height": layout.height + 2}
    view = f"-1 -1 {size['width']:.1f} {size['height']:.1f}"
    described = {"role": "img", "aria_label": _spoken(graph, answer)}
    return _tag("svg", marks, class_="causal-drawing", viewBox=view, font_size=FONT, **size, **described)


def draw_photo(graph: CausalGraph, url: str, width: int, height: int) -> SafeString:
    """The photo with a box, in its colour, for each object that has one."""
    scale, colours = max(width, height * 1.1) / 480, _colours(graph)
    boxes, tags, taken = [], [], list[tuple[float, float, float]]()
    for thing, name in graph.names.items():
        if not thing.box:
            continue
        x0, y0, x1, y1 = (corner / scale for corner in thing.box)
        for stroke, thickness in (("#fff", 4.5), (colours[thing], 2.5)):
            outline = {"stroke": stroke, "stroke_width": thickness, "fill": "none"}
            boxes.append(_tag("rect", x=x0, y=y0, width=x1 - x0, height=y1 - y0, rx=2, **outline))
        text = Truncator(name).chars(30)
        wide = text_width(text) + 10
        x, y = max(0, min(x0, width / scale - wide)), max(0, y0 - LINE)
        while any(x < right and left < x + wide and abs(y - top) < LINE for left, right, top in taken):
            y += LINE
        taken.append((x, x + wide, y))
        tags.append(_tag("rect", x=x, y=y, width=wide, height=LINE, rx=3, fill=colours[thing]))
        tags.append(_tag("text", [text], x=x + wide / 2, y=y + 13, fill="#fff", text_anchor="middle"))
    marks = [
        _tag("image", href=url, width=width, height=height),
        _tag("g", boxes + tags, class_="causal-boxes", transform=f"scale({scale:.4f})", font_size=13, font_weight=600),
    ]
    described = {"role": "img", "aria_label": "The photo, with a box around each object that has one"}
    return _tag("svg", marks, class_="causal-photo", viewBox=f"0 0 {width} {height}", **described)


def _objects(layout: Layout, colours: dict[Thing, str]) -> Iterator[SafeString]:
    for thing, node in layout.objects.items():
        colour = colours[thing]
        if thing.box:
            yield _label(node, colour, colour, "#fff", radius=7, font_weight=600)
        else:
            yield _label(node, "#fff", colour, colour, radius=7, dashed=True, font_weight=600)


def _attributes(layout: Layout, colours: dict[Thing, str]) -> Iterator[SafeString]:
    for attribute, node in layout.attributes.items():
        owner, colour = layout.objects[attribute.subject], colours[attribute.subject]
        yield _curve(owner.right, owner.middle, node.x, node.middle, colour)
        yield _label(node, "#fff", colour, INK, radius=15)


def _relations(layout: Layout, colours: dict[Thing, str]) -> Iterator[SafeString]:
    """A line leaves the subject, turns at the label, and ends in an arrow at the object."""
    ends: dict[Thing, list[tuple[Relation, bool]]] = defaultdict(list)
    for relation in sorted(layout.relations, key=lambda each: layout.relations[each].y):
        ends[relation.subject].append((relation, False))
        ends[relation.object].append((relation, True))
    for thing, own in ends.items():
        node = layout.objects[thing]
        for number, (relation, arrives) in enumerate(own, 1):
            label, colour = layout.relations[relation], colours[relation.subject]
            downwards = layout.objects[relation.subject].y <= layout.objects[relation.object].y
            turn, y = label.middle + (5 if arrives == downwards else -5), node.y + node.height * number / (len(own) + 1)
            yield _curve(label.right, turn, node.x - 8 * arrives, y, colour)
            if arrives:
                yield _tag("path", d=f"M{node.x - 1:.1f} {y:.1f}l-9 -4.5v9z", fill=colour)
    for relation, node in layout.relations.items():
        colour = colours[relation.subject]
        yield _label(node, "#fff", "#c4cad2", colour, radius=4, font_style="italic")


def _colours(graph: CausalGraph) -> dict[Thing, str]:
    return {thing: COLOURS[number % len(COLOURS)] for number, thing in enumerate(graph.objects)}


def _spoken(graph: CausalGraph, answer: str) -> str:
    sections = {
        "Objects": graph.names.values(),
        "Attributes": map(graph.wording, graph.attributes),
        "Relations": map(graph.wording, graph.relations),
        "Assumptions": graph.assumptions,
        "Answer": [answer],
    }
    texts = {title: "; ".join(each).removesuffix(".") for title, each in sections.items()}
    return " ".join(["A causal graph.", *(f"{title}: {text}." for title, text in texts.items() if text)])


def _label(
    node: Node, fill: str, edge: str, ink: str, *, radius: int, centred: bool = True, dashed: bool = False, **font: Any
) -> SafeString:
    frame = {"x": node.x, "y": node.y, "width": node.width, "height": node.height, "rx": radius}
    outline = {"stroke": edge, "stroke_width": 1.25, "stroke_dasharray": "5 3" if dashed else "none"}
    x = node.x + (node.width / 2 if centred else PAD_X)
    lines = [_tag("tspan", [line], x=x, y=node.y + PAD_Y + LINE * n + 13.5) for n, line in enumerate(node.lines)]
    text = _tag("text", lines, fill=ink, text_anchor="middle" if centred else "start", **font)
    return _tag("g", [_tag("rect", fill=fill, **frame, **outline), text])


def _panel(layout: Layout, top: float, bottom: float, title: str, fill: str, edge: str, ink: str) -> SafeString:
    frame = _tag("rect", y=top, width=layout.width, height=bottom - top, rx=10, fill=fill, stroke=edge)
    font = {"font_size": 11, "font_weight": 600, "letter_spacing": 0.6}
    return _tag("g", [frame, _tag("text", [title.upper()], x=MARGIN, y=top + 21, fill=ink, **font)])


def _curve(x0: float, y0: float, x1: float, y1: float, colour: str) -> SafeString:
    bend = (x0 + x1) / 2
    path = f"M{x0:.1f} {y0:.1f}C{bend:.1f} {y0:.1f} {bend:.1f} {y1:.1f} {x1:.1f} {y1:.1f}"
    return _tag("path", d=path, fill="none", stroke=colour, stroke_width=1.5)


def _arrow_down(layout: Layout, tip: float) -> SafeString:
    return _tag(
        "path", d=f"M{layout.width / 2:.1f} {tip - 2:.1f}l-7 -10h6v-{ARROW_GAP - 14}h2v{ARROW_GAP - 14}h6z", fill=GREY
    )


def _tag(name: str, children: Iterable[str] = (), /, **attributes: Any) -> SafeString:
    """Text among the children, and every attribute, is escaped."""
    spelt = {
        key.strip("_").replace("_", "-"): f"{value:.1f}" if isinstance(value, float) else value
        for key, value in attributes.items()
    }
    return format_html("<{0}{1}>{2}</{0}>", name, flatatt(spelt), format_html_join("", "{}", zip(children)))
