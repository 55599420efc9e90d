"""A run's results, one row for each sample."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from django.db.models import QuerySet

from annotation.formats.jsonlines import json_lines
from annotation.formats.spreadsheets import csv_lines
from annotation.graphs.models import ShouldKnow
from annotation.jobs.batching import batched
from diagnosis.runs.models import UNREADABLE, Effect, Result, Run
from diagnosis.runs.statuses import PENDING, results_with_status

NO_REFERENCE = "The sample has no reference answer."
LABELS_ONLY = "The run was for labels only."
WAITING = "The run has not finished this sample."

CSV_COLUMNS = (
    *("id", "status", "reason", "kind", "category", "question", "answer", "parsed_answer", "probability", "score"),
    *("similarity", "behaviour", "extent", "blind", "fragile", "effects_stale", "rationale", "really_know", "effects"),
)


def exported_results(run: Run) -> QuerySet[Result]:
    return results_with_status(run).select_related("sample")


def result_rows(run: Run, results: Iterable[Result] | None = None) -> Iterator[dict[str, Any]]:
    """`results` must come from `exported_results`."""
    for batch in batched(exported_results(run).iterator(chunk_size=200) if results is None else results, 200):
        effects = defaultdict(list)
        for effect in Effect.objects.filter(result__in=batch):
            effects[effect.result_id].append(effect)
        rows = ShouldKnow.objects.filter(sample__in=[result.sample_id for result in batch])
        should_know = {
            pk: dict(zip(("subject", "relation", "object"), labels, strict=True))
            for pk, *labels in rows.values_list("pk", "subject", "relation", "object")
        }
        for result in batch:
            yield _row(run, result, effects[result.pk], should_know)


def results_as_text(run: Run, *, form: str) -> Iterator[str]:
    """Yield the lines of a "jsonl" or "csv" file."""
    return csv_lines(CSV_COLUMNS, result_rows(run)) if form == "csv" else json_lines(result_rows(run))


def _row(run: Run, result: Any, effects: Sequence[Effect], should_know: Mapping[int, Any]) -> dict[str, Any]:
    sample = result.sample
    return {
        "id": sample.key,
        "status": result.status,
        "reason": _reason(run, result),
        "kind": sample.kind,
        "category": sample.category or None,
        "question": sample.question,
        "answer": result.answer,
        "parsed_answer": result.parsed_answer,
        "probability": result.probability,
        "score": result.score,
        "rationale": result.rationale,
        "structured": result.structured,
        "conversation": result.conversation,
        "really_know": result.really_know,
        # A withdrawn SK is null until the run has been relabelled.
        "should_know": [should_know.get(pk) for pk in result.should_know_ids],
        "matches": result.matches,
        "similarity": result.similarity,
        "behaviour": result.behaviour or None,
        "extent": result.extent or None,
        "concepts": result.concepts,
        "counterfactuals": result.counterfactuals,
        "unreadable_counterfactuals": result.unreadable_counterfactuals,
        "checks": result.checks,
        "blind": result.blind,
        "fragile": result.fragile,
        "estimator": result.estimator or None,
        "effects": [_effect(effect, effects) for effect in effects],
        "effects_stale": result.effects_stale,
        "interactions": result.interactions,
    }


def _effect(effect: Effect, effects: Sequence[Effect]) -> dict[str, Any]:
    return {
        "concept": effect.concept,
        "effect": effect.effect,
        "low": effect.low,
        "high": effect.high,
        "probability_effect": effect.probability_effect,
        "verdict": effect.verdict or None,
        "use": effect.use,
        "stated": effect.stated,
        "mostly_covered": effect.mostly_covered,
        "same_region": [other.concept for other in effects if other.factor == effect.factor and other is not effect],
        "nouns": dict(effect.nouns),
    }


def _reason(run: Run, result: Any) -> str | None:
    reasons: list[Any] = [
        result.failure,
        result.status == PENDING and WAITING,
        result.answer is not None and result.parsed_answer is None and UNREADABLE,
        result.labelled and result.score is None and NO_REFERENCE,
        result.label_reason,
        result.effects_reason or (result.finished and run.options.labels_only and LABELS_ONLY),
    ]
    return " ".join(dict.fromkeys(filter(None, reasons))) or None
