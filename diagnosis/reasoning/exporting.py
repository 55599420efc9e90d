"""A build's or an evaluation's results, one row for each sample."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import QuerySet

from annotation.formats.jsonlines import json_lines
from annotation.formats.spreadsheets import csv_lines
from diagnosis.method.attribution import claims_of
from diagnosis.reasoning.models import SCORES, SETTINGS, Build, Draft, Evaluation, Removal
from diagnosis.reasoning.prompts import CRITERIA
from diagnosis.runs.statuses import with_status

_COMMON_COLUMNS = ("id", "status", "reason", "question")
_BUILD_COLUMNS = (*_COMMON_COLUMNS, "question_kind", "rung", "outcome", "graph", "removed")
_EVALUATION_COLUMNS = (
    *_COMMON_COLUMNS,
    *("split", "spells_out_answer", "drafted_by_this_model"),
    *(f"{setting}_{field}" for setting in SETTINGS for field in (*SCORES, "answer", "reasoning")),
)


def items_of(work: Build | Evaluation) -> QuerySet[Any]:
    """Its drafts or cases, with their status and all that a row or a page needs."""
    items = with_status(work.items.all(), work.queued_job).select_related("sample")
    if isinstance(work, Build):
        return items.prefetch_related("removals")
    return items.select_related("lender").prefetch_related("reasonings")


def rows_of(items: Iterable[Any]) -> Iterator[dict[str, Any]]:
    for item in items:
        common = {
            "id": item.sample.key,
            "status": item.status,
            "reason": item.failure,
            "question": item.sample.question,
        }
        yield common | (_draft_row(item) if isinstance(item, Draft) else _case_row(item))


def rows_as_text(work: Build | Evaluation, *, form: str) -> Iterator[str]:
    """Yield the lines of a "jsonl" or "csv" file."""
    rows = rows_of(items_of(work).iterator(chunk_size=200))
    if form != "csv":
        return json_lines(rows)
    if isinstance(work, Build):
        return csv_lines(_BUILD_COLUMNS, rows)
    flat = (
        row | {f"{name}_{key}": value for name in SETTINGS for key, value in (row[name] or {}).items()} for row in rows
    )
    return csv_lines(_EVALUATION_COLUMNS, flat)


def _draft_row(draft: Draft) -> dict[str, Any]:
    return {
        "question_kind": draft.question_kind or None,
        "rung": draft.rung or None,
        "outcome": draft.outcome or None,
        "conversation": draft.conversation,
        "drafted": draft.drafted,
        "grounded": draft.grounded,
        "graph": draft.final,
        "readings": draft.readings,
        "removed": [
            {"stage": Removal.Stage(each.stage).name.lower()}
            | {field: getattr(each, field) for field in ("kind", "text", "reason", "score")}
            for each in draft.removals.all()
        ],
    }


def _case_row(case: Any) -> dict[str, Any]:
    said = {
        each.setting: {
            "reasoning": each.text,
            "answer": each.answer,
            "parsed_answer": each.parsed_answer,
            **{score: getattr(each, score) for score in SCORES},
            "triplets": [
                {"triplet": words, **found} for words, found in zip(claims_of(case.graph), each.triplets, strict=False)
            ],
            "criteria": {name: each.criteria.get(name) for name in CRITERIA},
        }
        for each in case.reasonings.all()
    }
    return {
        "split": case.split,
        "causal_graph": case.content,
        "standing": case.standing,
        "spells_out_answer": case.spells_out,
        "drafted_by_this_model": case.own_draft,
        "control_graph_of": case.lender.key,
        **{setting: said.get(setting) for setting in SETTINGS},
    }
