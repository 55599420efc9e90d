"""Causal graphs in users' files."""

from collections import defaultdict
from collections.abc import Callable, Collection
from datetime import UTC, datetime
from functools import partial
from typing import Any, NamedTuple, TypeVar

from annotation.formats.boxes import fit_box, read_all, read_box, read_label
from annotation.formats.faults import BadValue, Place, shown
from annotation.formats.records import Record
from annotation.formats.values import as_flag, as_list, as_object, as_text, is_blank
from annotation.graphs.causal.values import (
    IS,
    MAX_ASSUMPTION_LENGTH,
    MAX_ASSUMPTIONS,
    MAX_OBJECTS,
    MAX_STATEMENTS,
    RUNGS,
    Attribute,
    CausalGraph,
    Relation,
    Thing,
    clean_assumption,
)
from annotation.graphs.triplets import Box, clean_label

ORIGINS = ("drafted", "seeded", "imported", "written")

Read = TypeVar("Read")


class CausalEntry(NamedTuple):
    """A graph with what its file says about it."""

    graph: CausalGraph
    rung: str = ""
    sufficient: bool | None = None
    origin: str = "imported"
    drafted_by: str = ""
    source: str = ""
    edited_at: datetime | None = None
    approved: bool = False
    approved_at: datetime | None = None

    def as_fields(self) -> dict[str, Any]:
        notes = {name: note for name, note in self._asdict().items() if name != "graph" and note not in ("", None)}
        times = {name: note.isoformat() for name, note in notes.items() if isinstance(note, datetime)}
        return self.graph.as_json() | notes | times


class _Listed(NamedTuple):
    thing: Thing
    key: str
    attributes: list[Attribute]


def read_causal_graph(value: object) -> CausalEntry | None:
    """Raise one BadValue with all that is wrong. An empty graph counts as none."""
    record = _record(value, {"objects", "relations", "assumptions", *CausalEntry._fields[1:]})
    listed = _each(record, "objects", _read_object, MAX_OBJECTS)
    objects_read = not record.problems
    record.problems += _twins(listed)
    ends = _each(record, "relations", _read_relation, MAX_STATEMENTS)
    relations = _joined(ends, listed, record.problems) if objects_read and not record.problems else []
    assumptions = _each(record, "assumptions", _read_assumption, MAX_ASSUMPTIONS)
    attributes = [attribute for each in listed for attribute in each.attributes]
    entry = CausalEntry(
        CausalGraph.of([*(each.thing for each in listed), *attributes, *relations, *filter(None, assumptions)]),
        rung=record.optional(partial(_one_of, RUNGS), "rung", default=""),
        sufficient=record.optional(as_flag, "sufficient", default=None),
        origin=record.optional(partial(_one_of, ORIGINS), "origin", default="imported"),
        drafted_by=record.optional(as_text, "drafted_by", default=""),
        source=record.optional(as_text, "source", default=""),
        edited_at=record.optional(_read_time, "edited_at", default=None),
        approved=record.optional(as_flag, "approved", default=False),
        approved_at=record.optional(_read_time, "approved_at", default=None),
    )
    if entry.graph.excess:
        record.problems.append(entry.graph.excess)
    return _checked(record, entry if entry.graph else None)


def fit_causal_graph(entry: CausalEntry, width: int, height: int) -> CausalEntry:
    def fit(thing: Thing) -> tuple[Thing, Box | None]:
        try:
            return thing, thing.box and fit_box(thing.box, width, height)
        except BadValue as error:
            raise BadValue(f"has the object {shown(thing.name)}, whose box {error}") from None

    boxes = {thing: box for thing, box in read_all(fit, entry.graph.objects) if box != thing.box}
    return entry._replace(graph=entry.graph.with_boxes(boxes)) if boxes else entry


def _record(value: object, known: Collection[str]) -> Record:
    """A misspelt field would drop part of a graph in silence, so an unknown one is a fault."""
    record = Record(Place(""), as_object(value))
    if unknown := [name for name, each in record.fields.items() if name not in known and not is_blank(each)]:
        record.problems.append(f"has the unknown field {shown(unknown[0])}; it may have: {', '.join(sorted(known))}")
    return record


