"""What an import would change. Planning writes nothing."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from annotation.datasets.models import Dataset, Image, Sample
from annotation.datasets.removal import ids_in_use
from annotation.formats.boxes import Entry, fit_entry, read_all
from annotation.formats.causal_graphs import CausalEntry, fit_causal_graph
from annotation.formats.faults import BadValue, Fault, Place, shown
from annotation.formats.samples import SampleRecord
from annotation.graphs.causal.storing import graphs_of
from annotation.graphs.models import Candidate, SampleGraph, ShouldKnow
from annotation.graphs.triplets import Triplet, stored_triplet
from annotation.graphs.versions import current_version
from annotation.jobs.batching import batched
from annotation.transfer.causal_graphs import CausalChange, causal_change
from annotation.transfer.models import ImportedGraph
from annotation.transfer.photos import CheckedPhoto

ESSENTIALS = {"image_id": "image", "question": "question", "kind": "kind", "choices": "choices", "answers": "answers"}
"""What SKs, judgements and runs rest on."""
NOTES = ("answers", "category", "rationales", "credit")
"""What a file may bring up to date. Answers may only be filled in."""

_SAMPLE_FIELDS = ("key", "image_name", "question", "kind", "choices", "screened_out", *NOTES)


class GraphChange(NamedTuple):
    sample: Sample
    curated: bool
    fingerprint: str
    added: list[Entry]
    removed_ids: list[int]


@dataclass
class Plan:
    dataset_name: str
    dataset: Dataset | None
    version: int
    """The version of the SKs that the plan was made against."""
    new: list[Sample] = field(default_factory=list)
    replaced_ids: list[int] = field(default_factory=list)
    updated: list[Sample] = field(default_factory=list)
    images: dict[str, Image] = field(default_factory=dict)
    graphs: list[GraphChange] = field(default_factory=list)
    causal: list[CausalChange] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    faults: list[Fault] = field(default_factory=list)

    @classmethod
    def for_dataset(cls, name: str) -> "Plan":
        dataset = Dataset.objects.filter(name=name).first()
        return cls(name, dataset, current_version(dataset) if dataset else 0)


class HeldGraphs:
    """Some samples' present candidates or SKs, and what files last gave them."""

    def __init__(self, sample_ids: Iterable[int], *, curated: bool) -> None:
        self.curated = curated
        self.rows: dict[int, dict[Triplet, int]] = defaultdict(dict)
        self.imported: dict[int, str] = {}
        rows = ShouldKnow.objects.current() if curated else Candidate.objects.filter(retired=False)
        for batch in batched(sample_ids):
            found = rows.filter(sample_id__in=batch).values_list("pk", "sample_id", *Triplet._fields)
            for pk, sample_id, *columns in found:
                self.rows[sample_id][stored_triplet(*columns)] = pk
            imported = ImportedGraph.objects.filter(sample_id__in=batch, curated=curated)
            self.imported.update(imported.values_list("sample_id", "fingerprint"))

    def change(
        self, sample: Sample, entries: Sequence[Entry], place: Place, plan: Plan, *, replace: bool
    ) -> GraphChange | None:
        """Merge three ways: the file wins unless it is the one imported before, or would undo people's work."""
        wanted: dict[Triplet, Entry] = {}
        for entry in entries:
            wanted.setdefault(entry.triplet, entry if entry.source else entry._replace(source=place.file))
        held, imported, fingerprint = self.rows.get(sample.pk, {}), self.imported.get(sample.pk), _fingerprint(wanted)
        if not wanted or wanted.keys() == held.keys():
            return None
        if fingerprint == imported and not replace:
            plan.counts["graphs_kept"] += 1
            return None
        if not self.curated:
            return GraphChange(sample, False, fingerprint, list(wanted.values()), [])
        removed_ids = [pk for triplet, pk in held.items() if triplet not in wanted]
        if removed_ids and _fingerprint(held) != imported and not replace:
            raise BadValue(
                f"Sample {shown(sample.key)} has SHOULD-KNOWs from review that this file would remove. "
                "To let the file win, choose to replace (--replace)."
            )
        added = [entry for triplet, entry in wanted.items() if triplet not in held]
        return GraphChange(sample, True, fingerprint, added, removed_ids)


class Held:
    """What the samples that an import names have already."""

    def __init__(self, sample_ids: Sequence[int]) -> None:
        self.triplets = {
            "should_know": HeldGraphs(sample_ids, curated=True),
            "candidates": HeldGraphs(sample_ids, curated=False),
        }
        self.causal: dict[int, SampleGraph] = graphs_of(sample_ids)
        self.in_use = {pk for batch in batched(sample_ids) for pk in ids_in_use(Sample, batch)}


