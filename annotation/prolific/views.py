import logging
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import ValidationError
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header, urlencode
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from annotation.accounts.access import admin_required
from annotation.formats.faults import BadInput
from annotation.formats.spreadsheets import NoHeader
from annotation.prolific import arriving, client, listing, paying, syncing
from annotation.prolific.forms import (
    DEFAULT_DESCRIPTION,
    RATING_DESCRIPTION,
    BonusForm,
    ConnectForm,
    DraftForm,
    ExportForm,
)
from annotation.prolific.models import Listing
from annotation.studies import visitors
from annotation.studies.designing import people_needed
from annotation.studies.enrolling import admit
from annotation.studies.models import Participant, Study
from annotation.studies.views.participants import completion_code

COMPLETION_URL = "https://app.prolific.com/submissions/complete"

logger = logging.getLogger(__name__)


@login_not_required
@never_cache
@require_GET
def arrive(request: HttpRequest, study_id: int) -> HttpResponse:
    study = visitors.study_with_key(request, study_id)
    known, claimed = visitors.visiting_participant(request, study_id), arriving.claimed_arrival(request.GET)
    # A reload carries an expired token, so the cookie speaks for whoever was checked once.
    if (
        known
        and hasattr(known, "submission")
        and claimed.submission in (known.submission.prolific_id, known.external_id)
    ):
        return redirect(study.home_path)
    if request.user.is_authenticated:
        return visitors.welcome(admit(study=study, preview=True))
    try:
        return visitors.throttled(request, study) or visitors.welcome(
            arriving.arrive(study=study, parameters=request.GET)
        )
    except arriving.Unconfirmed:
        return visitors.turn_away(request, "unconfirmed", study=study)
    except arriving.BegunElsewhere:
        return visitors.turn_away(request, "elsewhere", study=study)
    except client.ProlificError as error:
        logger.warning("An arrival at study %s could not be checked (status %s).", study.pk, error.status)
        return visitors.turn_away(request, "unreachable", study=study, status=503)


@visitors.participant_view
@require_GET
def complete(request: HttpRequest, participant: Participant) -> HttpResponse:
    code = completion_code(request, participant)
    return redirect(f"{COMPLETION_URL}?{urlencode({'cc': code})}" if code else participant.study.home_path)


@never_cache
@admin_required
def overview(request: HttpRequest, study_id: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=study_id)
    listed = Listing.objects.filter(study=study).first()
    action = request.POST.get("action")
    posted = {name: request.POST if action == name else None for name in ("draft", "connect", "export", "bonus")}
    page_forms: dict[str, forms.Form] = {
        "draft": DraftForm(
            posted["draft"],
            prefix="draft",
            initial={
                "places": people_needed(study),
                "description": RATING_DESCRIPTION if study.is_rating else DEFAULT_DESCRIPTION,
            },
        ),
        "connect": ConnectForm(posted["connect"], initial=vars(listed) if listed else None),
        "export": ExportForm(posted["export"], request.FILES if posted["export"] else None),
        "bonus": BonusForm(posted["bonus"], initial={"each": paying.top_up(study)}),
    }
    if action in page_forms and (form := page_forms[action]).is_valid():
        try:
            return _FORM_ACTIONS[action](request, study, form)
        except ValidationError as error:
            form.add_error(None, error)
        except (client.ProlificError, BadInput) as error:
            form.add_error(None, str(error))
    context = {
        "study": study,
        "listing": listed,
        "has_api": client.has_api(),
        "forms": page_forms,
        "obstacles": listing.obstacles(study),
        "external_url": listing.external_url(study),
        "people_needed": people_needed(study),
        "statuses": study.submissions.order_by("status").values_list("status").annotate(Count("pk")),
        "payroll": paying.payroll(study),
    }
    return render(request, "prolific/overview.html", context)


def _create_draft(request: HttpRequest, study: Study, form: forms.Form) -> HttpResponse:
    listing.create_draft(study=study, **form.cleaned_data)
    return _done(request, study, "The draft is on Prolific. Check it and publish it there.")


def _connect(request: HttpRequest, study: Study, form: forms.Form) -> HttpResponse:
    listing.connect(study=study, **form.cleaned_data)
    return _done(request, study, "The study is connected.")


def _read_export(request: HttpRequest, study: Study, form: forms.Form) -> HttpResponse:
    with TemporaryDirectory() as folder:
        path = Path(folder, "export.csv")
        path.write_bytes(form.cleaned_data["file"].read())
        try:
            statuses = syncing.read_export(path)
        except NoHeader as error:
            raise ValidationError("The file has no columns named “Submission id” and “Status”.") from error
    return _done(request, study, str(syncing.apply_statuses(study, statuses)))


def _bonuses(request: HttpRequest, study: Study, form: forms.Form) -> HttpResponse:
    return _download(paying.bonus_lines(study, **form.cleaned_data), f"study-{study.pk}-bonuses.csv", "text/csv")


_FORM_ACTIONS = {"draft": _create_draft, "connect": _connect, "export": _read_export, "bonus": _bonuses}


@require_POST
@admin_required
def act(request: HttpRequest, study_id: int) -> HttpResponse:
    study, action = get_object_or_404(Study, pk=study_id), request.POST.get("action")
    listings = Listing.objects.exclude(prolific_id="")
    try:
        if action == "sync":
            return _done(request, study, str(syncing.sync(get_object_or_404(listings, study=study))))
        if action == "approve" and "sure" in request.POST:
            count = paying.approve_ready(get_object_or_404(listings, study=study))
            return _done(request, study, f"Submissions sent for approval: {count:,}. Sync again to see them approved.")
        if action == "erase" and "sure" in request.POST:
            return _done(request, study, f"Prolific ids erased: {paying.erase_ids(study):,}. The work is kept.")
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
    except client.ProlificError as error:
        messages.error(request, str(error))
    return redirect("prolific:overview", study.pk)


@never_cache
@admin_required
def ids_to_approve(request: HttpRequest, study_id: int) -> HttpResponse:
    ready = paying.payroll(get_object_or_404(Study, pk=study_id)).ready
    lines = dict.fromkeys(f"{each.participant.external_id}\n" for each in ready)
    return _download(lines, f"study-{study_id}-approve.txt", "text/plain")


def _done(request: HttpRequest, study: Study, message: str) -> HttpResponse:
    messages.success(request, message)
    return redirect("prolific:overview", study.pk)


def _download(lines: Iterable[str], name: str, content_type: str) -> HttpResponse:
    disposition = content_disposition_header(True, name)
    return HttpResponse("".join(lines), content_type=content_type, headers={"Content-Disposition": disposition})
