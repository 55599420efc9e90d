"""A causal graph as items with lasting ids and versions, which is how the editor and withdrawals reach into it."""

import hashlib
from collections.abc import Iterable
from typing import Any

from annotation.graphs.causal.values import Attribute, CausalGraph, Element, Relation, Thing, things_in
from annotation.graphs.models import SampleGraph
from annotation.graphs.triplets import Triplet, as_box

OBJECT, ATTRIBUTE, RELATION, ASSUMPTION = "object", "attribute", "relation", "assumption"
SEED_PREFIX = "seed-"

Part = dict[str, Any]
"""An `id`, a `version` and a `value`, which is None once the part is removed."""


def parts_of(row: SampleGraph) -> list[Part]:
    """An object is a part of its own only if no attribute or relation names it."""
    if row.parts is not None:
        return row.parts
    graph = row.graph
    statements: list[Element] = [*graph.attributes, *graph.relations]
    named = {thing for each in statements for thing in things_in(each)}
    elements = [*(thing for thing in graph.objects if thing not in named), *statements, *graph.assumptions]
    return [new_part(f"part-{number}", element) for number, element in enumerate(elements)]


def new_part(part_id: str, element: Element) -> Part:
    # The version follows from the content, so that a stale page cannot change what a rebuild put in its place.
    return {"id": part_id, "version": hashlib.sha256(repr(element).encode()).hexdigest()[:16], "value": _value(element)}


def seed_of(part: Part) -> int | None:
    """The id of the SHOULD-KNOW that the part began as."""
    return int(part["id"].removeprefix(SEED_PREFIX)) if part["id"].startswith(SEED_PREFIX) else None


def graph_of(parts: Iterable[Part]) -> CausalGraph:
    return CausalGraph.of(filter(None, map(element_of, parts)))


def element_of(part: Part) -> Element | None:
    if not (value := part["value"]):
        return None
    if value["kind"] == ASSUMPTION:
        return value["text"]
    subject, object_ = (Thing(value[r], value[f"{r}_box"] and as_box(value[f"{r}_box"])) for r in ("subject", "object"))
    if value["kind"] == ATTRIBUTE:
        return Attribute(subject, value["object"], value["relation"])
    return Relation(subject, value["relation"], object_) if value["kind"] == RELATION else subject


def _value(element: Element) -> dict[str, Any]:
    if isinstance(element, str):
        return {"kind": ASSUMPTION, "text": element}
    if isinstance(element, Thing):
        kind, first, relation, second = OBJECT, element, "", Thing("")
    elif isinstance(element, Attribute):
        kind, first, relation = ATTRIBUTE, element.subject, element.relation
        second = Thing(element.value, first.box)
    else:
        kind, first, relation, second = RELATION, element.subject, element.relation, element.object
    fields = (first.name, first.box, relation, second.name, second.box)
    return {"kind": kind, **dict(zip(Triplet._fields, fields, strict=True))}
