"""Reading environment variables strictly: a value is taken as it was meant, or it stops the start."""

import math
import os
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured
from environ import Env

Value = TypeVar("Value")
_SWITCHES = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(("", "0", "false", "no", "off"), False)


def text(name: str, default: str = "") -> str:
    """An empty variable counts as unset. Not django-environ's readers, which take "2m" for 2 and "$x" for a name."""
    return os.environ.get(name, "").strip() or default


def parsed(name: str, parse: Callable[[str], Value], must: str, default: str = "") -> Value:
    try:
        return parse(text(name, default))
    except (ValueError, KeyError):
        # Neither the value nor the parser's error is shown, since either may hold a password.
        raise ImproperlyConfigured(f"{name} must {must}.") from None


def switch(value: str) -> bool:
    return _SWITCHES[value.lower()]


def count(value: str) -> int:
    _require(int(value) > 0)
    return int(value)


def seconds(value: str) -> float:
    _require(0 < float(value) < math.inf)
    return float(value)


def site_address(value: str) -> str:
    parts = urlsplit(value)
    address = f"{parts.scheme}://{parts.netloc.lower()}"
    _require(parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and "@" not in address)
    _require(address == value.lower().rstrip("/"))
    return address


def postgresql(value: str) -> dict[str, Any]:
    _require(value.partition("://")[0] in ("postgres", "postgresql"))
    return dict(Env.db_url_config(value))


def redis_address(value: str) -> str:
    parts = urlsplit(value)
    _require(not value or (parts.scheme in ("redis", "rediss", "redis+socket") and parts.port != 0))
    return value


def _require(condition: object) -> None:
    if not condition:
        raise ValueError
