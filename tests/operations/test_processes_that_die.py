import signal

import pytest

from tests.operations.scenario import A_MINUTE, asked_again, assert_unharmed, diagnose
from tests.processes import wait_until

pytestmark = pytest.mark.slow

STAGES = ["prepare", "explain", "label", "summarise", "locate", "occlude", "estimate", "confirm"]


def test_a_worker_killed_at_every_stage_ends_with_the_results_of_an_undisturbed_run(either, endpoint, undisturbed):
    dooms = [either.home / f"die-at-{stage}" for stage in STAGES]
    for doom in dooms:
        doom.touch()

    with either.running(*diagnose(endpoint)) as command:
        for doom in dooms:
            wait_until(lambda doom=doom: not doom.exists(), A_MINUTE)
        assert command.wait(A_MINUTE) == 0

    assert either.rows("out.jsonl") == undisturbed
    assert asked_again(endpoint) == []


def test_another_worker_takes_over_within_a_minute_of_a_kill(on_server, stack, endpoint, gate, undisturbed):
    doomed = stack.enter_context(on_server.running("worker"))
    command = stack.enter_context(on_server.running(*diagnose(endpoint)))
    gate.wait()
    stack.enter_context(on_server.running("worker"))

    doomed.kill()
    doomed.wait()
    gate.open()

    # All that the dead worker can have sent is eight requests at a time.
    wait_until(lambda: gate.arrivals > 8, A_MINUTE)
    assert command.wait(A_MINUTE) == 0
    assert_unharmed(on_server, endpoint, undisturbed)


def test_a_sample_that_always_kills_its_worker_fails_alone_and_can_be_retried(either, endpoint, undisturbed):
    (either.home / "die-on-1").touch()

    either.run(*diagnose(endpoint), code=3)
    first, *others = either.rows("out.jsonl")
    (either.home / "die-on-1").unlink()
    out, _ = either.run(*diagnose(endpoint))

    assert (first["status"], others) == ("failed", undisturbed[1:])
    assert "worker died" in first["reason"]
    assert (out, either.rows("out.jsonl")) == ("1\n", undisturbed)
    assert asked_again(endpoint) == []


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_the_same_command_takes_up_a_run_whose_command_was_stopped(either, endpoint, gate, undisturbed, ending):
    # A shell's background jobs ignore SIGINT, and their children would too.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with either.running(*diagnose(endpoint)) as command:
        gate.wait()
        command.send_signal(ending)
        command.wait()
    gate.open()

    out, _ = either.run(*diagnose(endpoint), timeout=A_MINUTE)

    assert out == "1\n"
    assert_unharmed(either, endpoint, undisturbed)
