"""Deciding who has arrived from Prolific: by the signed link, through the API, or on trust."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from django.conf import settings
from django.db import IntegrityError, transaction

from annotation.prolific import client
from annotation.prolific.models import Listing, Submission
from annotation.studies.enrolling import admit
from annotation.studies.models import Participant, Study, new_secret

ISSUER = "https://www.prolific.com"
KEYS_PATH = "/.well-known/study/jwks.json"
KEYS_LIFETIME_SECONDS = 3600
CLOCK_SLACK_SECONDS = 10
ID = re.compile(r"[A-Za-z0-9_-]{1,64}")
_REAL_ID = re.compile(r"[0-9a-f]{24}")
_OVER = (*Submission.GIVEN_UP, Submission.AWAITING_REVIEW, *Submission.PAID)


class Unconfirmed(Exception):
    """Prolific does not vouch for this arrival."""


class BegunElsewhere(Exception):
    """This submission has a participant already, and nothing proves that the visitor is that person."""


class Arrival(NamedTuple):
    person: str
    submission: str
    proven: bool = False


def arrive(*, study: Study, parameters: Mapping[str, Any]) -> Participant:
    """Raise Unconfirmed, BegunElsewhere, or ProlificError if a needed check could not be made."""
    arrival = _identify(study, parameters)
    if arrival is None:
        return admit(study=study, preview=True)
    known = study.submissions.filter(prolific_id=arrival.submission).select_related("participant__study")
    if not known.exists():
        try:
            with transaction.atomic():
                participant = admit(study=study, from_prolific=True, external_id=arrival.person)
                Submission.objects.create(participant=participant, study=study, prolific_id=arrival.submission)
        except IntegrityError:
            pass  # The same link, opened twice at once.
        else:
            return participant
    participant = known.get().participant
    if not arrival.proven:
        # Before consent there is no work to protect, and the first visit may have been a link scanner's.
        unused = Participant.objects.filter(pk=participant.pk, external_id=arrival.person, consented_at=None)
        participant.secret = new_secret()
        if not unused.update(secret=participant.secret):
            raise BegunElsewhere
    return participant


def claimed_arrival(parameters: Mapping[str, Any]) -> Arrival:
    """Where the link has no submission id, the person's id stands in for it."""
    person = parameters.get("PROLIFIC_PID", "")
    return Arrival(person, parameters.get("SESSION_ID") or person)


def _identify(study: Study, parameters: Mapping[str, Any]) -> Arrival | None:
    """None is a preview. Prolific invents a preview's ids, and may not sign its link."""
    listing = Listing.objects.filter(study=study).exclude(prolific_id="").first()
    claimed = claimed_arrival(parameters)
    if listing and listing.signed and parameters.get("prolific_token"):
        arrival = _signed_arrival(listing, parameters["prolific_token"])
        return arrival if _looks_real(arrival) else None
    if listing and client.has_api():
        return _fetched_arrival(listing, claimed) if ID.fullmatch(claimed.submission) else None
    return claimed if _looks_real(claimed) and not (listing and listing.signed) else None


def _looks_real(arrival: Arrival) -> bool:
    return bool(_REAL_ID.fullmatch(arrival.person) and _REAL_ID.fullmatch(arrival.submission))


def _fetched_arrival(listing: Listing, claimed: Arrival) -> Arrival | None:
    try:
        submission = client.fetch_submission(claimed.submission)
        if submission is None and _looks_real(claimed):
            # If the token cannot see the study either, this is a paid participant and no preview.
            client.fetch_study(listing.prolific_id)
    except client.ProlificError:
        if _looks_real(claimed):
            raise
        return None
    if submission is None:
        return None
    theirs = (submission["participant"], submission.get("study_id")) == (claimed.person, listing.prolific_id)
    if not theirs or submission.get("status") in _OVER:
        raise Unconfirmed
    # Where links are signed, two ids alone must not do what a signature does.
    return claimed._replace(proven=not listing.signed)


def _signed_arrival(listing: Listing, token: str) -> Arrival:
    import jwt

    try:
        key = _keys(settings.PROLIFIC_API_URL.rstrip("/") + KEYS_PATH).get_signing_key_from_jwt(token)
        claims = jwt.decode(
            token,
            key,
            algorithms=["RS256"],
            issuer=ISSUER,
            leeway=CLOCK_SLACK_SECONDS,
            # The audience carries a query string that cannot be predicted, so only its origin is compared.
            options={"require": ["exp", "aud", "sub", "prolific"], "verify_aud": False},
        )
    except jwt.PyJWKClientConnectionError:
        raise client.ProlificError("Prolific's signing keys could not be fetched.") from None
    except jwt.PyJWTError:
        raise Unconfirmed from None
    audiences = claims["aud"] if isinstance(claims["aud"], list) else [claims["aud"]]
    link = claims["prolific"]
    for_us = urlsplit(settings.PUBLIC_URL)[:2] in [urlsplit(each)[:2] for each in audiences]
    if not for_us or (link.get("STUDY_ID"), link.get("workspace_id")) != (listing.prolific_id, listing.workspace_id):
        raise Unconfirmed
    return Arrival(link.get("PROLIFIC_PID", ""), claims["sub"], proven=True)


@cache
def _keys(url: str) -> Any:
    import jwt

    return jwt.PyJWKClient(url, lifespan=KEYS_LIFETIME_SECONDS, timeout=client.ARRIVAL_TIMEOUT_SECONDS)
