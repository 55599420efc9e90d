"""Approved graphs' relations as SHOULD-KNOWs. To the rest of review they are fixed, like imported ones."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from annotation.accounts.models import User
from annotation.datasets.models import Dataset
from annotation.graphs.causal.parts import element_of, parts_of, seed_of
from annotation.graphs.causal.values import Relation
from annotation.graphs.models import SampleGraph, ShouldKnow
from annotation.graphs.versions import Approved, revise_should_knows, should_knows_of
from annotation.review.models import Review
from annotation.review.settling import settle
from annotation.review.turns import take_turns
from annotation.studies.matching import same_statement

SERVED, UNBOXED, KNOWN = "served", "unboxed", "known"
_ORIGIN = ShouldKnow.Origin.GRAPH


def serving(sample_ids: Collection[int]) -> bool:
    return ShouldKnow.objects.current().filter(sample__in=sample_ids, origin=_ORIGIN).exists()


def serve_relations(*, dataset: Dataset, sample_ids: Iterable[int], author: User) -> Counter[str]:
    """Bring the SHOULD-KNOWs that come from these samples' approved graphs up to date.

    Count the relations that now serve, those that lack a box, and those that were SHOULD-KNOWs already.
    """
    counts = Counter[str]()

    def serve(batch: list[int]) -> None:
        rows = SampleGraph.objects.approved().in_bulk(batch)
        others = _others(rows)
        approved = {pk: others[pk] + _relations(row, others[pk], counts) for pk, row in rows.items()}
        _revise(dataset, approved, "Relations of approved causal graphs", author)

    take_turns(dataset, sample_ids, serve)
    return counts


def stop_serving(*, dataset: Dataset, sample_ids: Collection[int], author: User) -> None:
    note = "Relations of causal graphs taken out"
    take_turns(dataset, sample_ids, lambda batch: _revise(dataset, _others(batch), note, author))


def _others(sample_ids: Collection[int]) -> dict[int, list[Approved]]:
    held = should_knows_of(sample_ids)
    return {pk: [Approved(row.triplet, row.origin) for row in held[pk] if row.origin != _ORIGIN] for pk in sample_ids}


def _relations(row: SampleGraph, others: Sequence[Approved], counts: Counter[str]) -> list[Approved]:
    source = f"drafted by {row.drafted_by}" if row.drafted_by else row.get_origin_display()
    found = []
    for element, part in {element_of(part): part for part in parts_of(row)}.items():
        if not isinstance(element, Relation):
            continue
        if not (triplet := element.triplet):
            counts[UNBOXED] += 1
        elif any(same_statement(triplet, other.triplet) for other in others):
            counts[KNOWN] += 1
        else:
            counts[SERVED] += 1
            found.append(Approved(triplet, _ORIGIN, source, seed_of(part)))
    return found


def _revise(dataset: Dataset, approved: Mapping[int, Sequence[Approved]], note: str, author: User) -> None:
    if revise_should_knows(dataset=dataset, approved=approved, note=note, author=author):
        # A triplet that review keeps may have been standing behind an equal one from the graph.
        reviewed = list(Review.objects.filter(pk__in=approved).values_list("pk", flat=True))
        settle(dataset=dataset, sample_ids=reviewed, note=note, author=author)
