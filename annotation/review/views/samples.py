"""One sample in the editor, and its history."""

from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from annotation.accounts.access import signed_in_user
from annotation.accounts.models import User
from annotation.datasets.models import Dataset, Sample
from annotation.review import deciding
from annotation.review.cases import Case, load_case
from annotation.review.forms import MendingForm, QueueForm
from annotation.review.merging import Entry
from annotation.review.models import Review
from annotation.studies.changes import RefusedSave, TripletValue, read_save, value_of
from annotation.studies.models import Judgement
from annotation.studies.views import editor


@never_cache
def sample_page(request: HttpRequest, sample_id: int) -> HttpResponse:
    sample, reviewer = sample_or_404(sample_id), signed_in_user(request)
    case, review = load_case(sample.dataset_id, sample.pk), Review.objects.filter(sample=sample).first()
    dataset_id = QueueForm(request.GET).value("dataset")
    next_url = f"{reverse('review:next')}?dataset={dataset_id or ''}"
    settings = editor.editor_settings(
        photo=editor.photo_of(sample, sample.image.get_absolute_url()),
        known=[row.triplet for row in case.fixed],
        state=_state(case, done=False),
        storageKey=f"review:{reviewer.pk}:{sample.pk}:{sample.image_id[:8]}",
        saveUrl=reverse("review:save", args=[sample.pk]),
        suggestUrl=reverse("review:suggest", args=[sample.dataset_id]),
        nextUrl=next_url,
    )
    context = {
        "sample": sample,
        "review": review,
        "rival": review.claimed_by if review and not _claim(sample, reviewer) else None,
        "left": deciding.reviews_of(dataset_id).filter(status=Review.Status.PENDING).count(),
        "skip_url": f"{next_url}&after={sample.pk}",
        "kind": "review",
        "question": sample.question,
        "choices": sample.choices,
        "answer": sample.reference_answer,
        "mending_form": MendingForm(),
        "settings": settings,
    }
    return render(request, "review/sample.html", context)


@require_POST
def save(request: HttpRequest, sample_id: int) -> HttpResponse:
    sample, reviewer = sample_or_404(sample_id), signed_in_user(request)
    try:
        work = read_save(request.body, TripletValue(context={"image": sample.image, "verdicts": deciding.VERDICTS}))
        if not work.changes and not work.submit:
            return JsonResponse(_state(load_case(sample.dataset_id, sample.pk), done=False))
        case, approved = deciding.decide(sample=sample, reviewer=reviewer, save=work)
    except RefusedSave as error:
        return editor.refusal(error)
    _claim(sample, reviewer)
    return JsonResponse(_state(case, done=approved))


@require_GET
def suggest(request: HttpRequest, dataset_id: int) -> HttpResponse:
    return editor.suggestions(request, get_object_or_404(Dataset, pk=dataset_id).pk)


def history(request: HttpRequest, sample_id: int) -> HttpResponse:
    sample = sample_or_404(sample_id)
    case = load_case(sample.dataset_id, sample.pk)
    published = {row.triplet: row for row in case.published}
    context = {
        "sample": sample,
        "review": Review.objects.filter(sample=sample).first(),
        "fixed": case.fixed,
        "entries": [(entry, _notes(entry), entry.keep and published.get(entry.triplet)) for entry in case.entries],
        "decisions": sample.decisions.select_related("reviewer").reverse(),
    }
    return render(request, "review/history.html", context)


def _claim(sample: Sample, reviewer: User) -> bool:
    return deciding.claim(Review.objects.filter(sample=sample), reviewer=reviewer)


def sample_or_404(sample_id: int) -> Sample:
    return get_object_or_404(Sample.objects.select_related("image", "dataset"), pk=sample_id)


def _state(case: Case, *, done: bool) -> dict[str, Any]:
    return {"done": done, "items": [_item(entry) for entry in case.entries]}


def _item(entry: Entry) -> dict[str, Any]:
    verdict = deciding.KEEP if entry.keep else deciding.REJECT
    return {
        "id": entry.key,
        "version": entry.version,
        "value": value_of(entry.triplet, verdict if entry.decision else None),
        "proposal": verdict,
        "settled": entry.settled,
        "doubtful": not entry.settled and (entry.disputed or bool(entry.flags)),
        "notes": _notes(entry),
        "flags": [flag._asdict() for flag in entry.flags],
    }


def _notes(entry: Entry) -> list[str]:
    """Where the entry came from, a line for each thing that people did."""
    if not entry.votes and not entry.candidate:
        return ["Added by a reviewer."]
    if not entry.candidate:
        among = f" ({len(entry.votes)} of {entry.voters})" if entry.voters > 1 else ""
        return [f"Added by {', '.join(vote.pseudonym for vote in entry.votes)}{among}."]
    notes = [f"Candidate: {entry.candidate}."] if str(entry.candidate) != str(entry.triplet) else []
    for vote in entry.votes:
        change = ""
        if str(vote.triplet) != str(entry.candidate):
            change = f", as “{vote.triplet}”"
        elif vote.triplet != entry.candidate:
            change = ", with a changed box"
        notes.append(f"{vote.pseudonym}: {Judgement.Verdict(vote.verdict).label}{change}.")
    return notes