def _checked(record: Record, result: Read) -> Read:
    if record.problems:
        raise BadValue(*(problem.removesuffix(".") for problem in record.problems))
    return result


def _each(record: Record, name: str, read: Callable[[Any], Read], limit: int) -> list[Read]:
    entries = record.optional(_entries, name, default=[])
    if len(entries) > limit:
        record.problems.append(f"has {len(entries):,} {name}; the limit is {limit}")
        return []
    found = []
    for number, entry in enumerate(entries, 1):
        try:
            found.append(read(entry))
        except BadValue as error:
            record.problems += [f"{name.removesuffix('s')} {number}: {message}" for message in error.args]
    return found


def _entries(value: object) -> list[Any]:
    """One text stands for a list of one."""
    return [value] if isinstance(value, str) and not value.lstrip().startswith("[") else as_list(value)


def _read_object(value: object) -> _Listed:
    record = _record({"name": value} if isinstance(value, str) else value, {"id", "name", "box", "attributes"})
    thing = Thing(record.required(read_label, "name", default=""), record.optional(read_box, "box", default=None))
    if isinstance(keyed := record.fields.get("attributes"), dict):
        record.fields["attributes"] = [{"relation": relation, "value": each} for relation, each in keyed.items()]
    attributes = _each(record, "attributes", partial(_read_attribute, thing), MAX_STATEMENTS)
    return _checked(record, _Listed(thing, record.optional(_read_key, "id", default=thing.name), attributes))


def _read_attribute(thing: Thing, value: object) -> Attribute:
    if not isinstance(value, dict):
        return Attribute(thing, read_label(value))
    record = _record(value, {"relation", "value"})
    relation = record.optional(read_label, "relation", default=IS)
    return _checked(record, Attribute(thing, record.required(read_label, "value", default=""), relation))


def _read_relation(value: object) -> tuple[str, str, str]:
    if isinstance(value, list | tuple) and len(value) == 3:
        value = dict(zip(("subject", "relation", "object"), value, strict=True))
    record = _record(value, {"subject", "relation", "predicate", "object"})
    subject, object_ = (record.required(_read_key, role, default="") for role in ("subject", "object"))
    return _checked(record, (subject, record.required(read_label, "relation", "predicate", default=""), object_))


def _twins(listed: list[_Listed]) -> list[str]:
    things = [each.thing for each in listed]
    return [
        f"has the object {shown(thing.name)} more than once; give each its own box, or its own name"
        for thing in dict.fromkeys(things)
        if things.count(thing) > 1
    ]


def _joined(ends: list[tuple[str, str, str]], listed: list[_Listed], problems: list[str]) -> list[Relation]:
    by_key, by_name = defaultdict(list), defaultdict(list)
    for each in listed:
        by_key[each.key].append(each.thing)
        by_name[each.thing.name].append(each.thing)
    relations = []
    for number, (subject, relation, object_) in enumerate(ends, 1):
        named = {key: by_key.get(key) or by_name.get(key, []) for key in (subject, object_)}
        for key, things in named.items():
            if len(things) != 1:
                fault = "fits several objects; give each an `id`" if things else "is not among the `objects`"
                problems.append(f"relation {number}: {shown(key)} {fault}")
        if named[subject] and named[object_]:
            relations.append(Relation(named[subject][0], relation, named[object_][0]))
    return relations


def _read_key(value: object) -> str:
    return clean_label(as_text(value))


def _read_assumption(value: object) -> str:
    return clean_assumption(as_text(value, MAX_ASSUMPTION_LENGTH))


def _one_of(known: Collection[str], value: object) -> str:
    if (text := as_text(value).lower()) not in known:
        raise BadValue(f"is {shown(value)}; it must be one of: {', '.join(known)}")
    return text


def _read_time(value: object) -> datetime:
    try:
        moment = value if isinstance(value, datetime) else datetime.fromisoformat(as_text(value))
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise BadValue(f"must be a time such as 2026-05-31T14:00:00Z, not {shown(value)}") from None
