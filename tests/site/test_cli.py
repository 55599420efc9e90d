import re
import signal

from django.core.management import get_commands, load_command_class

from diavlo_site.cli import OUR_PACKAGES, our_commands
from tests.processes import ROOT, Installation, wait_until


def test_the_overview_lists_every_command_with_its_help():
    ours = {name: app for name, app in get_commands().items() if app.startswith(OUR_PACKAGES)}

    assert our_commands() == {name: load_command_class(app, name).help for name, app in ours.items()}


def test_the_manual_names_only_commands_and_pages_that_exist():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        text = page.read_text(encoding="utf-8")
        assert set(re.findall(r"(?:^|`)diavlo ([a-z_]+)", text, re.M)) <= get_commands().keys(), page
        for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", text):
            assert (page.parent / target).exists(), (page, target)


def test_a_home_that_is_open_to_all_shows_nobody_the_database(tmp_path):
    diavlo = Installation(tmp_path)
    diavlo.home.chmod(0o755)

    with diavlo.serving() as web:
        modes = {path.name: path.stat().st_mode & 0o077 for path in diavlo.home.glob("diavlo.sqlite3*")}
        wait_until(lambda: "diavlo create_user" in web.said())

    assert modes == {"diavlo.sqlite3": 0, "diavlo.sqlite3-wal": 0, "diavlo.sqlite3-shm": 0}
    assert "start with http://127.0.0.1:8000" in web.said()


def test_a_damaged_database_gets_advice_and_is_left_as_it_is(tmp_path):
    diavlo = Installation(tmp_path)
    (database := diavlo.home / "diavlo.sqlite3").write_text(damage := "Not a database. " * 100)

    _, err = diavlo.run("create_user", "ada", code=1)

    assert err.startswith(f"diavlo: The database in {diavlo.home} is damaged.")
    assert database.read_text() == damage


def test_a_command_that_is_terminated_leaves_no_unfinished_file(tmp_path):
    script = """
import pathlib, signal
from annotation.formats.whole_files import written_whole
with written_whole(pathlib.Path("out/backup.zip")):
    signal.raise_signal(signal.SIGTERM)
"""

    Installation(tmp_path).run("shell", "--no-imports", "--command", script, code=128 + signal.SIGTERM)

    assert list((tmp_path / "out").iterdir()) == []


def test_ctrl_c_gives_no_traceback(tmp_path):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background jobs ignore it.

    with Installation(tmp_path).running("sweep", "--health-file", "healthy") as sweeper:
        wait_until((tmp_path / "healthy").exists)
        sweeper.send_signal(signal.SIGINT)

        assert (sweeper.wait(), sweeper.said()) == (1, "diavlo: Interrupted.\n")
