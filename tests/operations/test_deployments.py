import io
import json
import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

import boto3
import httpx
import PIL.Image
import pytest
import yaml

from tests.operations.scenario import Participant, assert_unharmed, diagnose, open_study, stored_judgements
from tests.planted import scene
from tests.processes import ROOT, Installation, wait_until

pytestmark = pytest.mark.slow

NEW_TOKEN = """
from annotation.accounts.credentials import issue_token
print(issue_token(User.objects.create_user("admin", role="admin")))
"""


@pytest.fixture
def empty_database(servers):
    with servers.database() as variables:
        yield variables


@pytest.fixture
def s3():
    """The variables that name a bucket on a local S3 server."""
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    url = "http://{}:{}".format(*server.get_host_and_port())
    keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
    boto3.client("s3", endpoint_url=url, region_name="us-east-1", **keys).create_bucket(Bucket="photos")
    variables = {"DIAVLO_S3_BUCKET": "photos", "AWS_ENDPOINT_URL": url, "AWS_EC2_METADATA_DISABLED": "true"}
    yield variables | {name.upper(): value for name, value in keys.items()}
    server.stop()


def contents(backup):
    """Every row and file, in an order that no database chooses."""
    with zipfile.ZipFile(backup) as archive:
        found = {name: archive.read(name) for name in archive.namelist()}
    for name in [name for name in found if name.startswith("tables/")]:
        found[name] = sorted(json.dumps(json.loads(line), sort_keys=True) for line in found[name].splitlines())
    return {**found, "manifest.json": json.loads(found["manifest.json"])["last_ids"]}


def test_the_compose_files_commands_and_health_checks_work_as_plain_processes(
    servers, empty_database, stack, endpoint, undisturbed, tmp_path
):
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    diavlo = Installation(tmp_path, **empty_database, DIAVLO_PUBLIC_URL="https://diavlo.example.org")
    ports = {name: str(urlsplit(url).port) for name, url in empty_database.items()}

    def here(name, words):
        """With this test's ports and files in place of the container's."""
        own = {"/tmp/healthy": str(tmp_path / name), "0.0.0.0": "127.0.0.1", "8000": ports.get("web", "0")}
        return [re.sub("|".join(map(re.escape, own)), lambda found: own[found[0]], word) for word in words]

    def unhealthy():
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        return {name for name in services if subprocess.run(check_of(name), env={"PATH": path}).returncode}

    def check_of(name):
        kind, *words = here(name, services[name]["healthcheck"]["test"])
        port = {"postgres": ["-p", ports["DATABASE_URL"]], "redis": ["-p", ports["REDIS_URL"]]}.get(name, [])
        return ["sh", "-c", *words] if kind == "CMD-SHELL" else [words[0], *port, *words[1:]]

    diavlo.run(*services.pop("migrate")["command"])
    web = stack.enter_context(diavlo.serving(*here("web", services["web"]["command"])[1:]))
    ports["web"] = str(urlsplit(web.url).port)
    background = {"model-worker", "statistics-worker", "sweeper"}
    assert unhealthy() == background
    for name in background:
        stack.enter_context(diavlo.running(*here(name, services[name]["command"])))
    wait_until(lambda: all((tmp_path / name).exists() for name in background))
    assert unhealthy() == set()

    diavlo.import_scenes(3)
    diavlo.run(*diagnose(endpoint))
    assert diavlo.rows("out.jsonl") == undisturbed

    with httpx.Client(base_url=web.url, headers={"Host": "diavlo.example.org"}, trust_env=False) as proxy:
        assert proxy.get("/sign-in/").headers["Location"] == "https://diavlo.example.org/sign-in/"
        assert proxy.get("/sign-in/", headers={"X-Forwarded-Proto": "https"}).status_code == 200

    with servers.crashed("postgres"):
        # The files are aged by hand, and again if a sweep was under way.
        wait_until(lambda: [os.utime(tmp_path / name, (0, 0)) for name in background] and len(unhealthy()) == 5)
        assert unhealthy() == services.keys() - {"redis"}
    wait_until(lambda: all((tmp_path / name).stat().st_mtime for name in background))
    assert unhealthy() == set()


