"""Drawings of causal graphs for any page. They are sized by css/causal.css."""

from typing import Any

from django import template
from django.utils.safestring import SafeString

from annotation.datasets.models import Sample
from annotation.graphs.causal.drawing import draw_graph, draw_photo
from annotation.graphs.causal.values import CausalGraph

register = template.Library()


@register.simple_tag
def graph_drawing(graph: CausalGraph, answer: str = "") -> SafeString:
    return draw_graph(graph, answer)


@register.simple_tag
def graph_photo(graph: CausalGraph, photo: dict[str, Any]) -> SafeString:
    """`photo` has a `url`, a `width` and a `height`."""
    return draw_photo(graph, **photo)


@register.inclusion_tag("causal/_figure.html")
def graph_figure(graph: CausalGraph, sample: Sample) -> dict[str, Any]:
    """The photo with the graph's boxes, beside its drawing."""
    image = sample.image
    return {
        "photo": draw_photo(graph, image.get_absolute_url(), image.width, image.height),
        "drawing": draw_graph(graph, sample.reference_answer),
        "unboxed": not all(thing.box for thing in graph.objects),
    }
