"""Keeping secrets and participants' ids out of the log, even where a library puts one in an error's text."""

import logging
import re
from collections.abc import Sequence

_PATTERNS = (
    r"\b(?:[0-9a-f]{24}|[0-9a-f]{32})\b",  # Prolific's ids; studies' keys and participants' secrets
    r"(?<![\w-])eyJ[\w-]+\.[\w-]+\.[\w-]*",  # Prolific's signed links. With \b, "eyJ-eyJ-…" takes quadratic time.
    r"(?<=DETAIL:  ).*",  # PostgreSQL quotes the row that it refused.
    r"(?:(?<=secret=)|(?<=token=)|(?<=PROLIFIC_PID=)|(?<=SESSION_ID=))[^&\s'\"]+",
    r"(?<=://)[^/\s@]+(?=@)",  # a URL's user and password
)
SHORTEST_SECRET = 8
"""A shorter one, such as "EMPTY" for an endpoint that needs none, would blank out ordinary words."""


class RedactingFormatter(logging.Formatter):
    def __init__(self, format: str, secrets: Sequence[str]) -> None:
        super().__init__(format)
        known = (re.escape(each) for each in secrets if len(each) >= SHORTEST_SECRET)
        self._private = re.compile("|".join([*known, *_PATTERNS]))

    def format(self, record: logging.LogRecord) -> str:
        return self._private.sub("[hidden]", super().format(record))
