import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.operations.scenario import A_MINUTE, Participant, assert_unharmed, diagnose, stored_judgements
from tests.processes import wait_until
from tests.servers import small_disk

pytestmark = pytest.mark.slow


@pytest.fixture
def disk():
    with small_disk() as mounted:
        yield mounted


@pytest.fixture
def embedded(disk, embedded_seed, tmp_path):
    return embedded_seed.copy_to(tmp_path, DIAVLO_HOME=str(disk.folder / "home"))


@pytest.fixture
def server(disk, servers, server_seed, tmp_path):
    (tables := disk.folder / "tables").mkdir()
    shutil.chown(tables, "postgres")
    servers.execute(f"CREATE TABLESPACE small LOCATION '{tables}'")
    with servers.database(copy_of=server_seed.environment, tablespace="small") as variables:
        yield server_seed.copy_to(tmp_path, DIAVLO_HOME=str(disk.folder / "home"), **variables)
    servers.execute("DROP TABLESPACE small")


def import_more(diavlo, **expected):
    return diavlo.run("import_samples", "more", diavlo.write_scenes(5), **expected)


def assert_recovers(diavlo, disk, command, participant):
    assert "The disk is full" in import_more(diavlo, code=1)[1]
    wait_until(lambda: "The disk is full" in command.said())
    assert command.poll() is None

    disk.free()

    wait_until(lambda: participant.hand_in().is_success, A_MINUTE)
    assert command.wait(A_MINUTE) == 0
    assert "has 5 samples" in import_more(diavlo)[0]
    assert stored_judgements(diavlo) == participant.acknowledged


def test_the_embedded_default_loses_nothing(embedded, disk, stack, endpoint, gate, undisturbed):
    web = stack.enter_context(embedded.serving())
    command = stack.enter_context(embedded.running(*diagnose(endpoint)))
    participant = Participant(web.url, embedded.link)
    participant.hand_in().raise_for_status()
    participant.take_task()
    gate.wait()

    # Without this, SQLite could go on for a while in the space that its log already has.
    with closing(sqlite3.connect(disk.folder / "home" / "diavlo.sqlite3", timeout=A_MINUTE)) as database:
        wait_until(lambda: database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0] == 0)
    disk.fill()
    gate.open()

    refusal = participant.hand_in()
    assert (refusal.status_code, "The disk is full" in refusal.text) == (503, True)
    assert_recovers(embedded, disk, command, participant)
    assert_unharmed(embedded, endpoint, undisturbed)
    assert participant.acknowledged == 2


def test_a_server_loses_nothing(server, disk, stack, endpoint, gate, undisturbed):
    web = stack.enter_context(server.serving())
    stack.enter_context(server.running("worker", "--queue", "model"))
    command = stack.enter_context(server.running(*diagnose(endpoint)))
    participant = Participant(web.url, server.link)
    gate.wait()

    # No judgement or effect is stored yet, so their tables have no page with room in it.
    disk.fill()
    stack.enter_context(server.running("worker", "--queue", "statistics"))
    gate.open()

    refusal = participant.hand_in()
    assert (refusal.status_code, "The disk is full" in refusal.text) == (503, True)
    assert_recovers(server, disk, command, participant)
    assert_unharmed(server, endpoint, undisturbed)


def test_an_import_leaves_the_last_space_to_participants(embedded, disk, stack):
    web = stack.enter_context(embedded.serving())
    disk.fill(leaving=50_000_000)

    assert "The disk is full" in import_more(embedded, code=1)[1]

    assert Participant(web.url, embedded.link).hand_in().is_success
    assert embedded.evaluate("print(Dataset.with_staged.count(), Workspace.objects.count())") == "2 0"
