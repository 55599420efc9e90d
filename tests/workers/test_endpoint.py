import json
import time
from collections import defaultdict
from threading import Barrier
from types import SimpleNamespace

import pytest

from diagnosis.inference.prompts import Prompts
from diagnosis.inference.protocols import Reply
from diagnosis.runs.exporting import result_rows
from diagnosis.runs.summary import run_summary
from tests.mock_endpoint import pixels_of, serving, turns_of
from tests.planted import PlantedModel, diagnose, planted_sample, scene, visible_in
from workers.adapters.vlm import open_model

pytestmark = pytest.mark.django_db

KEY = "a-key-that-must-not-be-shown"


def run_on(url, dataset=None, **options):
    return diagnose(dataset or planted_sample().dataset, SimpleNamespace(open=open_model), endpoint=url, **options)


def is_occluded(body):
    pixels = pixels_of(body)
    return pixels is not None and pixels.size == (240, 180) and "cup" not in visible_in(pixels)


def test_an_endpoint_gives_the_results_of_the_same_model_run_here():
    dataset = planted_sample().dataset

    with serving() as server:
        [remote] = result_rows(run_on(server.url, dataset))

    [local] = result_rows(diagnose(dataset))
    assert remote == local
    assert remote["effects"][0]["probability_effect"] == pytest.approx(0.8)
    assert {(body["temperature"], body["model"]) for body in server.bodies} == {(0, "planted")}
    three_turns = [body for body in server.bodies if turns_of(body)[0].startswith("Is it")][:3]
    assert [len(turns_of(body)) for body in three_turns] == [1, 3, 5]
    assert {pixels_of(body).tobytes() for body in three_turns} == {scene().tobytes()}


@pytest.mark.parametrize("rejects", [True, False])
def test_a_server_without_probabilities_or_schemas_gets_a_plain_run(rejects):
    def interfere(body):
        return (
            (400, {"error": {"message": "Unknown field."}})
            if rejects and {"logprobs", "response_format"} & set(body)
            else None
        )

    with serving(logprobs=False, schemas=False, interfere=interfere) as server:
        run = run_on(server.url)

    [row] = result_rows(run)
    assert [(each["effect"], each["probability_effect"]) for each in row["effects"]] == [(1, None), (0, None)]
    assert (run.environment["probabilities"], run.environment["constrained_decoding"]) == (False, False)


def test_sentences_are_structured_under_a_schema():
    class TongueTied(PlantedModel):
        def reply_to(self, request):
            return Reply("Sorry.") if request.turns[-1] == Prompts.structuring else super().reply_to(request)

    with serving(TongueTied(says=["cup is on the table"])) as server:
        [row] = result_rows(run_on(server.url, labels_only=True))

    triplet = {"subject": "cup", "relation": "on", "object": "table"}
    assert row["really_know"] == [{**triplet, "route": "sentence", "sentence": "The cup is on the table."}]


def test_requests_go_out_together():
    together = Barrier(3, timeout=20)

    with serving(interfere=lambda body: together.wait() and None if is_occluded(body) else None) as server:
        [row] = result_rows(run_on(server.url))

    assert row["status"] == "done"
    assert not together.broken


def test_limits_and_server_errors_are_waited_out():
    troubles = defaultdict(lambda: iter([(429, {}), (503, "<html>")]))

    with serving(interfere=lambda body: next(troubles[json.dumps(body)], None)) as server:
        [row] = result_rows(run_on(server.url, labels_only=True))

    assert (row["status"], row["behaviour"]) == ("done", "aligned")


