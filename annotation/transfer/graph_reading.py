"""From files of scene graphs or causal graphs to a plan for the samples that they fit."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from annotation.datasets.models import Dataset, Sample
from annotation.formats.boxes import MAX_TRIPLETS, Entry, fit_entry
from annotation.formats.causal_graphs import CausalEntry
from annotation.formats.faults import BadValue, Fault, Place, shown
from annotation.formats.files import Layout, open_records
from annotation.formats.folders import Name, NameIndex
from annotation.formats.ranking import DEFAULT_TOP, best_distinct
from annotation.formats.records import Record
from annotation.formats.scene_graphs import (
    DATA_INFO,
    DATA_INFO_FILE,
    GRAPH_LAYOUTS,
    IMAGE_DATA,
    OWN_LISTS,
    PREDICTIONS,
    Context,
    Graph,
    Reader,
    resized_size,
    scale_entry,
)
from annotation.formats.values import as_id
from annotation.graphs.causal.storing import graphs_of
from annotation.transfer.causal_graphs import causal_change
from annotation.transfer.options import Options
from annotation.transfer.plans import HeldGraphs, Plan, fitted_causal_graph
from annotation.transfer.reading import DataFile, Inputs

EXPECTED = "docs/importing.md lists the layouts of scene graphs."
SHAPE_TOLERANCE = 0.02

_COCO_STEM = re.compile(r"(?:coco_[a-z]+\d{4}_)?(\d{12})")


def plan_graphs(dataset: Dataset, inputs: Inputs, options: Options) -> Plan:
    plan = Plan.for_dataset(dataset.name)
    collector = _Collector(dataset, inputs, options)
    inputs.read_each(GRAPH_LAYOUTS, collector.take, expected=EXPECTED)
    collector.finish()
    held = HeldGraphs((sample.pk for sample in collector.found), curated=options.curated)
    held_causal = graphs_of(sample.pk for sample in collector.causal)
    for sample, (place, entries) in collector.found.items():
        try:
            if len(entries := entries[: options.top]) > MAX_TRIPLETS:
                raise BadValue(
                    f"Sample {shown(sample.key)} would have over {MAX_TRIPLETS:,} triplets. Keep fewer (--top)."
                )
            change, new_graph = held.change(sample, entries, place, plan, replace=options.replace), None
            if sample in collector.causal:
                place, causal = collector.causal[sample]
                new_graph = causal_change(sample, causal, held_causal.get(sample.pk), place, replace=options.replace)
            plan.graphs += [change] if change else []
            plan.causal += [new_graph] if new_graph else []
            plan.counts["updated" if change or new_graph else "unchanged"] += 1
        except BadValue as error:
            plan.faults.append(Fault(place, str(error)))
    return plan


class _SampleIndex:
    def __init__(self, dataset: Dataset) -> None:
        samples = dataset.samples.select_related("image").only("dataset", "key", "question", "image_name", "image")
        self.by_key = {sample.key: sample for sample in samples}
        named = [(Name.of(path), each) for each in self.by_key.values() for path in (each.image_name, each.image_id)]
        self.by_name = NameIndex(named)
        self.by_coco_id: dict[int, list[Sample]] = defaultdict(list)
        for name, sample in named:
            if coco := _COCO_STEM.fullmatch(name.stem):
                self.by_coco_id[int(coco[1])].append(sample)

    def samples_of(self, graph: Graph) -> list[Sample]:
        if graph.key or not graph.image:
            return [self.by_key[graph.key]] if graph.key in self.by_key else []
        wanted = Name.of(graph.image)
        # The folders differ from machine to machine, so they only decide between photos of one name.
        alike = [entry for entries in self.by_name.ending_alike(wanted)[1:] for entry in entries]
        samples = [sample for _, sample in alike or self.by_name.with_stem(wanted.stem)]
        if not samples and graph.coco_id is None and (coco := _COCO_STEM.fullmatch(wanted.stem)):
            samples = self.by_coco_id.get(int(coco[1]), [])
        elif not samples and graph.coco_id is not None:
            samples = self.by_coco_id.get(graph.coco_id, [])
        if other := next((sample for sample in samples if sample.image_id != samples[0].image_id), None):
            raise BadValue(
                f"{shown(graph.image)} names different photos, those of the samples "
                f"{shown(samples[0].key)} and {shown(other.key)}."
            )
        return samples


class _Collector:
    def __init__(self, dataset: Dataset, inputs: Inputs, options: Options) -> None:
        self.inputs, self.options, self.index = inputs, options, _SampleIndex(dataset)
        self.context = Context(options.curated)
        self.found: dict[Sample, tuple[Place, list[Entry]]] = {}
        self.causal: dict[Sample, tuple[Place, CausalEntry]] = {}
        self.stray = ""
        self._first_causal: dict[Sample, tuple[Place, CausalEntry]] = {}
        self._names: dict[Sample, str] = {}
        self._graph_files: list[tuple[DataFile, Layout[Reader | None], Iterator[Record]]] = []

    def take(self, file: DataFile, layout: Layout[Reader | None], records: Iterator[Record]) -> None:
        """Files of graphs wait for those that explain them, which may come later."""
        if layout is DATA_INFO:
            if self.context.data_info:
                raise self.inputs.refusal(f"Import one {DATA_INFO_FILE}, with its predictions, at a time.")
            self.context.data_info = next(records)
        elif layout is IMAGE_DATA:
            self.context.image_data.update((each.optional(as_id, "image_id", default=""), each) for each in records)
        else:
            self._graph_files.append((file, layout, records))

    def finish(self) -> None:
        for file, layout, records in self._graph_files:
            beside = file.path.with_name(DATA_INFO_FILE)
            context = self.context
            if layout is PREDICTIONS and not context.data_info and beside.exists():
                context = Context(context.curated, next(open_records(beside, [DATA_INFO], [], expected=EXPECTED)[1]))
            if layout is OWN_LISTS:
                ahead = open_records(file.path, [layout], [], expected=EXPECTED)[1]
                context = Context(context.curated, field_names={name for record in ahead for name in record.fields})
            for record in records:
                assert layout.read is not None
                self._add(record, layout.read(record, context))
        if not self.found and not self.inputs.reading.faults:
            example = next(iter(self.index.by_key.values()), None)
            hint = f" The first graph is for {shown(self.stray)}." if self.stray else ""
            if hint and example:
                hint += f" The first sample has the id {shown(example.key)} and the photo {shown(example.image_name)}."
            raise self.inputs.refusal(f"No graph belongs to a sample of this dataset.{hint}")

    def _add(self, record: Record, graph: Graph) -> None:
        try:
            if samples := self.index.samples_of(graph):
                if not graph.key and (name := self._names.setdefault(samples[0], graph.image)) != graph.image:
                    raise BadValue(f"Both {shown(name)} and {shown(graph.image)} fit sample {shown(samples[0].key)}.")
                entries = self._fitted(record, graph, samples[0])
                entries = best_distinct(entries, self.options.top or DEFAULT_TOP) if graph.ranked else list(entries)
                for sample in samples:
                    self.found.setdefault(sample, (record.place, []))[1].extend(entries)
                self._add_causal(record, graph, samples[0])
            elif graph.key or graph.image:
                self.inputs.reading.skipped["for samples or photos that the dataset lacks"] += 1
                self.stray = self.stray or graph.key or graph.image
                return
        except BadValue as error:
            record.problems.append(str(error))
        self.inputs.reading.faults += record.faults

    def _add_causal(self, record: Record, graph: Graph, sample: Sample) -> None:
        """Of two different graphs for one sample, nothing says which is right, so neither is taken."""
        if entry := fitted_causal_graph(graph.causal, sample.image, record.problems):
            if sample not in self._first_causal:
                self.causal[sample] = self._first_causal[sample] = (record.place, entry)
            elif entry != (first := self._first_causal[sample])[1]:
                self.causal.pop(sample, None)
                raise BadValue(f"Sample {shown(sample.key)} is given another causal graph at {first[0]}.")

    def _fitted(self, record: Record, graph: Graph, sample: Sample) -> Iterable[Entry]:
        photo = (sample.image.width, sample.image.height)
        resized = resized_size(*photo, self.options.short_side, self.options.long_side)
        drawn_on = resized if graph.resized else graph.size or photo
        if graph.size and abs(drawn_on[0] * photo[1] / (drawn_on[1] * photo[0]) - 1) > SHAPE_TOLERANCE:
            raise BadValue(
                f"The graph was drawn on an image of {drawn_on[0]} by {drawn_on[1]}, "
                f"but the photo of sample {shown(sample.key)} is {photo[0]} by {photo[1]}."
            )
        scaled = f" (scaled from {drawn_on[0]} by {drawn_on[1]})" if drawn_on != photo else ""
        for entry in graph.entries:
            try:
                yield fit_entry(scale_entry(entry, drawn_on, photo), *photo)
            except BadValue as error:
                record.problems.append(f"The graph{scaled} {error}.")
                if graph.ranked and len(record.problems) >= DEFAULT_TOP:
                    return
