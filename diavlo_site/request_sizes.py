"""Waitress stores a whole request before Django sees it, so the headers must decide how large it may be."""

from collections.abc import Mapping
from copy import copy

from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.sessions.backends.db import SessionStore
from django.db import DatabaseError, connection
from django.http import HttpRequest, parse_cookie
from waitress.adjustments import Adjustments
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser

from annotation.accounts.credentials import user_with_token

ANYONES_BYTES = 3 * 1024**2
ADMINS_BYTES = 20 * 1024**3


class _Parser(HTTPRequestParser):
    adj: Adjustments

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if (self.chunked or self.content_length >= ANYONES_BYTES) and _from_admin(self.headers):
            self.adj = copy(self.adj)
            self.adj.max_request_body_size = ADMINS_BYTES


class Channel(HTTPChannel):
    parser_class = _Parser


def _from_admin(headers: Mapping[str, str]) -> bool:
    request = HttpRequest()
    request.session = SessionStore(parse_cookie(headers.get("COOKIE", "")).get(settings.SESSION_COOKIE_NAME))
    token = headers.get("AUTHORIZATION", "").partition(" ")[2].strip()
    if not token and not request.session.session_key:
        return False
    try:
        return any(getattr(user, "is_admin", False) for user in (token and user_with_token(token), get_user(request)))
    except DatabaseError:
        return False
    finally:
        connection.close()
