"""The real server, behind a proxy."""

import re
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import psutil
import pytest

from annotation.accounts.views import SIGN_INS_PER_WINDOW
from diavlo_site.request_sizes import ANYONES_BYTES
from diavlo_site.serving import PROCESSES
from tests.processes import ON_SERVERS, installed, wait_until

PROXY = {"X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.1"}
MAKE_CREDENTIALS = """
from django.test import Client
from annotation.accounts import credentials
for name in ("admin", "researcher"):
    user, browser = credentials.create_user(name=name, admin=name == "admin")[0], Client()
    browser.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    print(credentials.issue_token(user), browser.cookies["sessionid"].value)
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with installed(tmp_path_factory.mktemp("site"), DIAVLO_PUBLIC_URL="https://diavlo.example.org") as installation:
        del installation.environment["DJANGO_ALLOW_ASYNC_UNSAFE"]
        yield installation


@contextmanager
def serving(site):
    with site.start("serve", "--port", "0") as process:
        try:
            yield process, int(re.search(r":(\d+)/", process.stdout.readline())[1])
        finally:
            process.terminate()


def status(port, method, path, headers, body=None):
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(method, path, body, headers)
        return connection.getresponse().status


def test_the_deployment_check_is_clean(site):
    assert "no issues" in site.run("check", "--deploy", "--fail-level", "WARNING")[0]


def test_https_is_enforced_and_only_admins_may_send_large_requests(site):
    admin, researcher = (line.split() for line in site.run("shell", "-v0", "-c", MAKE_CREDENTIALS)[0].splitlines())
    announced, body = {**PROXY, "Content-Length": ANYONES_BYTES}, b" " * ANYONES_BYTES

    with serving(site) as (_, port):
        assert [status(port, "GET", "/sign-in/", headers) for headers in ({}, PROXY)] == [301, 200]
        for headers in ({}, {"Authorization": f"Token {researcher[0]}"}, {"Cookie": f"sessionid={researcher[1]}"}):
            assert status(port, "POST", "/api/imports/", announced | headers) == 413
        for headers, expected in (
            ({"Authorization": f"Token {admin[0]}"}, 415),
            ({"Cookie": f"sessionid={admin[1]}"}, 403),
        ):
            assert status(port, "POST", "/api/imports/", PROXY | headers, body) == expected


@pytest.mark.skipif(ON_SERVERS, reason="Each process counts for itself.")
def test_throttles_go_by_the_address_that_the_proxy_saw(site):
    form = {"Cookie": f"csrftoken={'a' * 32}", "X-CSRFToken": "a" * 32, "Origin": "https://diavlo.example.org"}

    with serving(site) as (_, port):

        def sign_in(addresses):
            return status(port, "POST", "/sign-in/", {**PROXY, **form, "X-Forwarded-For": addresses})

        # What comes before the last address is the visitor's own claim.
        assert {sign_in(f"198.51.100.{n}, 192.0.2.1") for n in range(SIGN_INS_PER_WINDOW)} == {200}
        assert (sign_in("192.0.2.1"), sign_in("192.0.2.2")) == (429, 200)


@pytest.mark.skipif(not ON_SERVERS, reason="SQLite is served by one process.")
def test_another_process_serves_is_replaced_and_ends_with_the_first(site):
    with serving(site) as (process, port):
        first = psutil.Process(process.pid)

        def others():
            return [
                each for each in first.children() if each.status() != "zombie" and "spawn_main" in str(each.cmdline())
            ]

        wait_until(lambda: len(others()) == PROCESSES - 1)
        (killed := others()[0]).kill()
        wait_until(lambda: len(others()) == PROCESSES - 1 and killed not in others())
        left = others()
        first.suspend()
        try:
            assert status(port, "GET", "/health/", {}) == 200
        finally:
            first.kill()
        wait_until(lambda: all(not each.is_running() or each.status() == "zombie" for each in left))
