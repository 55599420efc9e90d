"""The layouts of scene graphs."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from annotation.formats.boxes import Entry, read_box, read_entries, read_entry, read_label, read_origin
from annotation.formats.causal_graphs import CausalEntry, read_causal_graph
from annotation.formats.faults import BadFile, BadValue, Place, shown
from annotation.formats.files import Layout
from annotation.formats.records import Record
from annotation.formats.values import as_id, as_index, as_list, as_number, as_text
from annotation.graphs.triplets import Box, Triplet, as_box, box_area

SHORT_SIDE, LONG_SIDE = 600, 1000
DATA_INFO_FILE = "custom_data_info.json"
MACHINE_MADE = "model-labelled"

Size = tuple[float, float]


@dataclass
class Context:
    """What a reader needs beside its own record."""

    curated: bool
    data_info: Record | None = None
    """Scene-Graph-Benchmark's lists of files and labels, or the model's dictionary."""
    image_data: dict[str, Record] = field(default_factory=dict)
    """Visual Genome's sizes and COCO ids."""
    field_names: Collection[str] = ()
    """Those of all records of a file in DiaVLo's own layout."""


class Graph(NamedTuple):
    entries: Iterable[Entry]
    """Read lazily, since most graphs of a large file fit no sample. Faults go to the record."""
    key: str = ""
    """The id of its sample. Without one, the graph is for every sample of its photo."""
    image: str = ""
    coco_id: int | None = None
    size: Size | None = None
    """That of the image which the boxes were drawn on, if the file states it."""
    resized: bool = False
    """The boxes are in the image as the scene-graph model saw it."""
    ranked: bool = False
    """The entries are a model's raw output, best first."""
    causal: CausalEntry | None = None


Reader = Callable[[Record, Context], Graph]


def resized_size(width: int, height: int, short: int = SHORT_SIDE, long: int = LONG_SIDE) -> Size:
    """The size to which maskrcnn-benchmark, and so IETrans, scales a photo."""
    least, most = sorted((width, height))
    side = round(long * least / most) if most / least * short > long else short
    other = int(side * most / least)
    return (side, other) if width < height else (other, side)


def scale_entry(entry: Entry, drawn_on: Size, photo: Size) -> Entry:
    if drawn_on == photo:
        return entry

    def scale(box: Box) -> Box:
        return as_box([as_number(round(at * photo[n % 2] / drawn_on[n % 2], 1)) for n, at in enumerate(box)])

    triplet = entry.triplet
    return entry._replace(
        triplet=triplet._replace(subject_box=scale(triplet.subject_box), object_box=scale(triplet.object_box))
    )


def visual_genome_graph(key: str, image_id: str, entries: Sequence[Entry]) -> dict[str, Any]:
    """One element of Visual Genome's relationships.json, with `sample_id` and each `origin` added."""
    numbers: dict[tuple[str, Box], int] = {}

    def concept(name: str, box: Box) -> dict[str, Any]:
        number = numbers.setdefault((name, box), len(numbers) + 1)
        size = {"w": round(box[2] - box[0], 6), "h": round(box[3] - box[1], 6)}
        return {"object_id": number, "name": name, "names": [name], "x": box[0], "y": box[1], **size, "synsets": []}

    relationships = [
        {
            "relationship_id": number,
            "predicate": entry.triplet.relation,
            "subject": concept(entry.triplet.subject, entry.triplet.subject_box),
            "object": concept(entry.triplet.object, entry.triplet.object_box),
            "synsets": [],
            "origin": entry.origin,
        }
        for number, entry in enumerate(entries, 1)
    ]
    numeric = image_id.isascii() and image_id.isdecimal() and not image_id.startswith("0")
    return {"image_id": int(image_id) if numeric else image_id, "sample_id": key, "relationships": relationships}


@contextmanager
def _noting(record: Record, part: str) -> Iterator[None]:
    """Note, and pass over, a part of the record that is not shaped as its layout demands."""
    try:
        yield
    except BadValue as error:
        record.problems.append(f"{part} has a value that {error}.")
    except KeyError as error:
        record.problems.append(f"{part} lacks {shown(error.args[0])}.")
    except (TypeError, AttributeError, IndexError, ValueError):
        record.problems.append(f"{part} is not in the form that this layout has.")


