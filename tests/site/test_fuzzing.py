"""No request gets a 500. The server runs in this process, no worker runs, and nothing may open a connection."""

import html
import re
import socket
from urllib.parse import urlencode

import pytest
import schemathesis
from django.core import signals
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from django.urls import reverse
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from annotation.accounts.credentials import issue_token
from benchmarks.scale.actions import Action
from benchmarks.scale.addresses import Site, every_url
from benchmarks.scale.datasets import admin, synthetic_dataset
from benchmarks.scale.pages import fetch

ODD_VALUES = ("9" * 30, "a\0b", "²")
COMMON_PARAMETERS = "page page_size dataset version after run a b sample q search download here secret next"


@pytest.fixture
def site(db, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *arguments: pytest.fail("The site opened a connection."))
    site = Site(synthetic_dataset(4, triplets=2))
    site.client.raise_request_exception = False
    return site


@pytest.fixture
def application():
    """As under Django's test client, a request leaves the test's connection open."""
    for signal in (signals.request_started, signals.request_finished):
        signal.disconnect(close_old_connections)
    yield get_wsgi_application()
    for signal in (signals.request_started, signals.request_finished):
        signal.connect(close_old_connections)


def test_what_schemathesis_makes_of_the_schema_gets_no_500(site, application):
    headers, paths = {"Authorization": f"Token {issue_token(admin())}"}, [each.path for each in site.addresses()]
    schema = schemathesis.openapi.from_wsgi("/api/schema/", application, headers=headers)
    faults, statuses = {}, set()

    def try_out(operation, mode):
        # Random ids would nearly always end at a 404.
        real = re.sub(r"\\{(\w+)\\}", r"(?P<\1>[^/?]+)", re.escape(operation.path))
        known = next((found.groupdict() for path in paths if (found := re.fullmatch(real, path))), {})

        @settings(max_examples=settings().max_examples // 6, phases=[Phase.generate], suppress_health_check=HealthCheck)
        @given(operation.as_strategy(generation_mode=mode), st.integers(0, 3))
        def send(case, keep_ids):
            if keep_ids != 3:
                case.path_parameters = {**(case.path_parameters or {}), **known}
                if isinstance(case.body, dict) and isinstance(case.body.get("dataset"), int):
                    case.body["dataset"] = site.dataset.pk
            with transaction.atomic():
                status = case.call(headers=headers).status_code
                transaction.set_rollback(True)
            statuses.add(status)
            if status >= 500:
                faults[operation.label] = (case.path_parameters, case.query, case.body)

        send()

    for result in schema.get_all_operations():
        operation = result.ok()
        try_out(operation, schemathesis.GenerationMode.POSITIVE)
        if operation.query or operation.body:
            try_out(operation, schemathesis.GenerationMode.NEGATIVE)

    assert faults == {}
    assert statuses >= {200, 201, 400, 404}


def test_odd_values_in_any_address_or_form_get_no_500(site):
    faults = []

    def send(path, action):
        answer = fetch(site, path, action)
        faults.extend([(action.method, path, action.data)] * (answer.response.status_code >= 500))
        return answer

    for name, path in {each.name: each.path for each in reversed(list(site.addresses()))}.items():
        page = send(path, Action("", {}, "get")).content.decode(errors="replace")
        fields = {*re.findall(r'<(?:input|select|textarea|button)[^>]* name="([^"]+)"', page)}
        for value in ODD_VALUES:
            query = urlencode(dict.fromkeys([*COMMON_PARAMETERS.replace("download", "").split(), *fields], value))
            send(f"{path}?{query}", Action("", {}, "get"))
            if name != "accounts:sign_out":
                send(path, Action("", dict.fromkeys([*map(html.unescape, fields), *COMMON_PARAMETERS.split()], value)))
    for name, arguments in every_url():
        if numbers := [each for each in arguments if each.endswith("id") or each in ("pk", "first", "second")]:
            values = dict.fromkeys(arguments, "csv") | dict.fromkeys(numbers, 10**17 if "judge" in name else 10**30)
            for method in ("get", "post"):
                send(reverse(name, kwargs=values), Action("", {}, method))

    assert faults == []