def test_machines_that_share_only_the_database_redis_and_s3(s3, empty_database, stack, endpoint, undisturbed, tmp_path):
    host, gpu, spare = (Installation(tmp_path / name, **empty_database, **s3) for name in ("host", "gpu", "spare"))
    host.run("migrate")
    stack.enter_context(gpu.running("worker", "--queue", "model"))
    stack.enter_context(spare.running("worker", "--queue", "statistics"))
    web = stack.enter_context(host.serving())
    headers = {"Authorization": f"Token {host.evaluate(NEW_TOKEN)}"}
    api = stack.enter_context(httpx.Client(base_url=f"{web.url}/api", headers=headers, timeout=60, trust_env=False))

    for dataset, triplets in (("scenes", "should_know"), ("crowd", "candidates")):
        names = [("files", host.write_scenes(3, triplets)), *(("images", f"{number}.png") for number in range(3))]
        files = [(field, (name, (host.folder / name).read_bytes())) for field, name in names]
        upload = api.post("/imports/", data={"dataset": dataset}, files=files).raise_for_status().json()
        wait_until(lambda upload=upload: api.get(f"/imports/{upload['id']}/").json()["status"] == "done")
    participant = Participant(web.url, open_study(host, "crowd"))
    photo = participant.client.get(participant.task["photo"]["url"])
    host.run(*diagnose(endpoint))

    assert PIL.Image.open(io.BytesIO(photo.content)).tobytes() in {scene(number).tobytes() for number in range(3)}
    assert host.rows("out.jsonl") == undisturbed
    assert not any((machine.home / "files").exists() for machine in (host, gpu, spare))

    laptop = Installation(tmp_path / "laptop")
    assert "and 6 files" in host.run("backup", tmp_path / "server.zip")[0]
    laptop.run("restore", tmp_path / "server.zip")
    laptop.run("backup", tmp_path / "laptop.zip")
    assert contents(tmp_path / "laptop.zip") == contents(tmp_path / "server.zip")


def test_a_study_and_a_run_move_from_the_embedded_default_to_postgresql_and_s3_midway(
    embedded_seed, s3, empty_database, stack, endpoint, gate, undisturbed, tmp_path
):
    old, new = embedded_seed.copy_to(tmp_path / "old"), Installation(tmp_path / "new", **empty_database, **s3)
    with old.serving() as web, old.running(*diagnose(endpoint)):
        participant = Participant(web.url, old.link)
        participant.hand_in().raise_for_status()
        gate.wait()
        old.run("backup", tmp_path / "old.zip")

    new.run("migrate")
    new.run("restore", tmp_path / "old.zip")
    new.run("backup", tmp_path / "new.zip")
    assert contents(tmp_path / "new.zip") == contents(tmp_path / "old.zip")

    gate.open()
    stack.enter_context(new.running("worker"))
    participant.client.base_url = stack.enter_context(new.serving()).url
    participant.take_task()
    participant.hand_in().raise_for_status()
    assert new.run(*diagnose(endpoint))[0] == "1\n"
    assert_unharmed(new, endpoint, undisturbed)
    assert stored_judgements(new) == 2


def test_a_dataset_goes_to_an_offline_machine_and_its_run_comes_back(embedded_seed, endpoint, undisturbed, tmp_path):
    host, gpu = embedded_seed.copy_to(tmp_path / "host"), Installation(tmp_path / "gpu", HF_HUB_OFFLINE="1")

    host.run("export_samples", "scenes", "--out", tmp_path / "scenes.zip")
    gpu.run("import_samples", "scenes", tmp_path / "scenes.zip")
    gpu.run(*diagnose(endpoint), "--bundle", tmp_path / "run.zip")
    host.run("import_run", "scenes", tmp_path / "run.zip", "--out", "out.jsonl")

    assert host.rows("out.jsonl") == gpu.rows("out.jsonl") == undisturbed
    assert "its own model" in host.run("import_run", "scenes", tmp_path / "run.zip", "--seed", 1, code=2)[1]


def test_a_bucket_that_is_not_there_gets_advice(embedded_seed, s3, tmp_path):
    diavlo = embedded_seed.copy_to(tmp_path, **s3 | {"DIAVLO_S3_BUCKET": "misspelt"})

    assert diavlo.run("backup", "backup.zip", code=1)[1].startswith("diavlo: The S3 storage cannot be used.")
