"""Prolific's REST API. Nothing here publishes a study or pays a bonus."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count
from typing import Any

from django.conf import settings

from annotation.jobs.batching import batched

PAGE_SIZE = 100
APPROVALS_PER_CALL = 1000
TIMEOUT_SECONDS = 30
ARRIVAL_TIMEOUT_SECONDS = 5


class ProlificError(Exception):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def has_api() -> bool:
    return bool(settings.PROLIFIC_API_TOKEN)


def create_study(fields: dict[str, Any]) -> dict[str, Any]:
    return _call("POST", "studies/", needs="id", json=fields)


def fetch_study(study_id: str) -> dict[str, Any]:
    return _call("GET", f"studies/{study_id}/", needs="id")


def filter_choices(filter_id: str) -> dict[str, str]:
    """Each choice's id, by its name."""
    for each in _call("GET", "filters/", needs="results")["results"]:
        if each.get("filter_id") == filter_id:
            return {name: choice for choice, name in each.get("choices", {}).items()}
    raise ProlificError(f"Prolific has no filter named {filter_id}.")


def fetch_submission(submission_id: str) -> dict[str, Any] | None:
    try:
        return _call("GET", f"submissions/{submission_id}/", needs="participant", timeout=ARRIVAL_TIMEOUT_SECONDS)
    except ProlificError as error:
        if error.status in (400, 404):
            return None
        raise


def list_submissions(study_id: str) -> Iterator[dict[str, Any]]:
    for page in count(1):
        query = {"study": study_id, "page": page, "page_size": PAGE_SIZE, "ordering": "started_at"}
        reply = _call("GET", "submissions/", needs="results", params=query)
        yield from reply["results"]
        # The link only says that there is more. Following it would send the token wherever it points.
        if not reply["results"] or not ((reply.get("_links") or {}).get("next") or {}).get("href"):
            return


def approve(submission_ids: Sequence[str]) -> None:
    for batch in batched(submission_ids, APPROVALS_PER_CALL):
        _call("POST", "submissions/bulk-approve/", needs=None, json={"submission_ids": batch})


def _call(method: str, path: str, *, needs: str | None, timeout: int = TIMEOUT_SECONDS, **request: Any) -> Any:
    """`needs` is a field without which the reply makes no sense."""
    import httpx

    if not has_api():
        raise ProlificError("Set PROLIFIC_API_TOKEN to use Prolific's API.")
    url = f"{settings.PROLIFIC_API_URL.rstrip('/')}/api/v1/{path}"
    try:
        response = _session().request(
            method, url, headers={"Authorization": f"Token {settings.PROLIFIC_API_TOKEN}"}, timeout=timeout, **request
        )
    except httpx.HTTPError as error:
        # The error's own text may hold an address with someone's id, or the token.
        raise ProlificError(f"Prolific could not be reached ({type(error).__name__}).") from None
    try:
        reply = response.json()
    except ValueError:
        reply = None
    if not response.is_success:
        raise ProlificError(f"Prolific answered {response.status_code}{_explanation(reply)}", response.status_code)
    if needs and not (isinstance(reply, dict) and needs in reply):
        raise ProlificError(f"Prolific's reply has no `{needs}`.")
    return reply


@cache
def _session() -> Any:
    """One for all threads, so that arrivals share connections."""
    import httpx

    return httpx.Client()


def _explanation(reply: Any) -> str:
    fault = reply.get("error", reply) if isinstance(reply, dict) else None
    if isinstance(fault, dict):
        fault = fault.get("detail") or fault.get("title") or fault.get("message")
    return f": {str(fault)[:500]}" if fault else "."
