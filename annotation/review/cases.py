"""Everything that review knows about a sample, put together from judgements and decisions. Reads only."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from django.db.models import QuerySet

from annotation.graphs.models import Candidate, ShouldKnow
from annotation.graphs.triplets import Triplet, stored_triplet
from annotation.review.merging import Entry, Vote, merge_votes
from annotation.review.models import Decision, Mending
from annotation.review.slips import SlipFinder
from annotation.studies.changes import NEW_ITEM_PREFIX
from annotation.studies.matching import labels_of, same_statement
from annotation.studies.models import Assignment, Judgement, Task
from annotation.studies.prepared import prepared

Mend = Callable[[Triplet], Triplet]
_KEEPING = (Decision.Action.ACCEPT, Decision.Action.EDIT, Decision.Action.ADD)


@dataclass
class Case:
    sample_id: int
    entries: list[Entry] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)
    fixed: list[ShouldKnow] = field(default_factory=list)
    """Current SHOULD-KNOWs that review did not make, and never changes."""
    published: list[ShouldKnow] = field(default_factory=list)
    """Current SHOULD-KNOWs that it did make."""
    worked_on: bool = False
    complete: bool = True
    """No open study is waiting for more work on it."""


class _Work(NamedTuple):
    assignment_id: int
    sample_id: int
    kind: str
    study_id: int
    participant_id: int
    pseudonym: str


def load_cases(dataset_id: int, sample_ids: Collection[int]) -> list[Case]:
    """Load up to a few hundred samples in a fixed number of queries."""
    cases = {pk: Case(pk) for pk in sample_ids}
    ids, mend, slips = list(cases), _mender(dataset_id), SlipFinder(dataset_id)
    for row in _should_knows(ids):
        (cases[row.sample_id].published if hasattr(row, "provenance") else cases[row.sample_id].fixed).append(row)
    for decision in _decisions(ids):
        cases[decision.sample_id].decisions.append(decision)
    for sample_id in _still_collecting(ids):
        cases[sample_id].complete = False
    work = {row[0]: _Work(*row) for row in _counted_work(ids)}
    people = Counter((each.sample_id, each.kind) for each in work.values())
    votes = _votes(work, mend)
    candidates: dict[int, dict[int, Triplet]] = defaultdict(dict)
    for pk, sample_id, *triplet in _candidates(ids):
        candidates[sample_id][pk] = mend(stored_triplet(*triplet))

    for pk, case in cases.items():
        case.worked_on = any(people[pk, kind] for kind in (Task.Kind.VERIFY.value, Task.Kind.EXPAND.value))
        judged = {vote.candidate_id for vote in votes[pk]}
        shown = {key: triplet for key, triplet in candidates[pk].items() if key in judged or _vouched_for(case, key)}
        merged = merge_votes(votes[pk], candidates=shown, expanders=people[pk, Task.Kind.EXPAND.value])
        case.entries = _decided(merged, case.decisions, mend)
        slips.flag(case.entries, fixed=[row.triplet for row in case.fixed])
    return list(cases.values())


def load_case(dataset_id: int, sample_id: int) -> Case:
    return load_cases(dataset_id, [sample_id])[0]


def _votes(work: Mapping[int, _Work], mend: Mend) -> dict[int, list[Vote]]:
    votes = defaultdict(list)
    for pk, assignment_id, candidate_id, verdict, *triplet in _judgements(list(work)):
        by = work[assignment_id]
        votes[by.sample_id].append(
            Vote(
                pk, by.participant_id, by.pseudonym, by.study_id, candidate_id, verdict, mend(stored_triplet(*triplet))
            )
        )
    return votes


def _still_collecting(sample_ids: list[int]) -> set[int]:
    """Samples with a kind of task that an open study awaits. The newest study to ask for that kind speaks for all."""
    awaited = {
        (sample_id, kind): bool(missing)
        for sample_id, kind, missing, is_open in _curating_tasks(sample_ids)
        if is_open or not missing
    }
    return {sample_id for (sample_id, _), waiting in awaited.items() if waiting}


def _vouched_for(case: Case, candidate_id: int) -> bool:
    """Whether a reviewer kept this candidate on their own authority, so that it outlasts its votes."""
    last = next((each for each in reversed(case.decisions) if each.key == f"candidate-{candidate_id}"), None)
    return last is not None and last.action in _KEEPING and not last.judgement_ids


def _decided(entries: list[Entry], decisions: Sequence[Decision], mend: Mend) -> list[Entry]:
    by_key = {decision.key: decision for decision in decisions}
    # An addition's key changes with its first author, so its decisions are found through their judgements.
    by_judgement = {pk: decision for decision in decisions for pk in decision.judgement_ids}
    own = [
        Entry(key, votes=[], voters=0, proposed=mend(decision.triplet), crowd_keeps=False, agreed=False)
        for key, decision in by_key.items()
        if key.startswith(NEW_ITEM_PREFIX) and decision.action != Decision.Action.UNDO
    ]
    for entry in entries + own:
        if entry.votes and not entry.candidate:
            found = [by_judgement[vote.judgement_id] for vote in entry.votes if vote.judgement_id in by_judgement]
            decision = max(found, key=lambda each: (each.action in _KEEPING, each.pk), default=None)
        else:
            decision = by_key.get(entry.key)
        if decision:
            _apply(decision, entry, mend(decision.triplet))
    return entries + own


def _apply(decision: Decision, entry: Entry, decided: Triplet) -> None:
    """An acceptance holds while the work behind it counts, or while the rest of that work says the same.

    A rejection holds until someone new speaks for the triplet: it may only have followed a careless participant.
    """
    entry.version = decision.version
    then, now = set(decision.judgement_ids), {vote.judgement_id for vote in entry.supporters}
    if decision.action == Decision.Action.REJECT:
        if now <= then:
            entry.decision, entry.keep = decision, False
        else:
            entry.agreed = False
    elif decision.action in _KEEPING:
        if then <= now:
            entry.decision, entry.keep, entry.triplet = decision, True, decided
        elif then & now and same_statement(decided, entry.proposed):
            entry.decision, entry.keep = decision, True


def _mender(dataset_id: int) -> Mend:
    spelling: dict[str, str] = {}
    for old, new in _mendings(dataset_id):
        spelling = {old: new} | {first: new if last == old else last for first, last in spelling.items()}

    def mend(triplet: Triplet) -> Triplet:
        subject, relation, object_ = (spelling.get(label, label) for label in labels_of(triplet))
        return Triplet(subject, triplet.subject_box, relation, object_, triplet.object_box)

    return mend


@prepared
def _should_knows(sample_ids: list[int]) -> QuerySet[ShouldKnow]:
    return ShouldKnow.objects.current().filter(sample__in=sample_ids).select_related("provenance")


@prepared
def _decisions(sample_ids: list[int]) -> QuerySet[Decision]:
    return Decision.objects.filter(sample__in=sample_ids)


@prepared
def _curating_tasks(sample_ids: list[int]) -> QuerySet[Task, Any]:
    tasks = Task.objects.filter(sample__in=sample_ids, places__gt=0).exclude(kind=Task.Kind.RATE).order_by("study")
    return tasks.values_list("sample", "kind", "missing", "study__is_open")


@prepared
def _counted_work(sample_ids: list[int]) -> QuerySet[Assignment, Any]:
    counted = Assignment.objects.counted().filter(task__sample__in=sample_ids)
    return counted.values_list(
        "pk", "task__sample", "task__kind", "task__study", "participant", "participant__pseudonym"
    )


@prepared
def _judgements(assignment_ids: list[int]) -> QuerySet[Judgement, Any]:
    judgements = Judgement.objects.filter(assignment__in=assignment_ids)
    return judgements.values_list("pk", "assignment", "candidate", "verdict", *Triplet._fields)


@prepared
def _candidates(sample_ids: list[int]) -> QuerySet[Candidate, Any]:
    return Candidate.objects.filter(sample__in=sample_ids).values_list("pk", "sample", *Triplet._fields)


@prepared
def _mendings(dataset_id: int) -> QuerySet[Mending, tuple[str, str]]:
    return Mending.objects.filter(dataset=dataset_id, undone_at=None).values_list("old", "new")