def _each(record: Record, name: str, read: Callable[[Any], Entry]) -> Iterator[Entry]:
    for number, relation in enumerate(record.required(as_list, name, default=[]), 1):
        with _noting(record, f"Relation {number}"):
            yield read(relation)


def _sized_concept(fields: Mapping[str, Any]) -> tuple[str, Box]:
    name = fields["names"][0] if "names" in fields and not fields.get("name") else fields["name"]
    x, y, width, height = (as_number(fields[each]) for each in "xywh")
    return read_label(name), read_box([x, y, round(x + width, 6), round(y + height, 6)])


def _stated_size(record: Record) -> Size | None:
    width, height = (record.optional(as_index, name, default=0) for name in ("width", "height"))
    return (width, height) if width and height else None


def _visual_genome(record: Record, context: Context) -> Graph:
    """relationships.json holds the two objects in each relation; scene_graphs.json refers to them."""
    objects: dict[Any, Any] = {}

    def concept(relation: Mapping[str, Any], role: str) -> tuple[str, Box]:
        if f"{role}_id" not in relation:
            return _sized_concept(relation[role])
        if not objects:
            objects.update((as_id(each["object_id"]), each) for each in record.fields["objects"])
        return _sized_concept(objects[as_id(relation[f"{role}_id"])])

    def read(relation: Mapping[str, Any]) -> Entry:
        triplet = Triplet(
            *concept(relation, "subject"), read_label(relation["predicate"]), *concept(relation, "object")
        )
        return Entry(triplet, read_origin(relation.get("origin") or "imported"))

    image = record.required(as_id, "image_id", default="")
    key = record.optional(as_id, "sample_id", default="")
    return _with_image_data(Graph(_each(record, "relationships", read), key, image), context)


def _gqa(record: Record, context: Context) -> Graph:
    def entries() -> Iterator[Entry]:
        with _noting(record, "`objects`"):
            objects = record.fields["objects"]
            for key, subject in sorted(objects.items()):
                for relation in subject.get("relations", ()):
                    with _noting(record, f"A relation of object {key}"):
                        object_ = _sized_concept(objects[as_id(relation["object"])])
                        yield Entry(Triplet(*_sized_concept(subject), read_label(relation["name"]), *object_))

    image = record.required(as_id, "key", default="")
    return _with_image_data(Graph(entries(), image=image, size=_stated_size(record)), context)


def _with_image_data(graph: Graph, context: Context) -> Graph:
    if not (facts := context.image_data.get(graph.image)):
        return graph
    return graph._replace(
        coco_id=facts.optional(as_index, "coco_id", default=None), size=graph.size or _stated_size(facts)
    )


def _predictions(record: Record, context: Context) -> Graph:
    """Scene-Graph-Benchmark keys them by position in `idx_to_files`; IETrans by path."""
    if (info := context.data_info) is None:
        raise BadFile(
            Place(record.place.file), f"Predictions need their {DATA_INFO_FILE} too, or the model's dictionary file."
        )

    def entries() -> Iterator[Entry]:
        with _noting(record, "The prediction"):
            fields = record.fields
            rows = zip(map(as_number, fields["rel_scores"]), fields["rel_pairs"], fields["rel_labels"], strict=True)
            for score, pair, predicate in sorted(rows, key=lambda row: -row[0]):
                ends = [as_index(end, below=len(fields["bbox"])) for end in pair]
                subject, object_ = (_label(info, "classes", "label", fields["bbox_labels"][end]) for end in ends)
                subject_box, object_box = (as_box([as_number(at) for at in fields["bbox"][end]]) for end in ends)
                relation = _label(info, "predicates", "predicate", predicate)
                if all([subject, relation, object_, box_area(subject_box), box_area(object_box)]):
                    yield Entry(Triplet(subject, subject_box, relation, object_, object_box), MACHINE_MADE, score=score)

    image = record.required(as_text, "key", default="")
    if image.isdecimal():
        files = info.optional(as_list, "idx_to_files", default=[])
        if not files:
            raise BadFile(Place(record.place.file), f"Predictions keyed by number need their {DATA_INFO_FILE}.")
        image = record.optional(lambda key: as_text(files[as_index(key, below=len(files))]), "key", default="")
    return Graph(entries(), image=image, resized=True, ranked=True)


