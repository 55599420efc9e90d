"""Knowing a participant's browser. They have no account, only a cookie for each study."""

from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from hashlib import sha256
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.cache import cache
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.cache import add_never_cache_headers
from django.utils.crypto import constant_time_compare

from annotation.accounts.throttling import WINDOW_SECONDS, too_many
from annotation.studies.models import Participant, Study
from annotation.studies.prepared import prepared

COOKIE = "participant"
COOKIE_LIFETIME = timedelta(days=90)
ARRIVALS_PER_WINDOW = 1500
"""For one address and study. A whole study's participants may share the address of one proxy."""
REMEMBERED_SECONDS = 60


def study_with_key(request: HttpRequest, study_id: int) -> Study:
    study = get_object_or_404(Study, pk=study_id)
    if not constant_time_compare(request.GET.get("key", ""), study.key):
        raise Http404
    return study


def participant_with(secret: str, study_id: int) -> Participant | None:
    return next(iter(_participants_with(secret, study_id)), None) if secret.isalnum() else None


@prepared
def _participants_with(secret: str, study_id: int) -> QuerySet[Participant]:
    return Participant.objects.select_related("study").filter(secret=secret, study=study_id)


def secret_of(request: HttpRequest) -> str:
    secret = request.COOKIES.get(COOKIE, "")
    return secret if secret.isalnum() else ""


def visiting_participant(request: HttpRequest, study_id: int) -> Participant | None:
    return participant_with(secret_of(request), study_id)


def visitors_dataset_id(request: HttpRequest, study_id: int) -> int | None:
    """For requests that come with each keystroke and show nothing personal. It may outlast a withdrawal briefly."""
    key = f"visitor:{study_id}:{sha256(secret_of(request).encode()).hexdigest()}"
    if (dataset_id := cache.get(key)) is None and (participant := visiting_participant(request, study_id)):
        cache.set(key, dataset_id := participant.study.dataset_id, REMEMBERED_SECONDS)
    return dataset_id


def welcome(participant: Participant, *, to: str = "") -> HttpResponse:
    """Give the browser the participant's cookie, and take it to an address that holds no secret."""
    response = redirect(to or participant.study.home_path)
    response.set_cookie(
        COOKIE,
        participant.secret,
        max_age=COOKIE_LIFETIME,
        path=participant.study.home_path,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


def throttled(request: HttpRequest, study: Study) -> HttpResponse | None:
    """Count a new arrival. Return the refusal, if its address has sent too many."""
    if not too_many(request, f"arrivals:{study.pk}", ARRIVALS_PER_WINDOW):
        return None
    response = turn_away(request, "throttled", study=study, status=429)
    response["Retry-After"] = WINDOW_SECONDS
    return response


def turn_away(request: HttpRequest, why: str, *, study: Study | None = None, status: int = 403) -> HttpResponse:
    return render(request, "studies/turned_away.html", {"why": why, "study": study}, status=status)


def participant_view(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """Replace the `study_id` in a view's address by the participant whose cookie came with it."""

    @login_not_required
    @wraps(view)
    def guarded(request: HttpRequest, study_id: int, **arguments: Any) -> HttpResponseBase:
        participant = visiting_participant(request, study_id)
        response = view(request, participant, **arguments) if participant else turn_away(request, "unknown")
        if not response.has_header("Cache-Control"):
            add_never_cache_headers(response)
        return response

    return guarded
