"""The figures of a study's dashboard."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median, quantiles
from typing import Any

from django.db.models import Count, Q, QuerySet, Sum

from annotation.review.models import Review
from annotation.studies.checks import failed_attention
from annotation.studies.disagreement import krippendorff_alpha, side_of
from annotation.studies.models import Assignment, Judgement, Participant, Rating, Study
from annotation.studies.pay import hourly_pay


@dataclass
class Record:
    """One participant's row. A share is None where there is nothing to measure it on."""

    participant: Participant
    tasks: int
    seconds_on_tasks: float
    verdicts: int
    added: int
    kept_share: float | None
    gold_score: float | None
    peer_agreement: float | None
    upheld_share: float | None

    @property
    def failed_attention(self) -> bool:
        return failed_attention(self.participant)

    @property
    def attention_passed(self) -> int:
        return sum(self.participant.attention)

    @property
    def minutes_on_tasks(self) -> float:
        return self.seconds_on_tasks / 60

    @property
    def hourly_pay(self) -> float | None:
        return hourly_pay(self.participant.study, self.participant.minutes)


def records_of(participants: Sequence[Participant]) -> list[Record]:
    submitted = Assignment.objects.filter(participant__in=participants, status=Assignment.Status.SUBMITTED)
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    seconds: dict[int, float] = defaultdict(float)
    gold = {}
    for pk, spent, score in submitted.values_list("participant", "seconds", "gold_score"):
        counts[pk]["tasks"] += 1
        seconds[pk] += spent
        if score is not None:
            gold[pk] = score
    judgements = Judgement.objects.filter(assignment__participant__in=participants).order_by()
    for pk, verdict, count in judgements.values_list("assignment__participant", "verdict").annotate(Count("pk")):
        counts[pk][verdict] = count
    if participants and participants[0].study.is_rating:
        _count_ratings(submitted, counts)
    for tallies in Review.objects.filter(sample__in=submitted.values("task__sample")).values_list("tallies", flat=True):
        for key, tally in tallies.items():
            counts[int(key)].update(tally)
    return [_record(each, counts[each.pk], seconds[each.pk], gold.get(each.pk)) for each in participants]


def _count_ratings(submitted: QuerySet[Assignment], counts: dict[int, Counter[str]]) -> None:
    """For a rater, agreeing with a statement counts as keeping, and peers agree if they are on the same side."""
    ratings = Rating.objects.filter(assignment__task__in=submitted.values("task")).order_by()
    columns = ("assignment__participant", "assignment__participant__standing", "score", "assignment__task")
    rows = list(ratings.values_list(*columns, "level", "criterion"))
    sides: dict[tuple[Any, ...], Counter[int]] = defaultdict(Counter)
    for _, standing, score, *statement in rows:
        sides[*statement][side_of(score)] += standing in Participant.COUNTED
    for pk, standing, score, *statement in rows:
        own, side = standing in Participant.COUNTED, side_of(score)
        counts[pk]["keep" if side > 0 else "wrong"] += 1
        counts[pk]["compared"] += sides[*statement].total() - own
        counts[pk]["agreed"] += sides[*statement][side] - own


def _record(participant: Participant, counts: Counter[str], seconds: float, gold: float | None) -> Record:
    verdicts = counts["keep"] + counts["irrelevant"] + counts["wrong"]
    return Record(
        participant,
        tasks=counts["tasks"],
        seconds_on_tasks=seconds,
        verdicts=verdicts,
        added=counts["added"],
        kept_share=_share(counts["keep"], verdicts),
        gold_score=gold,
        peer_agreement=_share(counts["agreed"], counts["compared"]),
        upheld_share=_share(counts["upheld"], counts["reviewed"]),
    )


def reviews_in(study: Study) -> QuerySet[Review]:
    samples = study.tasks.filter(places__gt=0).values("sample")
    return Review.objects.filter(sample__in=samples, sample__screened_out=False).order_by()


def curation_counts(study: Study) -> dict[str, Any]:
    """The rows of the DiaVLo paper's Table 1, for this study's samples. Imported SHOULD-KNOWs play no part."""
    reviews, approved = reviews_in(study), Q(status=Review.Status.APPROVED)
    totals = reviews.aggregate(
        all_judged=Sum("judged", default=0),
        all_verified=Sum("verified", default=0),
        all_added=Sum("added", default=0),
        all_edited=Sum("edited", default=0, filter=approved),
        pending=Count("pk", filter=Q(status=Review.Status.PENDING)),
    )
    sizes = list(reviews.filter(approved).values_list("kept", flat=True))
    expanded = totals["all_verified"] + totals["all_added"]
    return {
        "initial": study.candidate_count,
        "judged": totals["all_judged"],
        "verified": totals["all_verified"],
        "verified_share": _share(totals["all_verified"], totals["all_judged"]),
        "expanded": expanded,
        "added_share": _share(totals["all_added"], expanded),
        "approved": sum(sizes),
        "edited_share": _share(totals["all_edited"], sum(sizes)),
        "median": median(sizes) if sizes else None,
        "quartiles": quantiles(sizes, method="inclusive")[::2] if len(sizes) > 1 else None,
        "samples_approved": len(sizes),
        "samples_pending": totals["pending"],
    }


def agreement(study: Study) -> dict[str, Any] | None:
    """Krippendorff's alpha over the candidates with two or more verdicts, or None if there are none."""
    splits = Counter[tuple[int, ...]]()
    for review_splits, reviews in reviews_in(study).values_list("vote_splits").annotate(Count("pk")):
        for split, candidates in review_splits:
            splits[tuple(split)] += candidates * reviews
    if not splits:
        return None
    units = list(splits.elements())
    return {
        "candidates": splits.total(),
        "three_verdicts": krippendorff_alpha(units, "nominal"),
        "keep_or_not": krippendorff_alpha([(keep, sum(others)) for keep, *others in units], "nominal"),
    }


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None