def _label(info: Record, listed_as: str, keyed_as: str, value: object) -> str:
    """Empty for class 0, which is the background, and for the one empty label in IETrans's dictionary."""
    labels = info.fields.get(f"ind_to_{listed_as}")
    if not (index := as_index(value, below=len(labels) if labels else math.inf)):
        return ""
    text = as_text(labels[index] if labels else info.fields[f"idx_to_{keyed_as}"][str(index)])
    return text and read_label(text)


def _release_concept(fields: Mapping[str, Any]) -> tuple[str, Box]:
    corners = [fields[name] for name in ("top_left_x", "top_left_y", "bottom_right_x", "bottom_right_y")]
    return read_label(fields["bb_label"]["bb_label_text"]), read_box(corners)


def _release_entry(relation: Mapping[str, Any], find: Callable[[Any], Any] = lambda concept: concept) -> Entry:
    subject, object_ = (_release_concept(find(relation[end])) for end in ("from_concept", "to_concept"))
    score = as_number(relation["rel_score"]) if "rel_score" in relation else None
    return Entry(Triplet(*subject, read_label(relation["rel_label"]["rel_label_text"]), *object_), score=score)


def _release_candidates(record: Record, entries: Iterable[Entry], *, ranked: bool) -> Graph:
    """The release names its VQA photos by bare COCO ids, and the others by small running numbers."""
    image = record.required(as_text, "img_path", default="")
    stem = PurePosixPath(image).stem
    coco_id = int(stem) if stem.isdecimal() and not stem.startswith("0") and len(stem) < 13 else None
    entries = (entry._replace(origin=MACHINE_MADE) for entry in entries)
    return Graph(entries, image=image, coco_id=coco_id, resized=True, ranked=ranked)


def _sg_raw(record: Record, context: Context) -> Graph:
    def entries() -> Iterator[Entry]:
        with _noting(record, "`bboxes`"):
            boxes = {box["bb_label"]["bb_label_full"]: box for box in record.fields["bboxes"]}
            found = _each(record, "relations", lambda each: _release_entry(each, lambda c: boxes[c["bb_label_full"]]))
            yield from sorted(found, key=lambda entry: -(entry.score or 0))

    return _release_candidates(record, entries(), ranked=True)


def _sg_crowd(record: Record, context: Context) -> Graph:
    return _release_candidates(record, _each(record, "rel_clusters_unique", _release_entry), ranked=False)


def _sk_exp(record: Record, context: Context) -> Graph:
    key = record.required(as_id, "question_id", default="")
    return Graph(_each(record, "relations", _release_entry), key, resized=True)


def _own_lists(record: Record, context: Context) -> Graph:
    names = ("should_know", "candidates") if context.curated else ("candidates", "should_know")
    # A file with both lists means what it says; with one, the option says what that list is.
    name = names[0] if names[0] in context.field_names else names[1]
    entries = record.optional(read_entries, name, default=[])
    causal = record.optional(read_causal_graph, "causal_graph", default=None)
    return Graph(entries, record.required(as_id, "id", default=""), causal=causal)


def _own_row(record: Record, context: Context) -> Graph:
    key, entry = record.required(as_id, "id", default=""), read_entry(record)
    return Graph([] if record.problems else [entry], key)


DATA_INFO: Layout[Reader | None] = Layout(
    "labels for predictions", "ind_to_classes|idx_to_label ind_to_predicates|idx_to_predicate", None
)
IMAGE_DATA: Layout[Reader | None] = Layout("Visual Genome image data", "image_id coco_id -relationships", None)
PREDICTIONS: Layout[Reader | None] = Layout("IETrans predictions", "key bbox rel_pairs", _predictions)
OWN_LISTS: Layout[Reader | None] = Layout("DiaVLo samples", "id should_know|candidates|causal_graph", _own_lists)

GRAPH_LAYOUTS: tuple[Layout[Reader | None], ...] = (
    DATA_INFO,
    IMAGE_DATA,
    PREDICTIONS,
    Layout("Visual Genome", "image_id relationships", _visual_genome),
    Layout("GQA", "key objects", _gqa),
    Layout("DiaVLo release sg_raw", "img_path bboxes relations", _sg_raw),
    Layout("DiaVLo release sg_crowd", "img_path rel_clusters_unique", _sg_crowd),
    Layout("DiaVLo release sk_exp", "question_id relations", _sk_exp),
    OWN_LISTS,
    Layout("DiaVLo triplets", "id subject subject_box", _own_row),
)
