"""Raw judgements, under pseudonyms."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.db.models import F, QuerySet
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from annotation.formats.jsonlines import json_lines
from annotation.formats.spreadsheets import csv_lines
from annotation.graphs.causal.parts import graph_of
from annotation.graphs.triplets import Triplet
from annotation.jobs.batching import batched
from annotation.studies.models import Assignment, Judgement, Participant, Rating, Study, Task

CONTENT_TYPES = {"jsonl": "application/x-ndjson", "csv": "text/csv"}
NOTHING_MISSING = "nothing missing"
_CANDIDATE_COLUMNS = [f"candidate_{field}" for field in Triplet._fields]
_JUDGEMENT_COLUMNS = ["verdict", *Triplet._fields, *_CANDIDATE_COLUMNS]
_TASK_COLUMNS = ["study", "participant", "counted", "sample", "task", "gold", "submitted_at", "late", "seconds"]
_RATING_COLUMNS = ["level", "criterion", "rating", "graph", "graph_purged"]


def judgement_lines(studies: QuerySet[Study], extension: str) -> Iterator[str]:
    rows, rating = judgement_rows(studies), {study.is_rating for study in studies}
    columns = _TASK_COLUMNS + _JUDGEMENT_COLUMNS * (False in rating) + _RATING_COLUMNS * (True in rating)
    return csv_lines(columns, rows) if extension == "csv" else json_lines(rows)


def judgements_response(study: Study, extension: str) -> StreamingHttpResponse:
    lines = judgement_lines(Study.objects.filter(pk=study.pk), extension)
    return StreamingHttpResponse(
        map("".join, batched(lines)),
        content_type=f"{CONTENT_TYPES[extension]}; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, f"study-{study.pk}-judgements.{extension}")},
    )


def judgement_rows(studies: QuerySet[Study]) -> Iterator[dict[str, Any]]:
    """One row for each judgement or rating, and one for each expansion that found nothing missing."""
    submitted = Assignment.objects.filter(task__study__in=studies, status=Assignment.Status.SUBMITTED)
    submitted = submitted.exclude(participant__standing=Participant.Standing.PREVIEW)
    columns = (
        *("pk", "task__study", "participant__pseudonym", "participant__standing", "task__sample__key", "task__kind"),
        *("gold_score", "submitted_at", "late", "seconds"),
    )
    candidate = {f"candidate_{field}": F(f"candidate__{field}") for field in Triplet._fields}
    for batch in batched(submitted.values_list(*columns)):
        judgements = _ratings([each[0] for each in batch])
        rows = Judgement.objects.filter(assignment__in=[each[0] for each in batch]).annotate(**candidate)
        for assignment_id, *cells in rows.values_list("assignment", *_JUDGEMENT_COLUMNS):
            judgements[assignment_id].append(dict(zip(_JUDGEMENT_COLUMNS, cells, strict=True)))
        for pk, study, pseudonym, standing, sample, kind, gold_score, submitted_at, late, seconds in batch:
            task = {
                "study": study,
                "participant": pseudonym,
                "counted": standing in Participant.COUNTED and gold_score is None,
                "sample": sample,
                "task": kind,
                "gold": gold_score is not None,
                "submitted_at": submitted_at.isoformat(timespec="seconds"),
                "late": late,
                "seconds": round(seconds, 1),
            }
            for judgement in judgements[pk] or [dict.fromkeys(_JUDGEMENT_COLUMNS) | {"verdict": NOTHING_MISSING}]:
                yield task | judgement


def _ratings(assignment_ids: list[int]) -> dict[int, list[dict[str, Any]]]:
    """Each comes with the graph as it was shown."""
    tasks = Task.objects.filter(assignments__in=assignment_ids, kind=Task.Kind.RATE)
    shown = {
        pk: (graph_of(parts or ()).as_json(), purged)
        for pk, parts, purged in tasks.values_list("pk", "graph", "purged")
    }
    ratings = Rating.objects.filter(assignment__in=assignment_ids)
    found = defaultdict(list)
    for assignment_id, task_id, *cells in ratings.values_list(
        "assignment", "assignment__task", "level", "criterion", "score"
    ):
        found[assignment_id].append(dict(zip(_RATING_COLUMNS, (*cells, *shown[task_id]), strict=True)))
    return found
