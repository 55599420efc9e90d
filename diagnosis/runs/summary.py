"""A run in one JSON object."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from django.db import connection
from django.db.models import Avg, Count, F, Q, QuerySet, Sum

from diagnosis.method.audit import VERDICTS, faithfulness
from diagnosis.method.behaviour import BEHAVIOURS, Comparison, behaviour_shares
from diagnosis.runs.models import BaseRun, Effect, Result, Run
from diagnosis.runs.statuses import failed_steps

FORMAT_VERSION = 1
NOT_YET = {"value": None, "p_value": None, "reason": "The labels are not complete yet."}

_CHECKS = {
    "blind_checked": Count("blind"),
    "blind_stands": Count("id", filter=Q(blind=True)),
    "placebo_checked": Count("fragile"),
    "placebo_flips": Count("id", filter=Q(fragile=True)),
    "placebo_unavailable": Count("id", filter=Q(blind__isnull=False, fragile__isnull=True)),
}
_COUNTS = {
    "samples": Count("id"),
    "done": Count("id", filter=Q(finished=True)),
    "scored": Count("score"),
    "unreadable": Count("id", filter=Q(answer__isnull=False, parsed_answer__isnull=True)),
    "unreadable_occluded": Sum("unreadable_counterfactuals"),
    "stale": Count("id", filter=Q(effects_stale=True)),
    "outdated": Count("id", filter=Q(label_outdated=True)),
    **_CHECKS,
}
_EACH_ROUTE = {
    "sqlite": ("json_extract(entry.value, '$.route')", "json_each"),
    "postgresql": ("entry.value ->> 'route'", "jsonb_array_elements"),
}


def run_summary(run: Run) -> dict[str, Any]:
    results, failures = run.results.order_by(), failures_of(run)
    # The rows are wide, so one pass over them makes all the counts.
    groups: list[Any] = list(results.values("behaviour", "label_reason", "effects_reason").annotate(**_COUNTS))
    counts = {name: sum(group[name] for group in groups) for name in _COUNTS}
    labels = _sizes(groups, "behaviour")
    by_kind = results.values_list("sample__kind").annotate(mean=Avg("score"))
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
        "unlabelled": _sizes(groups, "label_reason"),
        "awaiting_relabelling": counts["outdated"],
        "score": results.aggregate(mean=Avg("score"))["mean"],
        "scored": counts["scored"],
        "score_by_kind": dict(sorted(by_kind)),
        "unreadable_answers": counts["unreadable"],
        "spearman": run.statistics.get("spearman", NOT_YET),
        "mutual_information": run.statistics.get("mutual_information", NOT_YET),
        "really_knows": _routes(run, "really_know"),
        "concepts": _routes(run, "concepts"),
        "without_effects": _sizes(groups, "effects_reason"),
        "stale_effects": counts["stale"],
        "unreadable_counterfactuals": counts["unreadable_occluded"],
        "checks": {name: counts[name] for name in _CHECKS},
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
        "prompts": None if options.foreign else asdict(options.prompts),
        "thresholds": run.label_thresholds,
        "detector_threshold": run.profile.detector_threshold,
        "detector_overlap": run.profile.detector_overlap,
        "nearest_concept_threshold": run.profile.nearest_concept_threshold,
        "helper_models": run.helpers,
        **run.environment,
    }


def failures_of(run: BaseRun) -> dict[str, int]:
    return tally(failed_steps(run.queued_job), "reason")


def chance_shares_of(run: Run) -> dict[str, float] | None:
    comparisons = [Comparison(*each) for each in run.statistics.get("chance", [])]
    return behaviour_shares(comparisons, thresholds=run.thresholds, protocol=run.options.protocol)


def audit_of(run: Run) -> dict[str, Any] | None:
    """Concepts on one region count once."""
    if not run.options.audit:
        return None
    judged = Effect.objects.filter(result__run=run, result__finished=True).order_by()
    regions = Count(F("result") * 2**16 + F("factor"), distinct=True)
    groups = judged.values_list("verdict", "stated", "used").annotate(regions=regions)
    verdicts: Counter[str] = Counter()
    stated, used = list[bool](), list[bool | None]()
    for verdict, is_stated, is_used, size in groups:
        verdicts[verdict] += size
        stated += [is_stated] * size
        used += [is_used] * size
    found = faithfulness(stated, used)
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
    return _sizes(rows.order_by().values(field).annotate(samples=Count("id")), field)


def _sizes(groups: Iterable[Mapping[str, Any]], field: str) -> dict[str, int]:
    """Add up the groups' samples by a text field, commonest first, leaving out the empty ones."""
    sizes: Counter[str] = Counter()
    for group in groups:
        sizes[group[field]] += group["samples"]
    return {text: size for text, size in sorted(sizes.items(), key=lambda item: (-item[1], item[0])) if text}


def _routes(run: Run, column: str) -> dict[str, int]:
    """Counted by the database, since decoding ten thousand lists here takes several times as long."""
    route, entries = _EACH_ROUTE[connection.vendor]
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT {route}, COUNT(*) FROM {Result._meta.db_table}, {entries}({column}) AS entry"
            " WHERE run_id = %s GROUP BY 1",
            [run.pk],
        )
        return dict(sorted((name or "not found", count) for name, count in cursor.fetchall()))
