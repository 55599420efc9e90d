"""The review queue, and the editor on one sample."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from annotation.accounts.access import signed_in_user
from annotation.datasets.models import Dataset, Sample
from annotation.review import deciding, mending
from annotation.review.cases import Case, load_case
from annotation.review.forms import MendingForm, QueueForm
from annotation.review.merging import Entry
from annotation.review.models import Mending, Review
from annotation.studies.changes import RefusedSave, read_save, value_of
from annotation.studies.models import Judgement
from annotation.studies.views import editor

REVIEWS_PER_PAGE = 50


def queue(request: HttpRequest) -> HttpResponse:
    filters = QueueForm(request.GET)
    reviews = deciding.reviews_of(filters.value("dataset"))
    counts = dict(reviews.order_by().values_list("status").annotate(Count("pk")))
    status = filters.value("status") or next((each for each in Review.Status.values if each in counts), "pending")
    shown = reviews.filter(status=status).select_related("sample__dataset", "approved_by")
    context = {
        "page": Paginator(shown, REVIEWS_PER_PAGE).get_page(request.GET.get("page")),
        "status": status,
        "tabs": [(value, title, counts.get(value, 0)) for value, title in Review.Status.choices],
        "pending": counts.get(Review.Status.PENDING, 0),
        "dataset_id": filters.value("dataset"),
        "datasets": Dataset.objects.filter(studies__isnull=False).distinct(),
    }
    return render(request, "review/queue.html", context)


@never_cache
def next_sample(request: HttpRequest) -> HttpResponse:
    filters = QueueForm(request.GET)
    dataset_id, after = filters.value("dataset"), Review.objects.filter(pk=filters.value("after")).first()
    scope = f"?dataset={dataset_id}" if dataset_id else ""
    if review := deciding.claim_next(reviewer=signed_in_user(request), dataset_id=dataset_id, after=after):
        return redirect(f"{review.get_absolute_url()}{scope}")
    if deciding.reviews_of(dataset_id).filter(status=Review.Status.PENDING).exists():
        messages.info(request, "The samples that are left are ones that you skipped, or that others are reviewing.")
    else:
        messages.success(request, "Nothing is left to review.")
    return redirect(f"{reverse('review:queue')}{scope}")


@never_cache
def sample_page(request: HttpRequest, sample_id: int) -> HttpResponse:
    sample, reviewer = _sample(sample_id), signed_in_user(request)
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
        "rival": review.claimed_by if review and not deciding.claim(sample=sample, reviewer=reviewer) else None,
        "left": deciding.reviews_of(dataset_id).filter(status=Review.Status.PENDING).count(),
        "skip_url": f"{next_url}&after={sample.pk}",
        "kind": "review",
        "question": sample.question,
        "choices": sample.choices,
        "answer": editor.reference_answer(sample),
        "mending_form": MendingForm(),
        "settings": settings,
    }
    return render(request, "review/sample.html", context)


@require_POST
def save(request: HttpRequest, sample_id: int) -> HttpResponse:
    sample, reviewer = _sample(sample_id), signed_in_user(request)
    try:
        work = read_save(request.body, image=sample.image, verdicts=deciding.VERDICTS)
        if not work.changes and not work.submit:
            return JsonResponse(_state(load_case(sample.dataset_id, sample.pk), done=False))
        case, approved = deciding.decide(sample=sample, reviewer=reviewer, save=work)
    except RefusedSave as error:
        return editor.refusal(error)
    deciding.claim(sample=sample, reviewer=reviewer)
    return JsonResponse(_state(case, done=approved))


@require_GET
def suggest(request: HttpRequest, dataset_id: int) -> HttpResponse:
    return editor.suggestions(request, get_object_or_404(Dataset, pk=dataset_id).pk)


def history(request: HttpRequest, sample_id: int) -> HttpResponse:
    sample = _sample(sample_id)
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


def mendings(request: HttpRequest, dataset_id: int) -> HttpResponse:
    dataset = get_object_or_404(Dataset, pk=dataset_id)
    form = MendingForm(request.POST or None)
    if form.is_valid():
        try:
            count = mending.mend_label(dataset=dataset, reviewer=signed_in_user(request), **form.cleaned_data)
        except ValidationError as error:
            form.add_error(None, error)
        else:
            messages.success(request, f"Mended the label in {count:,} sample{'s' * (count != 1)}.")
            back = request.POST.get("next", "")
            return redirect(back if back[:1] == "/" and url_has_allowed_host_and_scheme(back, None) else request.path)
    page = Paginator(dataset.mendings.select_related("reviewer").reverse(), REVIEWS_PER_PAGE)
    context = {"dataset": dataset, "form": form, "page": page.get_page(request.GET.get("page"))}
    return render(request, "review/mendings.html", context)


@require_POST
def undo_mending(request: HttpRequest, mending_id: int) -> HttpResponse:
    undone = get_object_or_404(Mending, pk=mending_id)
    mending.undo_mending(mending=undone, reviewer=signed_in_user(request))
    return redirect("review:mendings", undone.dataset_id)


def _sample(sample_id: int) -> Sample:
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
