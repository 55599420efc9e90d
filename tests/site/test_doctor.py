import socket

import pytest

from annotation.jobs.checkup import ask_workers
from annotation.jobs.models import Job
from tests.processes import installed


def test_the_doctor_names_each_fault_with_its_remedy(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "config.json").write_text("{}")
    variables = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty"), "DIAVLO_DEVICE": "abacus"}

    with installed(tmp_path, **variables) as diavlo:
        out, _ = diavlo.run("doctor", "--model", tmp_path / "mine", "--wait", 100, code=1)

    states = {line[6:].partition(":")[0]: line[:6].strip() for line in out.splitlines() if line[:6].strip()}
    sound = ["Database", "Broker", "Storage", "Model worker", str(tmp_path / "mine"), "Statistics worker"]
    assert [subject for subject, state in states.items() if state == "ok"] == sound
    assert states["Device"] == states["facebook/detr-resnet-50"] == "FAULT"
    assert "diavlo fetch_models" in out


def test_a_broker_out_of_reach_is_a_fault_that_shows_no_password(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"redis://:a-password@127.0.0.1:{closed.getsockname()[1]}/0"
        with installed(tmp_path, on_servers=False, REDIS_URL=url) as diavlo:
            out, err = diavlo.run("doctor", "--wait", 0, code=1)

    assert "FAULT Broker" in out
    assert "a-password" not in out + err


@pytest.mark.django_db
def test_a_queue_without_a_worker_is_named_and_the_check_leaves_no_job():
    findings = list(ask_workers(models=[], patience=0))

    assert [finding.remedy for finding in findings] == [
        "Start one with `diavlo worker --queue model`.",
        "Start one with `diavlo worker --queue statistics`.",
    ]
    assert not Job.objects.exists()
