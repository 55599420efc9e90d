"""A run in one JSON object."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from django.db.models import Avg, Count, Q, QuerySet, Sum

from annotation.jobs.models import Step
from annotation.jobs.stages import WHOLE_JOB
from diagnosis.method.audit import VERDICTS, faithfulness
from diagnosis.method.behaviour import BEHAVIOURS, Comparison, behaviour_shares
from diagnosis.runs.models import Effect, Run

FORMAT_VERSION = 1
NOT_YET = {"value": None, "p_value": None, "reason": "The labels are not complete yet."}


def run_summary(run: Run) -> dict[str, Any]:
    results = run.results.all()
    counts = results.aggregate(
        samples=Count("id"),
        done=Count("id", filter=Q(finished=True)),
        mean_score=Avg("score"),
        scored=Count("score"),
        unreadable=Count("id", filter=Q(answer__isnull=False, parsed_answer__isnull=True)),
        unreadable_occluded=Sum("unreadable_counterfactuals", default=0),
        stale=Count("id", filter=Q(effects_stale=True)),
        outdated=Count("id", filter=Q(label_outdated=True)),
    )
    failures, labels = failures_of(run), tally(results, "behaviour")
    by_kind = results.order_by().values_list("sample__kind").annotate(mean=Avg("score"))
    return {
        "format_version": FORMAT_VERSION,
        "run": run.pk,
        "status": run.queued_job.status,
        "provenance": provenance_of(run),
        "samples": counts["samples"],
        "done": counts["done"],
        "pending": counts["samples"] - counts["done"] - sum(failures.values()),
        "failures": failures,
        "behaviours": {label: labels.get(label, 0) for label in BEHAVIOURS},
        "behaviours_by_chance": chance_shares_of(run),
        "unlabelled": tally(results, "label_reason"),
        "awaiting_relabelling": counts["outdated"],
        "score": counts["mean_score"],
        "scored": counts["scored"],
        "score_by_kind": dict(sorted(by_kind)),
        "unreadable_answers": counts["unreadable"],
        "spearman": run.statistics.get("spearman", NOT_YET),
        "mutual_information": run.statistics.get("mutual_information", NOT_YET),
        **_routes(run),
        "without_effects": tally(results, "effects_reason"),
        "stale_effects": counts["stale"],
        "unreadable_counterfactuals": counts["unreadable_occluded"],
        "checks": _checks(run),
        "audit": audit_of(run),
    }


def provenance_of(run: Run) -> dict[str, Any]:
    options = run.options
    return {
        "dataset": run.dataset.name,
        "should_know_version": run.should_know_version,
        "created_at": run.created_at.isoformat(timespec="seconds"),
        **options.to_json(),
        "endpoint": options.endpoint or None,
        "revision": None if options.endpoint else run.revision or None,
        "precision": run.precision or None,
        "prompts": None if options.recorded else asdict(options.prompts),
        "thresholds": run.label_thresholds,
        "detector_threshold": run.profile.detector_threshold,
        "detector_overlap": run.profile.detector_overlap,
        "nearest_concept_threshold": run.profile.nearest_concept_threshold,
        "helper_models": run.helpers,
        **run.environment,
    }


def failures_of(run: Run) -> dict[str, int]:
    return tally(Step.objects.filter(job=run.job_id, status=Step.Status.FAILED).exclude(item=WHOLE_JOB), "reason")


def chance_shares_of(run: Run) -> dict[str, float] | None:
    comparisons = [Comparison(*each) for each in run.statistics.get("chance", [])]
    return behaviour_shares(comparisons, thresholds=run.thresholds, protocol=run.options.protocol)


def audit_of(run: Run) -> dict[str, Any] | None:
    """Concepts on one region count once."""
    if not run.options.audit:
        return None
    judged = Effect.objects.filter(result__run=run, result__finished=True).order_by()
    factors = list(judged.values_list("verdict", "stated", "used", "result", "factor").distinct())
    verdicts = Counter(verdict for verdict, *_ in factors)
    found = faithfulness([stated for _, stated, *_ in factors], [used for _, _, used, *_ in factors])
    return {
        "verdicts": {verdict: verdicts[verdict] for verdict in VERDICTS},
        "undecided": verdicts[""],
        "faithfulness": {
            **found._asdict(),
            "used_of_stated": found.used_of_stated,
            "stated_of_used": found.stated_of_used,
        },
    }


def tally(rows: QuerySet[Any], field: str) -> dict[str, int]:
    """Count the rows by a text field, commonest first, leaving out the empty ones."""
    counts = rows.exclude(**{field: ""}).values_list(field).annotate(number=Count("id")).order_by("-number", field)
    return dict(counts)


def _routes(run: Run) -> dict[str, dict[str, int]]:
    triplets: Counter[str] = Counter()
    concepts: Counter[str] = Counter()
    for really_know, located in run.results.values_list("really_know", "concepts").iterator():
        triplets.update(each["route"] for each in really_know)
        concepts.update(each["route"] or "not found" for each in located)
    return {"really_knows": dict(sorted(triplets.items())), "concepts": dict(sorted(concepts.items()))}


def _checks(run: Run) -> dict[str, int]:
    return run.results.aggregate(
        blind_checked=Count("blind"),
        blind_stands=Count("id", filter=Q(blind=True)),
        placebo_checked=Count("fragile"),
        placebo_flips=Count("id", filter=Q(fragile=True)),
        placebo_unavailable=Count("id", filter=Q(blind__isnull=False, fragile__isnull=True)),
    )
