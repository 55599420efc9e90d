"""Putting a study on Prolific, as a draft. A person publishes it there."""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils.html import linebreaks

from annotation.prolific import client
from annotation.prolific.models import Listing
from annotation.studies.designing import change_study
from annotation.studies.models import Study
from annotation.studies.pay import HOURLY_RATES, hourly_pay

COUNTRY_FILTER = "current-country-of-residence"
_PLACEHOLDERS = "".join(f"&{name}={{{{%{name}%}}}}" for name in ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID"))


def external_url(study: Study) -> str:
    return study.participant_url + _PLACEHOLDERS


def completion_codes(study: Study) -> list[dict[str, Any]]:
    def returning(code: str, code_type: str, reason: str) -> dict[str, Any]:
        return {
            "code": code,
            "code_type": code_type,
            "actions": [{"action": "REQUEST_RETURN", "return_reason": reason}],
        }

    return [
        # Never approved automatically: a code can be passed around.
        {"code": study.completed_code, "code_type": "COMPLETED", "actions": [{"action": "MANUALLY_REVIEW"}]},
        returning(study.declined_code, "NO_CONSENT", "Did not consent"),
        returning(study.failed_check_code, "OTHER", "Did not pass the comprehension check in two tries"),
        returning(study.full_code, "OTHER", "No tasks were left"),
    ]


def obstacles(study: Study) -> list[str]:
    """Why the study is not ready for paid participants."""
    found = []
    if urlsplit(settings.PUBLIC_URL).hostname in ("localhost", "127.0.0.1", "::1"):
        found.append("Participants cannot reach this address. Set DIAVLO_PUBLIC_URL to the server's public one.")
    if not study.contact:
        found.append("The study has no contact address. Give one in its settings.")
    minimum = HOURLY_RATES[study.currency][0]
    if (hourly_pay(study, study.estimated_minutes) or 0) < minimum:
        sign = study.get_currency_display()
        found.append(f"The reward is below Prolific's minimum of {sign}{minimum} an hour. Raise it in the settings.")
    return found


def create_draft(
    *,
    study: Study,
    title: str,
    description: str,
    places: int,
    devices: Sequence[str],
    countries: Sequence[str],
    approval_rate: int,
    project_id: str = "",
    signed: bool = False,
    workspace_id: str = "",
) -> Listing:
    """Raise ValidationError or ProlificError. `countries` are names as Prolific spells them; none means any."""
    if found := obstacles(study):
        raise ValidationError(found)
    fields = {
        "name": title,
        "internal_name": str(study),
        "description": linebreaks(description, autoescape=True),
        "external_study_url": external_url(study),
        "prolific_id_option": "url_parameters",
        "total_available_places": places,
        "estimated_completion_time": study.estimated_minutes,
        "reward": int(study.reward * 100),
        "completion_codes": completion_codes(study),
        "device_compatibility": list(devices),
        "filters": _filters(countries, approval_rate),
        "study_labels": ["annotation"],
        **({"project": project_id} if project_id else {}),
        **({"is_external_study_url_secure": True} if signed else {}),
    }
    # The row comes first, so that a double click makes one draft.
    listing, created = Listing.objects.get_or_create(study=study)
    if not created:
        raise ValidationError("This study is on Prolific already.")
    try:
        draft = client.create_study(fields)
    except client.ProlificError:
        listing.delete()
        raise
    return _store(study, draft["id"], status=draft.get("status", ""), signed=signed, workspace_id=workspace_id)


def connect(*, study: Study, prolific_id: str, signed: bool = False, workspace_id: str = "") -> Listing:
    """Name a study that was made on Prolific's own site."""
    status = client.fetch_study(prolific_id).get("status", "") if client.has_api() else ""
    return _store(study, prolific_id, status=status, signed=signed, workspace_id=workspace_id)


def _store(study: Study, prolific_id: str, **fields: Any) -> Listing:
    # Everyone on Prolific sees the link, which must not let them past the checks.
    change_study(study=study, prolific_only=True)
    return Listing.objects.update_or_create(study=study, defaults={"prolific_id": prolific_id, **fields})[0]


def _filters(countries: Sequence[str], approval_rate: int) -> list[dict[str, Any]]:
    filters: list[dict[str, Any]] = []
    if approval_rate:
        filters.append({"filter_id": "approval_rate", "selected_range": {"lower": approval_rate, "upper": 100}})
    if countries:
        choices = {name.lower(): choice for name, choice in client.filter_choices(COUNTRY_FILTER).items()}
        if unknown := [name for name in countries if name.lower() not in choices]:
            raise ValidationError({"countries": f"Prolific knows no country named {', '.join(unknown)}."})
        filters.append({"filter_id": COUNTRY_FILTER, "selected_values": [choices[name.lower()] for name in countries]})
    return filters