@pytest.mark.parametrize(
    ("trouble", "reason"),
    [
        ((200, "<html>Hello</html>"), "not a chat completion"),
        ((200, {"choices": []}), "not a chat completion"),
        ((200, {"choices": [{"message": {"content": None}, "finish_reason": "content_filter"}]}), "withheld"),
        ((500, {"error": {"message": "It broke."}}), "HTTP 500: It broke."),
        ((200, "[" * 100_000), "not a chat completion"),
        ((200, {"choices": [{"message": {"content": "Yes" * 10_000}}]}), "30,000 characters"),
        ((400, {"error": {"message": "Not\x00this\ud800"}}), "HTTP 400: Not\ufffdthis?"),
        ("stall", "no reply within 2 s"),
        ("trickle", "no reply within 2 s"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_sample_that_the_endpoint_cannot_answer_fails_with_the_reason_and_can_be_retried(
    trouble, reason, settings, monkeypatch
):
    monkeypatch.setattr("workers.adapters.vlm.endpoint.RETRIES", 1)
    monkeypatch.setattr("workers.adapters.vlm.endpoint.MAX_COSTLY_TRIES", 1)
    settings.ENDPOINT_TIMEOUT = 2 if isinstance(trouble, str) else 60
    dataset = planted_sample().dataset

    def interfere(body):
        if not is_occluded(body):
            return None
        if trouble == "trickle":
            return 200, (time.sleep(0.1) or " " for _ in range(1000))
        return time.sleep(4) if trouble == "stall" else trouble

    with serving(interfere=interfere) as server:
        [failed] = result_rows(run_on(server.url, dataset))
        server.interfere, server.bodies = lambda body: None, []
        [mended] = result_rows(run_on(server.url, dataset))

    assert (failed["status"], failed["behaviour"]) == ("failed", "aligned")
    assert reason in failed["reason"]
    assert (mended["status"], mended["effects"][0]["effect"]) == ("done", 1)
    assert all(map(is_occluded, server.bodies))


@pytest.mark.parametrize("status", [400, 401, 404, 429])
def test_the_key_is_sent_but_never_shown(status, settings, caplog, as_admin):
    settings.ENDPOINT_API_KEY = KEY

    with serving(interfere=lambda body: (status, {"error": {"message": f"No good: {KEY}"}})) as server:
        run = run_on(server.url)

    assert server.keys == {f"Bearer {KEY}"}
    assert run.job.status == "failed"
    assert f"HTTP {status}" in run.job.error
    assert (
        KEY
        not in run.job.error + caplog.text + json.dumps(run_summary(run)) + as_admin.get(run.get_absolute_url()).text
    )


def test_a_key_meant_for_openai_goes_to_no_other_server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)

    with serving() as server:
        run_on(server.url, labels_only=True)

    assert server.keys == {"Bearer none"}


def test_a_server_that_has_gone_ends_the_run(monkeypatch):
    monkeypatch.setattr("workers.adapters.vlm.endpoint.RETRIES", 0)
    with serving() as server:
        pass

    assert "cannot be reached" in run_on(server.url).job.error


def test_a_server_that_fails_every_request_ends_the_run_and_no_sample_is_blamed():
    broken = []

    def interfere(body):
        broken.extend([True] * is_occluded(body))
        return (500, {"error": {"message": "The engine is dead."}}) if broken else None

    with serving(interfere=interfere) as server:
        run = run_on(server.url)

    assert run.job.error == "The endpoint has stopped answering. The endpoint answered HTTP 500: The engine is dead."
    assert [row["status"] for row in result_rows(run)] == ["pending"]


def test_a_server_that_wants_the_newer_length_field_gets_it():
    refusal = (400, {"error": {"message": "Use 'max_completion_tokens' instead."}})

    with serving(interfere=lambda body: refusal if "max_tokens" in body else None) as server:
        assert run_on(server.url, labels_only=True).job.status == "done"

    assert server.bodies[-1]["max_completion_tokens"] == 256


def test_a_new_run_asks_again_since_the_weights_behind_a_name_can_change():
    dataset = planted_sample().dataset

    with serving() as server:
        run_on(server.url, dataset, labels_only=True)
        server.model = PlantedModel(lambda seen: 0.1)
        [row] = result_rows(run_on(server.url, dataset, labels_only=True))

    assert row["answer"] == "No."
