"""The production web server."""

import gc
import multiprocessing
import os
import signal
import socket
import time
from threading import Thread
from typing import Any

import waitress
from django.conf import settings
from django.core.management import CommandError
from django.core.wsgi import get_wsgi_application
from django.urls import reverse

THREADS = 8
PROCESSES = 4
MAX_CONNECTIONS = 900
IDLE_SECONDS = 30
"""Then a connection is closed, to leave room for others."""


class Server:
    """Python runs one thread at a time, so a crowd needs several processes. They share one socket."""

    def __init__(self, listener: socket.socket) -> None:
        self._listener, self._server = listener, _waitress_on(listener)
        self.effective_port: int = listener.getsockname()[1]

    def run(self) -> None:
        """Serve until Ctrl-C or SIGTERM."""
        # SQLite has one writer, and more processes would only queue for it.
        for _ in range(0 if settings.EMBEDDED else PROCESSES - 1):
            Thread(target=self._keep_another_process, daemon=True).start()
        self._server.run()

    def _keep_another_process(self) -> None:
        while True:
            process = multiprocessing.get_context("spawn").Process(target=_join_in, args=[self._listener], daemon=True)
            process.start()
            process.join()
            time.sleep(1)


def open_server(*, host: str, port: int) -> Server:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    host = host.strip("[]")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError, TypeError) as error:
        raise CommandError(f"Cannot listen on {host}:{port} ({error}). Choose another --port.") from error
    return Server(listener)


def _join_in(listener: socket.socket) -> None:
    Thread(target=_end_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The first process passes Ctrl-C on, as SIGTERM.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _waitress_on(listener).run()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def _waitress_on(listener: socket.socket) -> Any:
    application = get_wsgi_application()
    from diavlo_site.request_sizes import ANYONES_BYTES, Channel

    proxy: dict[str, Any] = {}
    if settings.BEHIND_HTTPS_PROXY:
        proxy = {"trusted_proxy": "*", "trusted_proxy_headers": {"x-forwarded-proto", "x-forwarded-for"}}
    server: Any = waitress.create_server(
        application,
        sockets=[listener],
        threads=THREADS,
        connection_limit=MAX_CONNECTIONS,
        channel_timeout=IDLE_SECONDS,
        cleanup_interval=5,
        max_request_body_size=ANYONES_BYTES,
        asyncore_use_poll=True,
        **proxy,
    )
    server.channel_class = Channel
    # Load every view before the first visitor, and spare the garbage collector all that has been loaded.
    reverse("home")
    gc.freeze()
    return server
