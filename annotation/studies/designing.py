"""Setting studies up, and changing them."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, F, Q, Sum

from annotation.datasets.locking import lock_dataset
from annotation.datasets.models import Dataset
from annotation.graphs.causal.parts import parts_of
from annotation.graphs.causal.storing import graphs_of
from annotation.graphs.models import Candidate, SampleGraph, ShouldKnow
from annotation.jobs.batching import batched
from annotation.studies.gold import gold_items
from annotation.studies.models import Assignment, Report, Study, Task
from annotation.studies.signals import work_changed

FIXED_SETTINGS = ("task_kinds", "people_per_sample", "only_unfinished", "graphs_to_rate")
CHANGEABLE_SETTINGS = (
    "name",
    "samples_per_person",
    "show_answer",
    "attention_checks",
    "lease_minutes",
    "consent_text",
    "contact",
    "prolific_only",
    *Study.CODE_FIELDS,
    "estimated_minutes",
    "reward",
    "currency",
)


def create_study(*, dataset: Dataset, gold_samples: Collection[str] = (), **settings: Any) -> Study:
    """Open a study of the dataset's samples, candidates and causal graphs as they are now.

    `settings` are fields of Study, and `gold_samples` are samples' keys. Raise ValidationError for a bad setting,
    or if there would be no work.
    """
    study = Study(dataset=dataset, **settings)
    _validate(study)
    gold = _gold_tasks(study, gold_samples)
    tasks = (
        _rating_tasks(study) if study.is_rating else _ordinary_tasks(study, without={task.sample_id for task in gold})
    )
    study.candidate_count = sum(len(task.candidate_ids) for task in tasks)
    study.name = study.name or f"{dataset.name}, study {dataset.studies.count() + 1}"
    with transaction.atomic():
        study.save()
        Task.objects.bulk_create([task for task in tasks if task.kind != Task.Kind.EXPAND] + gold, batch_size=1000)
        pending = Task.objects.filter(study__dataset=dataset, study__is_open=True, kind=Task.Kind.VERIFY, missing__gt=0)
        awaited = dict(pending.order_by("study_id").values_list("sample_id", "pk"))
        expansions = [task for task in tasks if task.kind == Task.Kind.EXPAND]
        for task in expansions:
            task.waits_for_id = awaited.get(task.sample_id)
        Task.objects.bulk_create(expansions, batch_size=1000)
    return study


def change_study(*, study: Study, **settings: Any) -> None:
    """Change some of CHANGEABLE_SETTINGS. People who have arrived keep their quota and the consent that they gave."""
    for name, value in settings.items():
        setattr(study, name, value)
    _validate(study)
    study.save(update_fields=list(settings))


@transaction.atomic
def set_open(*, study: Study, is_open: bool) -> None:
    """A closed study hands out no more tasks. Those already out can still be handed in."""
    lock_dataset(study.dataset_id)
    study.is_open = is_open
    study.save(update_fields=["is_open"])
    begun = Assignment.objects.counted().filter(task__study__dataset=study.dataset).values("task__sample")
    unfinished = study.tasks.filter(missing__gt=0, sample__in=begun).values_list("sample_id", flat=True)
    work_changed.send(Study, dataset=study.dataset, sample_ids=set(unfinished))


@transaction.atomic
def screen_samples(*, dataset: Dataset, sample_ids: Collection[int], screened_out: bool) -> None:
    """Keep samples from all studies and runs, or let them in again. Either answers the reports about them."""
    samples = dataset.samples.filter(pk__in=sample_ids)
    samples.update(screened_out=screened_out)
    Report.objects.filter(assignment__task__sample__in=samples).update(is_open=False)


def people_needed(study: Study) -> int:
    """How many more people finish the study, if each does their share."""
    tasks = study.tasks.filter(missing__gt=0, sample__screened_out=False)
    # Whoever completes a sample's verification goes on to expand it, within the same share.
    totals = tasks.aggregate(
        places=Sum("missing", default=0),
        shared=Count("pk", filter=Q(waits_for__study=study, waits_for__missing__gt=0)),
    )
    most = tasks.order_by("-missing").values_list("missing", flat=True).first() or 0
    return max(most, math.ceil((totals["places"] - totals["shared"]) / study.samples_per_person))


def _validate(study: Study) -> None:
    study.full_clean()
    if len({getattr(study, field) for field in Study.CODE_FIELDS}) < len(Study.CODE_FIELDS):
        raise ValidationError({"completed_code": "The four completion codes must all differ."})
    if study.graphs_to_rate and not study.is_rating:
        raise ValidationError({"graphs_to_rate": "Only a rating study takes graphs."})


def _ordinary_tasks(study: Study, *, without: Collection[int]) -> list[Task]:
    dataset = study.dataset
    sample_ids = list(dataset.samples.filter(screened_out=False).exclude(pk__in=without).values_list("pk", flat=True))
    if not sample_ids:
        raise ValidationError(f"{dataset.name} has no samples that a study could take.")
    candidates = defaultdict(list)
    for sample_id, pk in Candidate.objects.filter(sample__dataset=dataset, retired=False).values_list("sample", "pk"):
        candidates[sample_id].append(pk)
    if study.kinds == [Task.Kind.VERIFY] and not any(pk in candidates for pk in sample_ids):
        raise ValidationError(f"{dataset.name} has no candidates to verify. Import or propose some first.")
    curated = set(ShouldKnow.objects.current().filter(sample__dataset=dataset).values_list("sample", flat=True))
    earlier = _EarlierWork(study)
    tasks = []
    for position, pk in enumerate(sorted(sample_ids, key=lambda pk: (pk in curated, pk not in candidates))):
        for kind in study.kinds:
            ids = candidates.get(pk, []) if kind == Task.Kind.VERIFY else []
            places = earlier.places_left(pk, kind, ids)
            if places and (ids or kind != Task.Kind.VERIFY):
                common = {"study": study, "position": position, "places": places, "missing": places}
                tasks.append(Task(sample_id=pk, kind=kind, candidate_ids=ids, **common))
    if not tasks:
        raise ValidationError(f"Earlier studies finished every sample of {dataset.name}. Include finished samples.")
    return tasks


def _rating_tasks(study: Study) -> list[Task]:
    """Each holds a copy of its graph, so that a rating stays with what was shown. Their order is random."""
    rows = SampleGraph.objects.of(study.dataset).filter(sample__screened_out=False)
    ids = list(rows.exclude(content__objects=[]).values_list("pk", flat=True))
    if not ids:
        raise ValidationError(f"{study.dataset.name} has no causal graphs to rate. Build, seed or import some first.")
    random.Random(study.key).shuffle(ids)
    earlier, tasks = _EarlierWork(study), list[Task]()
    for row in _graphs_in_order(ids):
        graph = row.graph
        if places := earlier.places_left(row.pk, Task.Kind.RATE, [], graph.digest):
            shown = {"graph": [part for part in parts_of(row) if part["value"]], "graph_digest": graph.digest}
            common = {"study": study, "position": len(tasks), "places": places, "missing": places}
            tasks.append(Task(sample_id=row.pk, kind=Task.Kind.RATE, **shown, **common))
        if len(tasks) == study.graphs_to_rate:
            break
    if not tasks:
        raise ValidationError(f"Earlier studies rated every graph of {study.dataset.name}. Include finished samples.")
    return tasks


def _graphs_in_order(sample_ids: list[int]) -> Iterator[SampleGraph]:
    for batch in batched(sample_ids):
        found = graphs_of(batch)
        yield from (found[pk] for pk in batch if pk in found)


class _EarlierWork:
    """Work counts only while the candidates or the graph that it was done on are still the same."""

    def __init__(self, study: Study) -> None:
        self.wanted, self.finished = study.people_per_sample, set()
        self.filled = Counter[tuple[int, str, tuple[int, ...], str]]()
        begun = Task.objects.filter(study__dataset=study.dataset, missing__lt=F("places"))
        columns = ("sample", "kind", "candidate_ids", "graph_digest", "places", "missing")
        for sample_id, kind, ids, digest, places, missing in (
            begun.values_list(*columns) if study.only_unfinished else ()
        ):
            self.filled[sample_id, kind, tuple(ids), digest] += places - missing
            if not missing:
                self.finished.add((sample_id, kind, tuple(ids), digest))

    def places_left(self, sample_id: int, kind: str, candidate_ids: list[int], graph_digest: str = "") -> int:
        work = (sample_id, kind, tuple(candidate_ids), graph_digest)
        return 0 if work in self.finished else max(0, self.wanted - self.filled[work])


def _gold_tasks(study: Study, keys: Collection[str]) -> list[Task]:
    if keys and study.is_rating:
        raise ValidationError({"gold_samples": "A rating has no right answer, so a rating study has no gold samples."})
    tasks, kind = [], study.kinds[0]
    for position, key in enumerate(dict.fromkeys(keys)):
        sample = study.dataset.samples.filter(key=key).first()
        if not sample:
            raise ValidationError({"gold_samples": f"{study.dataset.name} has no sample with the id {key!r}."})
        should_knows = [row.triplet for row in ShouldKnow.objects.current().filter(sample=sample)]
        if not should_knows:
            raise ValidationError({"gold_samples": f"Sample {key!r} has no SHOULD-KNOWs to serve as gold answers."})
        candidates = [row.triplet for row in sample.candidates.filter(retired=False)]
        gold = gold_items(kind=kind, should_knows=should_knows, candidates=candidates, seed=sample.pk)
        tasks.append(Task(study=study, sample=sample, kind=kind, position=position, places=0, missing=0, gold=gold))
    return tasks
