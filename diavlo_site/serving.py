"""The production web server."""

import signal
from typing import Any

import waitress
from django.conf import settings
from django.core.management import CommandError
from django.core.wsgi import get_wsgi_application

THREADS = 8
MAX_CONNECTIONS = 900
MAX_REQUEST_BYTES = 20 * 1024**3


def open_server(*, host: str, port: int) -> Any:
    """Bind the address. `.run()` then serves until Ctrl-C or SIGTERM."""
    proxy: dict[str, Any] = {}
    if settings.BEHIND_HTTPS_PROXY:
        proxy = {"trusted_proxy": "*", "trusted_proxy_headers": {"x-forwarded-proto", "x-forwarded-for"}}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return waitress.create_server(
            get_wsgi_application(),
            host=host,
            port=port,
            threads=THREADS,
            connection_limit=MAX_CONNECTIONS,
            max_request_body_size=MAX_REQUEST_BYTES,
            asyncore_use_poll=True,
            **proxy,
        )
    except (OSError, OverflowError, ValueError) as error:
        raise CommandError(f"Cannot listen on {host}:{port} ({error}). Choose another --port.") from error
