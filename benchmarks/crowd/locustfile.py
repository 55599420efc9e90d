"""One participant, sending what the pages and the editor send. Only Locust may import this: it patches sockets."""

import html
import json
import random
import re
import time
from http.cookies import SimpleCookie
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urljoin

import gevent
from locust import FastHttpUser, events, task
from locust.exception import StopUser

# The pace, in seconds: about two minutes a sample, where a study allows three by default.
READING = (3, 9)
VERDICT = (2, 6)
THINKING = (4, 12)
BOX = (1.5, 3.5)
KEYSTROKE = (0.15, 0.45)
BETWEEN_LABELS = (0.5, 1.5)
TRIPLETS_ADDED = (2, 4)
LETTERS_TYPED = 4
"""Then a suggestion is taken."""

plan: dict[str, Any] = {}
acknowledged: dict[str, dict[str, Any]] = {}
"""By assignment: each item's last confirmed value, and whether the task was handed in."""


@events.init_command_line_parser.add_listener
def add_arguments(parser: Any) -> None:
    parser.add_argument("--work", help="the folder with plan.json")


@events.test_start.add_listener
def read_plan(environment: Any) -> None:
    plan.update(json.loads(Path(environment.parsed_options.work, "plan.json").read_text()))
    plan["end"] = time.monotonic() + plan["seconds"]


@events.quitting.add_listener
def write_outcome(environment: Any) -> None:
    stats = environment.stats
    outcome = {
        "acknowledged": acknowledged,
        "errors": [f"{each.occurrences} × {each.name}: {each.error}" for each in stats.errors.values()]
        + [each["msg"] for each in environment.runner.exceptions.values()],
        "peak": max(stats.total.num_reqs_per_sec.values(), default=0),
        "requests": {
            each.name: [each.num_requests, *map(each.get_response_time_percentile, (0.5, 0.95, 0.99, 1))]
            for each in stats.entries.values()
        },
    }
    Path(environment.parsed_options.work, "outcome.json").write_text(json.dumps(outcome))


