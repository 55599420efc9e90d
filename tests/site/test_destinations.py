"""The files that commands write."""

import os
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command

from diagnosis.runs.models import Run
from tests.factories import make_dataset
from tests.planted import diagnose, planted_sample

pytestmark = pytest.mark.django_db


def test_a_place_that_takes_no_file_is_refused_before_the_run(tmp_path, monkeypatch):
    planted_sample(make_dataset("scenes"))
    os.mkfifo(pipe := tmp_path / "pipe")
    monkeypatch.setattr("diavlo_site.management.commands.diagnose.launch_runs", lambda **launch: pytest.fail("Begun."))
    causes = {tmp_path: "a folder", pipe: "a device or a pipe"}
    if Path("/proc").is_dir():  # Not even root can write there.
        causes[Path("/proc/out.jsonl")] = "Cannot write"

    for path, cause in causes.items():
        with pytest.raises(CommandError, match=cause):
            call_command("diagnose", "scenes", "--model", "planted", "--out", path)

    assert pipe.is_fifo()


def test_a_link_stays_and_its_target_is_written(tmp_path):
    diagnose(planted_sample(make_dataset()).dataset)
    (link := tmp_path / "latest.json").symlink_to(target := tmp_path / "summary.json")

    call_command("export_run", Run.objects.get().pk, "--summary", link)

    assert link.is_symlink()
    assert '"samples": 1' in target.read_text()
