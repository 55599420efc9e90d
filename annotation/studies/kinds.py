"""What differs between kinds of task. Leasing, saving and the participant's path are the same for all."""

from collections.abc import Sequence
from typing import Any, Protocol

from django.core.cache import cache
from rest_framework.serializers import Serializer

from annotation.graphs.causal.parts import graph_of
from annotation.graphs.models import Candidate
from annotation.graphs.triplets import Triplet
from annotation.graphs.versions import should_knows_of
from annotation.studies.changes import (
    MAX_ADDED,
    NEW_ITEM_PREFIX,
    Change,
    RefusedSave,
    TripletValue,
    as_triplet,
    triplet_in,
    value_of,
)
from annotation.studies.matching import same_statement
from annotation.studies.models import Assignment, Judgement, Rating, Task
from annotation.studies.rating import RatingValue, Statement, statements_about
from annotation.studies.signals import verified_triplets_wanted

Item = dict[str, Any]


class TaskKind(Protocol):
    def values(self, task: Task) -> Serializer[Any]:
        """What reads the values of its items."""

    def items(self, assignment: Assignment) -> list[Item]:
        """Each item's id, version and value, as the editor shows them."""

    def known(self, task: Task) -> list[Triplet]:
        """Triplets that the participant sees and cannot change."""

    def check(self, assignment: Assignment, change: Change) -> None:
        """Raise RefusedSave unless the change makes sense here."""

    def judgements(self, assignment: Assignment) -> list[Judgement] | list[Rating] | None:
        """The draft as unsaved rows, or None while it is incomplete."""


class Verification:
    verdicts: Sequence[str] = (Judgement.Verdict.KEEP, Judgement.Verdict.IRRELEVANT, Judgement.Verdict.WRONG)

    def values(self, task: Task) -> Serializer[Any]:
        return TripletValue(context={"image": task.sample.image, "verdicts": self.verdicts})

    def items(self, assignment: Assignment) -> list[Item]:
        return [
            {"id": str(index), **assignment.draft.get(str(index), {"version": "", "value": value_of(triplet)})}
            for index, triplet in enumerate(self._shown(assignment.task))
        ]

    def known(self, task: Task) -> list[Triplet]:
        return []

    def check(self, assignment: Assignment, change: Change) -> None:
        if change.item not in map(str, range(len(self._candidate_ids(assignment.task)))):
            raise RefusedSave("This task has no such statement.")
        if not triplet_in(change.value):
            raise RefusedSave("A statement needs three labels and two boxes.")

    def judgements(self, assignment: Assignment) -> list[Judgement] | None:
        rows = []
        for index, candidate_id in enumerate(self._candidate_ids(assignment.task)):
            value = assignment.draft.get(str(index), {}).get("value")
            if not value or not value["verdict"]:
                return None
            rows.append(Judgement(assignment=assignment, candidate_id=candidate_id, **value))
        return rows

    def _candidate_ids(self, task: Task) -> list[int | None]:
        return [None] * len(task.gold) if task.gold else task.candidate_ids

    def _shown(self, task: Task) -> list[Triplet]:
        if task.gold:
            return [as_triplet(item) for item in task.gold]
        # Each save shows them again, and they never change.
        if (shown := cache.get(key := f"candidates:{task.pk}")) is None:
            cache.set(key, shown := [each.triplet for each in Candidate.objects.filter(pk__in=task.candidate_ids)])
        return shown


class Expansion:
    def values(self, task: Task) -> Serializer[Any]:
        return TripletValue(context={"image": task.sample.image, "verdicts": ()})

    def items(self, assignment: Assignment) -> list[Item]:
        # PostgreSQL does not keep a JSON object's order, so ids begin with the time at which they were made.
        return [{"id": item, **stored} for item, stored in sorted(assignment.draft.items())]

    def known(self, task: Task) -> list[Triplet]:
        if task.gold:
            return []
        known = [row.triplet for row in should_knows_of([task.sample_id])[task.sample_id]]
        replies: Any = verified_triplets_wanted.send(Task, sample=task.sample)
        for _, verified in replies:
            known += [each for each in verified if not any(same_statement(each, other) for other in known)]
        return known

    def check(self, assignment: Assignment, change: Change) -> None:
        if not change.item.startswith(NEW_ITEM_PREFIX):
            raise RefusedSave("This task has no such statement.")
        if change.item not in assignment.draft and len(assignment.draft) >= MAX_ADDED:
            raise RefusedSave(f"One photo takes at most {MAX_ADDED} new statements.")

    def judgements(self, assignment: Assignment) -> list[Judgement] | None:
        triplets = dict.fromkeys(triplet_in(item["value"]) for item in self.items(assignment))
        return [
            Judgement(assignment=assignment, verdict=Judgement.Verdict.ADDED, **triplet._asdict())
            for triplet in triplets
            if triplet
        ]


class GraphRating:
    def values(self, task: Task) -> Serializer[Any]:
        return RatingValue()

    def items(self, assignment: Assignment) -> list[Item]:
        return [
            {"id": key, **assignment.draft.get(key, {"version": "", "value": {"score": None}})}
            for key in self._statements(assignment.task)
        ]

    def known(self, task: Task) -> list[Triplet]:
        return []

    def check(self, assignment: Assignment, change: Change) -> None:
        if change.item not in self._statements(assignment.task) or change.value is None:
            raise RefusedSave("This task has no such statement.")

    def judgements(self, assignment: Assignment) -> list[Rating] | None:
        scores = {item["id"]: item["value"]["score"] for item in self.items(assignment)}
        if not all(scores.values()):
            return None
        statements = self._statements(assignment.task).items()
        return [Rating(assignment=assignment, score=scores[key], **each._asdict()) for key, each in statements]

    def _statements(self, task: Task) -> dict[str, Statement]:
        return {each.key: each for each in statements_about(graph_of(task.graph or ()))}


KINDS: dict[str, TaskKind] = {
    Task.Kind.VERIFY: Verification(),
    Task.Kind.EXPAND: Expansion(),
    Task.Kind.RATE: GraphRating(),
}
