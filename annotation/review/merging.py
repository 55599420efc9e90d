"""Merging people's judgements of one sample into entries, by votes and by the agreement of their boxes."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from annotation.graphs.triplets import Box, Triplet, as_box
from annotation.review.models import Decision
from annotation.studies.matching import labels_of, same_statement
from annotation.studies.models import Judgement


class Vote(NamedTuple):
    judgement_id: int
    participant_id: int
    pseudonym: str
    study_id: int
    candidate_id: int | None
    verdict: str
    triplet: Triplet

    @property
    def supports(self) -> bool:
        return self.verdict in (Judgement.Verdict.KEEP, Judgement.Verdict.ADDED)


class Flag(NamedTuple):
    name: str
    text: str
    mend: tuple[str, str] | None = None


@dataclass
class Entry:
    """One triplet in review: a candidate, an addition of one or more participants, or a reviewer's own."""

    key: str
    votes: list[Vote]
    voters: int
    """How many people could have spoken for it."""
    proposed: Triplet
    crowd_keeps: bool
    agreed: bool
    candidate: Triplet | None = None
    triplet: Triplet = field(init=False)
    keep: bool = field(init=False)
    flags: list[Flag] = field(default_factory=list)
    decision: Decision | None = None
    version: str = field(init=False)

    def __post_init__(self) -> None:
        self.triplet, self.keep = self.proposed, self.crowd_keeps
        # Until there is a decision, the version says which votes a reviewer was looking at.
        self.version = hashlib.sha256(str([vote.judgement_id for vote in self.votes]).encode()).hexdigest()[:12]

    @property
    def supporters(self) -> list[Vote]:
        return [vote for vote in self.votes if vote.supports]

    @property
    def settled(self) -> bool:
        return self.decision is not None or (self.agreed and not self.flags)

    @property
    def disputed(self) -> bool:
        return self.voters > 1 and not self.agreed


def merge_votes(votes: Sequence[Vote], *, candidates: Mapping[int, Triplet], expanders: int) -> list[Entry]:
    by_candidate = defaultdict(list)
    for vote in votes:
        by_candidate[vote.candidate_id].append(vote)
    entries = [_candidate_entry(pk, triplet, by_candidate[pk]) for pk, triplet in sorted(candidates.items())]
    return entries + [_addition_entry(group, expanders) for group in _group_additions(by_candidate[None])]


def _candidate_entry(pk: int, candidate: Triplet, votes: list[Vote]) -> Entry:
    """The majority decides. It is agreed if two or more people all dropped it, or all kept the same statement."""
    kept = [vote.triplet for vote in votes if vote.supports]
    merged = _consensus(kept) if kept else candidate
    unanimous = not kept or (len(kept) == len(votes) and all(same_statement(each, merged) for each in kept))
    return Entry(
        key=f"candidate-{pk}",
        votes=votes,
        voters=len(votes),
        proposed=merged,
        crowd_keeps=2 * len(kept) > len(votes),
        agreed=len(votes) > 1 and unanimous,
        candidate=candidate,
    )


def _addition_entry(votes: list[Vote], expanders: int) -> Entry:
    """Not thinking of a triplet is no vote against it, so it is proposed anyway; a majority makes it agreed."""
    return Entry(
        key=f"added-{votes[0].judgement_id}",
        votes=votes,
        voters=expanders,
        proposed=_consensus([vote.triplet for vote in votes]),
        crowd_keeps=True,
        agreed=len(votes) > 1 and 2 * len(votes) > expanders,
    )


def _group_additions(votes: Sequence[Vote]) -> list[list[Vote]]:
    groups: list[list[Vote]] = []
    for vote in votes:
        for group in groups:
            if same_statement(group[0].triplet, vote.triplet) and all(
                member.participant_id != vote.participant_id for member in group
            ):
                group.append(vote)
                break
        else:
            groups.append([vote])
    return groups


def _consensus(triplets: Sequence[Triplet]) -> Triplet:
    """The commonest wording, with the median of the largest set of its boxes that agree."""
    wording = Counter(map(labels_of, triplets)).most_common(1)[0][0]
    alike = [each for each in triplets if labels_of(each) == wording]
    # The median of boxes on two different things would sit on neither.
    agreeing = max(([other for other in alike if same_statement(each, other)] for each in alike), key=len)
    return agreeing[0]._replace(
        subject_box=_median_box([each.subject_box for each in agreeing]),
        object_box=_median_box([each.object_box for each in agreeing]),
    )


def _median_box(boxes: Sequence[Box]) -> Box:
    return as_box([median(corner) for corner in zip(*boxes, strict=True)])
