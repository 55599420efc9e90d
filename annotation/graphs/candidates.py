from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from django.db import transaction

from annotation.graphs.models import Candidate
from annotation.graphs.triplets import Triplet
from annotation.jobs.batching import batched


class Proposal(NamedTuple):
    triplet: Triplet
    score: float | None = None


@transaction.atomic
def replace_candidates(*, proposals: Mapping[int, Sequence[Proposal]], source: str) -> int:
    """Make these, best first, the candidates of the samples with these ids. Return how many samples changed."""
    changed = 0
    for sample_ids in batched(proposals):
        current = Candidate.objects.filter(sample_id__in=sample_ids, retired=False)
        old = defaultdict(list)
        for candidate in current:
            old[candidate.sample_id].append(candidate.triplet)
        differing = [pk for pk in sample_ids if old[pk] != [proposal.triplet for proposal in proposals[pk]]]
        current.filter(sample_id__in=differing).update(retired=True)
        Candidate.objects.bulk_create(
            Candidate(sample_id=pk, score=proposal.score, source=source, **proposal.triplet._asdict())
            for pk in differing
            for proposal in proposals[pk]
        )
        changed += len(differing)
    return changed
