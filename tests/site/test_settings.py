import os
import re
import runpy
import ssl

import pytest
import yaml
from celery import Celery
from django.core.exceptions import ImproperlyConfigured

from tests.processes import ROOT

pytestmark = pytest.mark.filterwarnings("ignore:.*found in sys.modules")


@pytest.fixture
def settings_with(monkeypatch, tmp_path):
    def read(**variables):
        monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path), **variables})
        return runpy.run_module("diavlo_site.settings")

    monkeypatch.chdir(tmp_path)
    return read


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("DIAVLO_DEBUG", "maybe"),
        ("DIAVLO_PROFILE", "large"),
        ("DIAVLO_ENDPOINT_CONCURRENCY", "many"),
        ("DIAVLO_ENDPOINT_CONCURRENCY", "0"),
        ("DIAVLO_ENDPOINT_TIMEOUT", "2m"),
        ("DIAVLO_ENDPOINT_TIMEOUT", "nan"),
        ("DIAVLO_PUBLIC_URL", "diavlo.example.org"),
        ("DIAVLO_PUBLIC_URL", "https://diavlo.example.org/lab"),
        ("DIAVLO_PUBLIC_URL", "https://diavlo.example.org?lab"),
        ("DIAVLO_PUBLIC_URL", "https://diavlo.example.org:port"),
        ("DIAVLO_PUBLIC_URL", "https://lab:hunter@diavlo.example.org"),
        ("DATABASE_URL", "localhost"),
        ("DATABASE_URL", "mysql://localhost/diavlo"),
        ("DATABASE_URL", "postgres://diavlo:hunter/2@localhost/diavlo"),
        ("REDIS_URL", "localhost:6379"),
        ("REDIS_URL", "redis://:hunter/2@localhost:6379/0"),
    ],
)
def test_a_bad_value_stops_the_start_with_its_name_and_no_password(settings_with, name, value):
    with pytest.raises(ImproperlyConfigured, match=f"^{name} must") as refusal:
        settings_with(**{name: value})

    assert "hunter" not in str(refusal.value)


def test_values_are_taken_as_they_were_meant(settings_with, tmp_path):
    found = settings_with(
        DIAVLO_HOME="",
        DIAVLO_ENDPOINT_CONCURRENCY="",
        DIAVLO_ENDPOINT_TIMEOUT="1e3",
        DIAVLO_ENDPOINT_API_KEY="$2a-key\r",
        DIAVLO_PUBLIC_URL="https://DiaVLo.example.org/",
    )

    names = ("HOME", "ENDPOINT_CONCURRENCY", "ENDPOINT_TIMEOUT", "ENDPOINT_API_KEY", "PUBLIC_URL")
    assert [found[name] for name in names] == [tmp_path / ".diavlo", 8, 1000, "$2a-key", "https://diavlo.example.org"]


@pytest.mark.parametrize(("query", "check"), [("", ssl.CERT_REQUIRED), ("?ssl_cert_reqs=none", ssl.CERT_NONE)])
def test_redis_over_tls_must_show_a_good_certificate_unless_the_address_says_otherwise(settings_with, query, check):
    app = Celery(set_as_current=False, fixups=[])
    app.config_from_object(settings_with(REDIS_URL=f"rediss://127.0.0.1:6379/0{query}"), namespace="CELERY")

    assert app.connection_for_write().ssl["ssl_cert_reqs"] == check


def test_compose_passes_on_every_documented_setting_but_those_that_its_page_excepts():
    def names(text):
        return set(re.findall(r"`([A-Z][A-Z3_]+)`", text))

    table, manual = (
        (ROOT / "docs" / name).read_text(encoding="utf-8") for name in ("configuration.md", "deployment.md")
    )
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"].values()
    passed = {
        name for each in services for name, value in each.get("environment", {}).items() if not value or "$" in value
    }

    documented = names("".join(re.findall(r"^\|[^|]*", table, re.M)))
    assert documented - passed == names(re.search(r"go in `.env` too, except (.*?) which", manual)[1])