class Participant(FastHttpUser):
    @task
    def take_part(self) -> None:
        self.cookies, self.fresh_until, self.etags = SimpleCookie(), dict[str, float](), dict[str, str]()
        self.parts_of: dict[str, list[str]] = {}
        ids = {name: f"{random.getrandbits(96):024x}" for name in ("PROLIFIC_PID", "SESSION_ID")}
        self.open(f"{plan['link']}&{urlencode(ids)}", "arrival")
        self.fill_in("consent/", answer="agree")
        while (editor := self.editor()) and "saveUrl" not in editor:
            self.pause(READING)
            if editor["kind"] == "expand":
                self.type_label(editor, "concept", [])
            self.open(editor["nextUrl"], "page")
        page = self.fill_in("check/", attempt="1", **plan["right_answers"])
        while True:
            if asked := re.search(r"please choose “(\w+)”.*?name=\"(attention_\d+)\"", page, re.S):
                page = self.fill_in("attention/", **{asked[2]: asked[1]})
            elif editor := self.editor():
                self.work_on(editor)
                page = self.open(editor["nextUrl"], "page")
            else:
                raise StopUser

    def work_on(self, editor: dict[str, Any]) -> None:
        self.load(editor["photo"]["url"], "photo")
        items = editor["state"]["items"]
        for item in items:
            self.pause(VERDICT)
            value = {**item["value"], "verdict": random.choice(("keep", "irrelevant", "wrong"))}
            self.save(editor, item["id"], item["version"], value)
        if editor["kind"] == "expand":
            here = sorted({each[side] for each in editor["known"] for side in ("subject", "object")})
            for number in range(random.randint(*TRIPLETS_ADDED)):
                self.add_triplet(editor, f"new-{number}", here)
        self.pause(BETWEEN_LABELS)
        if not self.post_changes(editor, [], submit=True)["done"]:
            raise RuntimeError("A complete task was not taken in.")
        acknowledged[editor["saveUrl"]]["done"] = True

    def add_triplet(self, editor: dict[str, Any], item: str, here: list[str]) -> None:
        value: dict[str, Any] = {"subject": "", "relation": "", "object": "", "object_box": None, "verdict": None}
        version = ""
        self.pause(THINKING)
        for name in ("subject_box", "object_box", "subject", "relation", "object"):
            if name.endswith("box"):
                self.pause(BOX)
                x, y = random.randrange(300), random.randrange(200)
                value = {**value, name: [x, y, x + random.randint(20, 200), y + random.randint(20, 200)]}
            else:
                kind = "relation" if name == "relation" else "concept"
                value = {**value, name: self.type_label(editor, kind, here if kind == "concept" else [])}
            version = self.save(editor, item, version, value)

    def type_label(self, editor: dict[str, Any], kind: str, here: list[str]) -> str:
        label: str = random.choice(plan["labels"][kind])
        self.load(f"{editor['suggestUrl']}?kind={kind}", "openings")
        for end in range(min(len(label), LETTERS_TYPED) + 1):
            if label[:end] not in plan["openings"]:
                query = urlencode({"kind": kind, "q": label[:end], "here": here}, doseq=True)
                self.send("GET", f"{editor['suggestUrl']}?{query}", "autocomplete")
            self.pause(KEYSTROKE)
        self.pause(BETWEEN_LABELS)
        return label

    def save(self, editor: dict[str, Any], item: str, replaces: str, value: dict[str, Any]) -> str:
        version = f"{random.getrandbits(64):x}"
        change = {"item": item, "version": version, "replaces": [replaces], "value": value}
        if not any(each["version"] == version for each in self.post_changes(editor, [change], submit=False)["items"]):
            raise RuntimeError("A change was not confirmed.")
        acknowledged.setdefault(editor["saveUrl"], {"done": False, "values": {}})["values"][item] = value
        return version

    def post_changes(self, editor: dict[str, Any], changes: list[Any], *, submit: bool) -> Any:
        body = {"changes": changes, "submit": submit}
        return self.send("POST", editor["saveUrl"], "hand-in" if submit else "save", json=body).json()

    # The browser

    def editor(self) -> dict[str, Any] | None:
        found = re.search(r'<script id="editor-settings"[^>]*>(.*?)</script>', self.page, re.S)
        return json.loads(found[1]) if found else None

    def fill_in(self, path: str, **fields: str) -> str:
        self.pause(READING)
        return self.open(plan["home"] + path, "form", fields)

    def open(self, path: str, name: str, form: dict[str, str] | None = None) -> str:
        headers = {"Content-Type": "application/x-www-form-urlencoded"} if form else {}
        response = self.send("POST" if form else "GET", path, name, headers, data=form and urlencode(form))
        if location := response.headers.get("Location"):
            return self.open(location, name if name == "arrival" else "page")
        self.page: str = response.text
        for address in dict.fromkeys(re.findall(r'"(/static/[^"]+)"', self.page)):
            self.load(html.unescape(address), "static file")
        return self.page

    def load(self, path: str, name: str) -> None:
        """With a browser's cache, and the modules that a script imports."""
        if self.fresh_until.get(path, 0) > time.monotonic():
            return
        response = self.send("GET", path, name, {"If-None-Match": self.etags[path]} if path in self.etags else {})
        lifetime = re.search(r"max-age=(\d+)", response.headers.get("Cache-Control") or "")
        self.fresh_until[path] = time.monotonic() + (int(lifetime[1]) if lifetime else 1)
        if etag := response.headers.get("ETag"):
            self.etags[path] = etag
        if path.endswith(".js") and response.status_code == 200:
            self.parts_of[path] = [urljoin(path, each) for each in re.findall(r' from "(\..+?)"', response.text)]
        for part in self.parts_of.get(path, ()):
            self.load(part, name)

    def send(self, method: str, path: str, name: str, headers: dict[str, str] | None = None, **body: Any) -> Any:
        # By hand, since no cookie jar would send secure cookies over the proxy's plain connection.
        own = {
            "Cookie": "; ".join(f"{key}={each.value}" for key, each in self.cookies.items()),
            "X-CSRFToken": self.cookies["csrftoken"].value if "csrftoken" in self.cookies else "",
        }
        headers = {**plan["proxy_headers"], **own, **(headers or {})}
        response = self.client.request(method, path, name=name, headers=headers, allow_redirects=False, **body)
        if not 200 <= response.status_code < 400:
            raise StopUser  # Locust has counted the error.
        for cookie in response.headers.getlist("Set-Cookie"):
            self.cookies.load(cookie)
        return response

    def pause(self, bounds: tuple[float, float]) -> None:
        """Participants leave only here, so that no request is cut off unanswered."""
        seconds = random.uniform(*bounds)
        if time.monotonic() + seconds > plan["end"]:
            raise StopUser
        gevent.sleep(seconds)
