import json
from collections import defaultdict
from threading import Event

import pytest

from tests.mock_endpoint import turns_of
from tests.operations.scenario import (
    A_MINUTE,
    Participant,
    asked_again,
    assert_unharmed,
    diagnose,
    occludes_last_sample,
    stored_judgements,
)
from tests.processes import wait_until

pytestmark = pytest.mark.slow

DELIVER_TWICE = """
import time
from celery import current_app
from annotation.jobs.waking import TASK_NAME

for number in range(2000):
    for queue in ("model", "model", "statistics", "statistics"):
        current_app.send_task(TASK_NAME, queue=queue, task_id=f"{queue}-{number}", expires=5)
    print("Sent.", flush=True)
    time.sleep(0.5)
"""


def test_a_run_outlasts_a_redis_that_comes_back_empty(on_server, servers, stack, endpoint, gate, undisturbed):
    health = on_server.folder / "healthy"
    processes = [stack.enter_context(on_server.running("worker", "--queue", "model", "--health-file", health))]
    web = stack.enter_context(on_server.serving())
    wait_until(health.exists)

    with servers.crashed("redis"):
        command = stack.enter_context(on_server.running(*diagnose(endpoint)))
        wait_until(lambda: "The broker cannot be reached" in command.said())
        participant = Participant(web.url, on_server.link)
        assert participant.hand_in().is_success
    wait_until(gate.reached.is_set, A_MINUTE)
    # Once more while a worker is busy, and messages wait for one that has yet to start.
    with servers.crashed("redis"):
        processes.append(stack.enter_context(on_server.running("worker", "--queue", "statistics")))
        gate.open()
        wait_until(lambda: "Occluded images: 3/3" in command.said())

    assert command.wait(A_MINUTE) == 0
    assert on_server.rows("out.jsonl") == undisturbed
    assert asked_again(endpoint) == []
    assert stored_judgements(on_server) == participant.acknowledged == 1
    assert [process.poll() for process in processes] == [None, None]


def test_every_process_outlasts_a_crash_of_postgresql(on_server, servers, stack, endpoint, gate, undisturbed):
    health = on_server.folder / "healthy"
    sweeper, model, statistics, command = (
        stack.enter_context(on_server.running(*arguments))
        for arguments in [
            ("sweep", "--health-file", health),
            ("worker", "--queue", "model"),
            ("worker", "--queue", "statistics"),
            diagnose(endpoint),
        ]
    )
    web = stack.enter_context(on_server.serving())
    participant = Participant(web.url, on_server.link)
    gate.wait()
    participant.hand_in().raise_for_status()
    participant.take_task()

    with servers.crashed("postgres"):
        gate.open()
        for process in (sweeper, statistics, command):
            wait_until(lambda process=process: "The database cannot be reached" in process.said())
        wait_until(lambda: "The worker tries again" in model.said())
        assert participant.hand_in().status_code == 503
        health.unlink(missing_ok=True)

    wait_until(lambda: participant.hand_in().is_success, A_MINUTE)
    assert command.wait(A_MINUTE) == 0
    wait_until(health.exists, A_MINUTE)
    assert_unharmed(on_server, endpoint, undisturbed)
    assert stored_judgements(on_server) == participant.acknowledged == 2
    assert [process.poll() for process in (web, sweeper, model, statistics)] == [None] * 4


def test_tasks_that_are_delivered_twice_do_their_work_once(either, stack, endpoint, undisturbed):
    if "DATABASE_URL" in either.environment:
        stack.enter_context(either.running("worker"))
    sender = stack.enter_context(either.running("shell", "--no-imports", "--command", DELIVER_TWICE))
    wait_until(lambda: "Sent." in sender.said())

    either.run(*diagnose(endpoint))

    assert sender.poll() is None
    assert either.rows("out.jsonl") == undisturbed
    assert asked_again(endpoint) == []


def test_an_endpoint_that_stalls_limits_and_talks_nonsense_for_a_while_changes_no_result(either, endpoint, undisturbed):
    troubles = defaultdict(lambda: iter([(429, {}), (200, "<html>"), (503, "Loading")]))
    stalled, asked_anew = [], Event()

    def misbehave(body):
        if not occludes_last_sample(body):
            return None
        if stalled and body == stalled[0]:
            asked_anew.set()
        elif not troubles:
            troubles["stall"] = stalled.append(body)
            asked_anew.wait(200)
        return next(troubles[json.dumps(body)], None)

    endpoint.interfere = misbehave
    with either.running(*diagnose(endpoint)) as command:
        wait_until(lambda: stalled)
        wait_until(asked_anew.is_set, A_MINUTE)
        assert command.wait(A_MINUTE) == 0

    assert_unharmed(either, endpoint, undisturbed)


def test_an_endpoint_that_keeps_misbehaving_fails_with_a_reason_and_the_run_resumes(either, endpoint, undisturbed):
    endpoint.interfere = lambda body: (
        (429, {"error": {"message": "Slow down."}}) if occludes_last_sample(body) else None
    )
    assert "HTTP 429: Slow down." in either.run(*diagnose(endpoint), code=1)[1]

    endpoint.interfere = lambda body: (200, "\x00 nonsense") if "teatime, 2?" in turns_of(body)[0] else None
    either.run(*diagnose(endpoint), code=3)
    *others, last = either.rows("out.jsonl")
    assert (others, last["status"]) == (undisturbed[:2], "failed")
    assert "not a chat completion" in last["reason"]

    endpoint.interfere = lambda body: None
    assert either.run(*diagnose(endpoint))[0] == "1\n"
    assert_unharmed(either, endpoint, undisturbed)
