"""A causal graph as a plain, immutable value."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from annotation.graphs.triplets import Box, Triplet, as_box

MAX_OBJECTS = 50
MAX_STATEMENTS = 200
"""Attributes and relations together."""
MAX_ASSUMPTIONS = 20
MAX_ASSUMPTION_LENGTH = 1000
IS = "is"
RUNGS = ("association", "intervention", "counterfactual")
"""The ladder of causation, from the bottom."""

Words = tuple[str, str, str]


@dataclass(frozen=True, slots=True)
class Thing:
    """One of a graph's objects. Two with the same name and box are the same."""

    name: str
    box: Box | None = None

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class Attribute:
    """Such as (dog, is, wet), or with another relation, (man, role, waiter)."""

    subject: Thing
    value: str
    relation: str = IS

    def __str__(self) -> str:
        return " ".join(self.words)

    @property
    def words(self) -> Words:
        return self.subject.name, self.relation, self.value


@dataclass(frozen=True, slots=True)
class Relation:
    subject: Thing
    relation: str
    object: Thing

    def __str__(self) -> str:
        return " ".join(self.words)

    @property
    def words(self) -> Words:
        return self.subject.name, self.relation, self.object.name

    @property
    def triplet(self) -> Triplet | None:
        """As a SHOULD-KNOW, which needs both boxes."""
        if not (self.subject.box and self.object.box):
            return None
        return Triplet(self.subject.name, self.subject.box, self.relation, self.object.name, self.object.box)


Element = Thing | Attribute | Relation | str
"""A text is an assumption."""


def things_in(element: Element) -> tuple[Thing, ...]:
    if isinstance(element, Relation):
        return element.subject, element.object
    if isinstance(element, Attribute):
        return (element.subject,)
    return (element,) if isinstance(element, Thing) else ()


@dataclass(frozen=True)
class CausalGraph:
    """Make one with `of`, which keeps it consistent."""

    objects: tuple[Thing, ...] = ()
    attributes: tuple[Attribute, ...] = ()
    relations: tuple[Relation, ...] = ()
    assumptions: tuple[str, ...] = ()

    @classmethod
    def of(cls, elements: Iterable[Element]) -> "CausalGraph":
        """Repeats are dropped, and whatever an attribute or relation names is among the objects."""
        distinct = list(dict.fromkeys(elements))
        places = {thing: n for n, thing in enumerate(dict.fromkeys(t for each in distinct for t in things_in(each)))}
        attributes = [each for each in distinct if isinstance(each, Attribute)]
        return cls(
            tuple(places),
            tuple(sorted(attributes, key=lambda attribute: places[attribute.subject])),
            tuple(each for each in distinct if isinstance(each, Relation)),
            tuple(each for each in distinct if isinstance(each, str)),
        )

    def __len__(self) -> int:
        return len(self.elements)

    @property
    def elements(self) -> tuple[Element, ...]:
        return *self.objects, *self.attributes, *self.relations, *self.assumptions

    @property
    def triplets(self) -> list[Words]:
        """The words of each attribute and relation."""
        return [each.words for each in self.attributes] + [each.words for each in self.relations]

    @cached_property
    def names(self) -> dict[Thing, str]:
        """A distinct name for each object: "person", "person 2"."""
        names: dict[Thing, str] = {}
        plain = {thing.name for thing in self.objects}
        for thing in self.objects:
            name, number = thing.name, 1
            while name in names.values() or (number > 1 and name in plain):
                number += 1
                name = f"{thing.name} {number}"
            names[thing] = name
        return names

    @cached_property
    def digest(self) -> str:
        """The same for graphs with the same elements, in whatever order."""

        def spelt(element: Element) -> str:
            boxes = [[float(corner) for corner in thing.box or ()] for thing in things_in(element)]
            return repr((type(element).__name__, getattr(element, "words", str(element)), boxes))

        return hashlib.sha256("".join(sorted(map(spelt, self.elements))).encode()).hexdigest()[:32]

    @property
    def excess(self) -> str:
        """How the graph is past a limit, or "" if it is not. The text continues "The graph …"."""
        for what, size, limit in (
            ("objects", len(self.objects), MAX_OBJECTS),
            ("attributes and relations", len(self.attributes) + len(self.relations), MAX_STATEMENTS),
            ("assumptions", len(self.assumptions), MAX_ASSUMPTIONS),
        ):
            if size > limit:
                return f"has {size:,} {what}; the limit is {limit}"
        return ""

    def wording(self, element: Element) -> str:
        """The element in words, with each object under its distinct name."""
        if isinstance(element, Relation):
            return f"{self.names[element.subject]} {element.relation} {self.names[element.object]}"
        if isinstance(element, Attribute):
            link = f" {IS} " if element.relation == IS else ", "
            return f"{self.names[element.subject]}{link}{attribute_label(element.relation, element.value)}"
        return element if isinstance(element, str) else self.names[element]

    def attributes_of(self, thing: Thing) -> list[Attribute]:
        return [attribute for attribute in self.attributes if attribute.subject == thing]

    def without(self, *gone: Element) -> "CausalGraph":
        """An object takes its attributes and relations with it."""
        return self.of(each for each in self.elements if each not in gone and set(gone).isdisjoint(things_in(each)))

    def with_boxes(self, boxes: Mapping[Thing, Box | None]) -> "CausalGraph":
        moved = {thing: Thing(thing.name, boxes.get(thing, thing.box)) for thing in self.objects}
        attributes = [replace(each, subject=moved[each.subject]) for each in self.attributes]
        relations = [Relation(moved[each.subject], each.relation, moved[each.object]) for each in self.relations]
        return self.of([*moved.values(), *attributes, *relations, *self.assumptions])

    def as_json(self) -> dict[str, Any]:
        return {
            "objects": [self._object_json(thing) for thing in self.objects],
            "relations": [
                {"subject": self.names[each.subject], "relation": each.relation, "object": self.names[each.object]}
                for each in self.relations
            ],
            "assumptions": list(self.assumptions),
        }

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "CausalGraph":
        """Read what `as_json` wrote. Users' files go through annotation.formats.causal_graphs."""
        things: dict[str, Thing] = {}
        attributes = []
        for each in data["objects"]:
            thing = things[each.get("id", each["name"])] = Thing(each["name"], each["box"] and as_box(each["box"]))
            attributes += [
                Attribute(thing, entry) if isinstance(entry, str) else Attribute(thing, **entry)
                for entry in each["attributes"]
            ]
        relations = [Relation(things[r["subject"]], r["relation"], things[r["object"]]) for r in data["relations"]]
        return cls(tuple(things.values()), tuple(attributes), tuple(relations), tuple(data["assumptions"]))

    def _object_json(self, thing: Thing) -> dict[str, Any]:
        return {
            **({} if self.names[thing] == thing.name else {"id": self.names[thing]}),
            "name": thing.name,
            "box": thing.box and list(thing.box),
            "attributes": [
                each.value if each.relation == IS else {"relation": each.relation, "value": each.value}
                for each in self.attributes_of(thing)
            ],
        }


def attribute_label(relation: str, value: str) -> str:
    return value if relation == IS else f"{relation}: {value}"


def clean_assumption(text: str) -> str:
    return " ".join(text.replace("\x00", " ").split())