def plan_samples(
    dataset_name: str, records: Sequence[SampleRecord], photos: Sequence[CheckedPhoto], *, replace: bool
) -> Plan:
    """A record with any fault is left out whole."""
    plan = Plan.for_dataset(dataset_name)
    existing: dict[str, Sample] = {}
    for keys in batched(record.key for record in records if plan.dataset):
        existing.update((sample.key, sample) for sample in Sample.objects.filter(dataset=plan.dataset, key__in=keys))
    held = Held([sample.pk for sample in existing.values()])
    for record in records:
        problems = list(record.problems)
        photo = None if record.photo is None else photos[record.photo]
        if isinstance(photo, str):
            problems.append(
                f"The image {shown(record.image_name)} {photo}." if record.image_name else f"The image {photo}."
            )
        elif photo:
            graphs = _fitted_graphs(record, photo, problems)
            causal = fitted_causal_graph(record.causal_graph, photo, problems)
            if not problems:
                try:
                    old = existing.get(record.key)
                    _plan_sample(plan, record, photo, graphs, causal, old, held, replace=replace)
                except BadValue as error:
                    problems.append(str(error))
        plan.faults += [Fault(record.place, problem) for problem in problems]
    return plan


def fitted_causal_graph(entry: CausalEntry | None, photo: Image, problems: list[str]) -> CausalEntry | None:
    try:
        return entry and fit_causal_graph(entry, photo.width, photo.height)
    except BadValue as error:
        problems += [f"`causal_graph` {message}." for message in error.args]
        return None


def _fitted_graphs(record: SampleRecord, photo: Image, problems: list[str]) -> dict[str, list[Entry]]:
    graphs = {}
    for name in ("should_know", "candidates"):
        try:
            graphs[name] = read_all(lambda entry: fit_entry(entry, photo.width, photo.height), getattr(record, name))
        except BadValue as error:
            problems += [f"`{name}` {message}." for message in error.args]
    return graphs


def _plan_sample(
    plan: Plan,
    record: SampleRecord,
    photo: Image,
    graphs: Mapping[str, list[Entry]],
    causal: CausalEntry | None,
    old: Sample | None,
    held: Held,
    *,
    replace: bool,
) -> None:
    sample = Sample(image_id=photo.digest, **{name: getattr(record, name) for name in _SAMPLE_FIELDS})
    if old and (differences := _differences(old, sample)):
        clash = f"The dataset already has the id {shown(old.key)}, with a different {' and '.join(differences)}."
        if old.pk in held.in_use:
            raise BadValue(f"{clash} Studies or runs rest on that sample, so give this one a new id or dataset.")
        if held.triplets["should_know"].rows.get(old.pk) and not graphs["should_know"]:
            raise BadValue(f"{clash} SHOULD-KNOWs rest on that sample, so give this one a new id or dataset.")
        if old.pk in held.causal and held.causal[old.pk].is_protected and not causal:
            raise BadValue(f"{clash} A causal graph rests on that sample, so give this one a new id or dataset.")
        if not replace:
            raise BadValue(f"{clash} Give this one a new id, or choose to replace (--replace).")
        plan.replaced_ids.append(old.pk)
        old = None
    target, place = old or sample, record.place
    changes = [held.triplets[name].change(target, graphs[name], place, plan, replace=replace) for name in graphs]
    new_graph = causal and causal_change(target, causal, held.causal.get(target.pk), place, replace=replace)
    plan.causal += [new_graph] if new_graph else []
    plan.graphs += filter(None, changes)
    if old is None:
        plan.new.append(sample)
        plan.images[photo.digest] = photo
        return
    notes = {name: value for name in NOTES if (value := getattr(sample, name)) and value != getattr(old, name)}
    for name, value in notes.items():
        setattr(old, name, value)
    if notes:
        plan.updated.append(old)
    plan.counts["updated" if notes or any(changes) or new_graph else "unchanged"] += 1


def _differences(old: Sample, new: Sample) -> list[str]:
    names = [name for name in ESSENTIALS if name != "answers" or (old.answers and new.answers)]
    return [ESSENTIALS[name] for name in names if getattr(old, name) != getattr(new, name)]


def _fingerprint(triplets: Iterable[Triplet]) -> str:
    lines = sorted(
        repr((each.subject, each.relation, each.object, *map(float, each.subject_box + each.object_box)))
        for each in triplets
    )
    return hashlib.sha256("".join(lines).encode()).hexdigest()
