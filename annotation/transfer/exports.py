"""Taking a dataset out. Every export is a stream of bytes, so none has to fit in memory."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils.text import slugify

from annotation.datasets.images import image_bytes
from annotation.datasets.models import Dataset, Image, Sample
from annotation.formats.archives import zip_chunks
from annotation.formats.boxes import Entry
from annotation.formats.faults import BadValue
from annotation.formats.folders import Name
from annotation.formats.jsonlines import json_lines
from annotation.formats.scene_graphs import visual_genome_graph
from annotation.formats.spreadsheets import csv_lines
from annotation.graphs.models import Candidate, SampleGraph, ShouldKnow
from annotation.graphs.triplets import Triplet, stored_triplet
from annotation.graphs.versions import current_version
from annotation.jobs.batching import batched
from annotation.transfer.causal_graphs import entry_of

_PLAIN_FIELDS = (
    "question",
    "kind",
    "choices",
    "answers",
    "category",
    "rationales",
    "credit",
    "image_name",
    "screened_out",
)
SAMPLE_COLUMNS = ("id", "image", *_PLAIN_FIELDS, "should_know", "candidates", "causal_graph")
SHOULD_KNOW_COLUMNS = ("id", "question", *Triplet._fields, "origin", "source")


class Snapshot:
    """A dataset with one version of its SKs, so that a review during a long download cannot mix two."""

    def __init__(self, dataset: Dataset, version: int | None = None) -> None:
        latest = current_version(dataset)
        if version is not None and not 0 <= version <= latest:
            raise BadValue(f"There is no version {version} of these SHOULD-KNOWs; the latest is {latest}.")
        self.dataset, self.version = dataset, latest if version is None else version
        self._ids = list(dataset.samples.values_list("pk", flat=True))

    def sample_rows(self) -> Iterator[dict[str, Any]]:
        for sample, should_know, candidates in self._samples(with_candidates=True):
            yield {
                "id": sample.key,
                "image": _image_path(sample.image),
                **{name: getattr(sample, name) for name in _PLAIN_FIELDS},
                "should_know": [entry.as_fields() for entry in should_know],
                "candidates": [entry.as_fields() for entry in candidates],
                "causal_graph": _causal_fields(sample),
            }

    def causal_graph_rows(self) -> Iterator[dict[str, Any]]:
        for ids in batched(self._ids):
            for row in SampleGraph.objects.filter(pk__in=ids).select_related("sample"):
                if fields := _causal_fields(row.sample):
                    yield {"id": row.sample.key, "question": row.sample.question, "causal_graph": fields}

    def should_know_rows(self) -> Iterator[dict[str, Any]]:
        for sample, should_know, _ in self._samples():
            for entry in should_know:
                yield {"id": sample.key, "question": sample.question, **entry.as_fields()}

    def visual_genome(self, *, curated: bool) -> Iterator[str]:
        yield "["
        comma = ""
        for sample, should_know, candidates in self._samples(with_candidates=not curated):
            if entries := should_know if curated else candidates:
                image_id = Name.of(sample.image_name).stem or sample.image_id
                yield f"{comma}\n{json.dumps(visual_genome_graph(sample.key, image_id, entries))}"
                comma = ","
        yield "\n]\n"

    def images(self) -> Iterator[tuple[str, Callable[[], bytes]]]:
        """Yield each photo's path in the export, and what reads it."""
        for image in Image.objects.filter(pk__in=self.dataset.samples.values("image")).order_by("pk"):
            yield _image_path(image), partial(image_bytes, image.digest)

    def bundle(self) -> Iterator[bytes]:
        about = {"dataset": self.dataset.name, "description": self.dataset.description, "version": self.version}
        tables = [
            ("dataset.json", _encoded(json_lines([about]))),
            ("samples.jsonl", _encoded(json_lines(self.sample_rows()))),
        ]
        return zip_chunks(chain(tables, ((path, [read()]) for path, read in self.images())))

    def _samples(self, *, with_candidates: bool = False) -> Iterator[tuple[Sample, list[Entry], list[Entry]]]:
        for ids in batched(self._ids):
            should_knows = _entries(ShouldKnow.objects.at(self.version).filter(sample_id__in=ids), "origin")
            candidates = _entries(
                Candidate.objects.filter(sample_id__in=ids if with_candidates else [], retired=False), "score"
            )
            for sample in Sample.objects.filter(pk__in=ids).select_related("image", "causal_graph"):
                yield sample, should_knows[sample.pk], candidates[sample.pk]


class Export(NamedTuple):
    content_type: str
    chunks: Callable[[Snapshot], Iterator[bytes]]


_JSON_LINES, _CSV = "application/jsonl; charset=utf-8", "text/csv; charset=utf-8"
EXPORTS = {
    "bundle.zip": Export("application/zip", Snapshot.bundle),
    "samples.jsonl": Export(_JSON_LINES, lambda data: _encoded(json_lines(data.sample_rows()))),
    "samples.csv": Export(_CSV, lambda data: _encoded(csv_lines(SAMPLE_COLUMNS, data.sample_rows()))),
    "should-knows.jsonl": Export(_JSON_LINES, lambda data: _encoded(json_lines(data.should_know_rows()))),
    "should-knows.csv": Export(_CSV, lambda data: _encoded(csv_lines(SHOULD_KNOW_COLUMNS, data.should_know_rows()))),
    "should-knows.json": Export("application/json", lambda data: _encoded(data.visual_genome(curated=True))),
    "candidates.json": Export("application/json", lambda data: _encoded(data.visual_genome(curated=False))),
    "causal-graphs.jsonl": Export(_JSON_LINES, lambda data: _encoded(json_lines(data.causal_graph_rows()))),
}
"""By file name. The .json ones are in Visual Genome's layout."""


def download(dataset: Dataset, name: str, version: int | None) -> StreamingHttpResponse:
    export, snapshot = EXPORTS[name], Snapshot(dataset, version)
    file_name = f"{slugify(dataset.name) or 'dataset'}-v{snapshot.version}-{name}"
    headers = {"Content-Disposition": f'attachment; filename="{file_name}"'}
    return StreamingHttpResponse(export.chunks(snapshot), content_type=export.content_type, headers=headers)


def _entries(rows: QuerySet[Any], note: str) -> dict[int, list[Entry]]:
    entries = defaultdict(list)
    for sample_id, source, value, *columns in rows.values_list("sample_id", "source", note, *Triplet._fields):
        entries[sample_id].append(Entry(stored_triplet(*columns), source=source, **{note: value}))
    return entries


def _causal_fields(sample: Sample) -> dict[str, Any] | None:
    entry = entry_of(sample.causal_graph) if hasattr(sample, "causal_graph") else None
    return entry.as_fields() if entry and entry.graph else None


def _image_path(image: Image) -> str:
    return f"images/{image.digest}.{image.extension}"


def _encoded(lines: Iterable[str]) -> Iterator[bytes]:
    return ("".join(batch).encode() for batch in batched(lines, 100))
