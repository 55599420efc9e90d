"""How far studies have come."""

from typing import Any

from django.db.models import Aggregate, Count, F, OuterRef, QuerySet, Subquery, Sum
from django.db.models.functions import Coalesce

from annotation.studies.models import Participant, Study, Task


def with_progress(studies: QuerySet[Study]) -> QuerySet[Study]:
    """Add `places`, `places_filled`, `people_working` and `people_finished`."""
    tasks, people = Task.objects.filter(sample__screened_out=False), Participant.objects.real()
    return studies.annotate(
        places=_per_study(tasks, Sum("places")),
        places_filled=_per_study(tasks, Sum(F("places") - F("missing"))),
        people_working=_per_study(people.filter(stage=Participant.Stage.WORKING), Count("pk")),
        people_finished=_per_study(people.filter(stage=Participant.Stage.FINISHED), Count("pk")),
    )


def progress_by_kind(study: Study) -> list[dict[str, Any]]:
    tasks = study.tasks.filter(places__gt=0, sample__screened_out=False).order_by("-kind").values("kind")
    rows = tasks.annotate(samples=Count("pk"), total=Sum("places"), filled=Sum(F("places") - F("missing")))
    return [{**row, "title": Task.Kind(row["kind"]).label} for row in rows]


def _per_study(rows: QuerySet[Any], total: Aggregate) -> Coalesce:
    totals = rows.filter(study=OuterRef("pk")).order_by().values("study").annotate(total=total)
    return Coalesce(Subquery(totals.values("total")), 0)
