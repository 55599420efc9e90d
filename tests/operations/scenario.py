"""The run and the study that faults are let loose on. All settings are the defaults."""

import json
import re
import shutil
import uuid
from collections import Counter
from threading import Event
from urllib.parse import urlsplit

import httpx

from tests.annotation.studies.participating import RIGHT_ANSWERS
from tests.mock_endpoint import pixels_of, turns_of
from tests.planted import PlantedModel, scene
from tests.processes import Installation, wait_until

MODEL = PlantedModel(lambda seen: 0.9 if {"cup", "lamp"} <= seen else 0.1, ["cup on table", "lamp near book"])
A_MINUTE = 60


class Seed:
    """An installation for tests to copy: three samples to diagnose, and an open study of three more."""

    def __init__(self, diavlo):
        self.home, self.environment = diavlo.home, diavlo.environment
        diavlo.import_scenes(3)
        diavlo.run("import_samples", "crowd", diavlo.write_scenes(3, "candidates"))
        self.link = open_study(diavlo, "crowd")

    def copy_to(self, folder, **variables):
        diavlo = Installation(folder, **variables)
        shutil.copytree(self.home, diavlo.environment["DIAVLO_HOME"], dirs_exist_ok=True)
        diavlo.link = self.link
        return diavlo


def open_study(diavlo, dataset):
    """Return the participant link, without its host."""
    out, _ = diavlo.run("create_study", dataset, "--tasks", "verify", "--attention-checks", 0)
    return urlsplit(out.splitlines()[-1])._replace(scheme="", netloc="").geturl()


def diagnose(endpoint):
    return "diagnose", "scenes", "--model", "planted", "--endpoint", endpoint.url, "--audit", "--out", "out.jsonl"


def occludes_last_sample(body):
    return "teatime, 2?" in turns_of(body)[0] and pixels_of(body).tobytes() != scene(2).tobytes()


class Gate:
    """Holds a run at its last sample's occlusions. By then the other two have had all their replies stored."""

    def __init__(self):
        self.reached, self._open = Event(), Event()
        self.arrivals = 0

    def __call__(self, body):
        if occludes_last_sample(body):
            self.arrivals += 1
            self.reached.set()
            self._open.wait(200)

    def wait(self):
        wait_until(self.reached.is_set)

    def open(self):
        self._open.set()


def asked_again(endpoint):
    """The requests about a sample that were made more than once."""
    counts = Counter(json.dumps(body) for body in endpoint.bodies if "teatime" in turns_of(body)[0])
    return [json.loads(body) for body, count in counts.items() if count > 1]


def assert_unharmed(diavlo, endpoint, undisturbed):
    assert diavlo.rows("out.jsonl") == undisturbed
    assert all(map(occludes_last_sample, asked_again(endpoint)))


class Participant:
    """Takes part over HTTP, as the editor does, and counts what the server has acknowledged."""

    def __init__(self, url, link):
        self.client = httpx.Client(base_url=url, follow_redirects=True, timeout=60, trust_env=False)
        self.home, self.acknowledged = urlsplit(link).path, 0
        self.client.get(link).raise_for_status()
        self._post(f"{self.home}consent/", data={"answer": "agree"}).raise_for_status()
        self._post(f"{self.home}check/", data={"attempt": 1, **RIGHT_ANSWERS}).raise_for_status()
        self.take_task()

    def take_task(self):
        page = self.client.get(self.home).raise_for_status().text
        self.task = json.loads(re.search(r'id="editor-settings"[^>]*>(.*?)</script>', page, re.S)[1])
        self.changes = [
            {
                "item": item["id"],
                "version": uuid.uuid4().hex,
                "replaces": [item["version"]],
                "value": {**item["value"], "verdict": "keep"},
            }
            for item in self.task["state"]["items"]
        ]

    def hand_in(self):
        """Return the response. After a refusal, the same work can be sent again."""
        response = self._post(self.task["saveUrl"], json={"changes": self.changes, "submit": True})
        if response.is_success:
            assert response.json()["done"]
            self.acknowledged += len(self.changes)
        return response

    def _post(self, path, **content):
        return self.client.post(path, headers={"X-CSRFToken": self.client.cookies["csrftoken"]}, **content)


def stored_judgements(diavlo):
    return int(diavlo.evaluate("print(Judgement.objects.count())"))
