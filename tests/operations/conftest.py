from contextlib import ExitStack

import pytest

from tests.mock_endpoint import serving
from tests.operations.scenario import MODEL, Gate, Seed, diagnose
from tests.processes import Installation
from tests.servers import own_servers


@pytest.fixture(scope="session")
def servers():
    with own_servers() as started:
        yield started


@pytest.fixture(scope="session")
def embedded_seed(tmp_path_factory):
    return Seed(Installation(tmp_path_factory.mktemp("embedded")))


@pytest.fixture(scope="session")
def server_seed(servers, tmp_path_factory):
    with servers.database() as variables:
        diavlo = Installation(tmp_path_factory.mktemp("server"), **variables)
        diavlo.run("migrate")
        yield Seed(diavlo)


@pytest.fixture(scope="session")
def undisturbed(embedded_seed, tmp_path_factory):
    """The rows of a run on the embedded default."""
    diavlo = embedded_seed.copy_to(tmp_path_factory.mktemp("undisturbed"))
    with serving(MODEL) as endpoint:
        diavlo.run(*diagnose(endpoint))
    rows = diavlo.rows("out.jsonl")
    assert [(row["status"], len(row["effects"])) for row in rows] == [("done", 4)] * 3
    return rows


@pytest.fixture
def stack(caplog):
    """For the processes that run until the test ends. If it fails, their logs are shown."""
    caplog.set_level("INFO", "tests.processes")
    with ExitStack() as exits:
        yield exits


@pytest.fixture
def on_server(servers, server_seed, tmp_path):
    """An installation on PostgreSQL and Redis, with no process running."""
    with servers.database(copy_of=server_seed.environment) as variables:
        yield server_seed.copy_to(tmp_path, **variables)


@pytest.fixture(params=["embedded", "server"])
def either(request, tmp_path):
    """Each way to run, with workers that are started again when they die."""
    if request.param == "embedded":
        yield request.getfixturevalue("embedded_seed").copy_to(tmp_path)
        return
    diavlo = request.getfixturevalue("on_server")
    with diavlo.worker("--queue", "model"), diavlo.worker("--queue", "statistics"):
        yield diavlo


@pytest.fixture
def endpoint():
    with serving(MODEL) as server:
        yield server


@pytest.fixture
def gate(endpoint):
    endpoint.interfere = held = Gate()
    yield held
    held.open()
