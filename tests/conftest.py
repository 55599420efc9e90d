import pytest
from django.core.cache import cache
from django.test import Client
from hypothesis import settings as hypothesis_settings
from playwright.sync_api import expect, sync_playwright

from annotation.accounts.models import User
from annotation.studies import suggesting
from tests.browser import PASSWORD, launch_chromium

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
hypothesis_settings.load_profile("seeded")
expect.set_options(timeout=20_000)


def pytest_addoption(parser):
    parser.addoption("--database-only", action="store_true", help="leave out the tests that use no database")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--database-only"):
        items[:] = filter(_uses_database, items)


def _uses_database(item):
    in_process = item.get_closest_marker("django_db") or {"db", "transactional_db", "live_server"} & {
        *item.fixturenames
    }
    return in_process or hasattr(item.module, "installed")


@pytest.fixture(autouse=True)
def no_heartbeat(monkeypatch):
    """Its thread would wait on the test's open transaction. Workers in processes of their own keep theirs."""
    monkeypatch.setattr("annotation.jobs.working.HEARTBEAT_SECONDS", 3600)


@pytest.fixture(autouse=True)
def fresh_caches():
    """They go by ids, which come round again once a test's rows are rolled back."""
    suggesting._reviewed_index.cache_clear()
    suggesting._recent_indexes.cache_clear()
    suggesting._recent_openings.cache_clear()
    cache.clear()


@pytest.fixture
def researcher(db):
    return User.objects.create_user("researcher", password=PASSWORD)


@pytest.fixture
def admin(db):
    return User.objects.create_user("admin", password=PASSWORD, role=User.Role.ADMIN)


def _client_of(user):
    client = Client()
    client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    return client


@pytest.fixture
def as_researcher(researcher):
    return _client_of(researcher)


@pytest.fixture
def as_admin(admin):
    return _client_of(admin)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)


@pytest.fixture
def new_page(browser, live_server, transactional_db):
    """Opens pages with cookies of their own. A script error or a blocked resource fails the test."""
    contexts, faults = [], []

    def open_page(**options):
        options = {"viewport": {"width": 1366, "height": 768}, **options}
        context = browser.new_context(base_url=live_server.url, **options)
        context.on("weberror", lambda event: faults.append(str(event.error)))
        context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        contexts.append(context)
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def page(new_page):
    return new_page()
