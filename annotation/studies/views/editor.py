"""What the editor needs from any page that holds it."""

from collections.abc import Sequence
from typing import Any

from django.http import HttpRequest, JsonResponse

from annotation.datasets.models import Sample
from annotation.graphs.triplets import MAX_LABEL_LENGTH, Triplet
from annotation.studies.forms import SuggestionForm
from annotation.studies.matching import ATTRIBUTE_RELATIONS
from annotation.studies.suggesting import OPENINGS_SECONDS, SUGGESTIONS, suggest, suggest_openings

MAX_LABELS_HERE = 60


def editor_settings(*, known: Sequence[Triplet] = (), **settings: Any) -> dict[str, Any]:
    return {"known": [each._asdict() for each in known], "attributeRelations": ATTRIBUTE_RELATIONS, **settings}


def photo_of(sample: Sample, url: str) -> dict[str, Any]:
    return {"url": url, "width": sample.image.width, "height": sample.image.height}


def refusal(error: Exception) -> JsonResponse:
    return JsonResponse({"error": str(error)}, status=400)


def suggestions(request: HttpRequest, dataset_id: int) -> JsonResponse:
    """For the query `q`, or without one for every opening."""
    form = SuggestionForm(request.GET)
    if not form.is_valid():
        return JsonResponse({"error": form.errors.as_text()}, status=400)
    if "q" not in request.GET:
        openings = suggest_openings(kind=form.cleaned_data["kind"], dataset_id=dataset_id)
        caching = {"Cache-Control": f"private, max-age={OPENINGS_SECONDS}"}
        return JsonResponse({"openings": openings, "most": SUGGESTIONS}, headers=caching)
    here = [label[:MAX_LABEL_LENGTH] for label in request.GET.getlist("here")[:MAX_LABELS_HERE]]
    labels = suggest(kind=form.cleaned_data["kind"], query=form.cleaned_data["q"], dataset_id=dataset_id, here=here)
    return JsonResponse({"labels": labels})
