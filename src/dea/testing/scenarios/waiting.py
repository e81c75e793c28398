"""Waiting, pausing and cancelling: no stop is lost."""

import threading

from dea.testing.client import Dea
from dea.testing.subject import Load, Program


def until_stopped(dea: Dea) -> None:
    """Watches from the side, so that no call is waiting for the stop."""
    while dea.session_list()["sessions"][0]["state"] != "stopped":
        pass


def blocked(dea: Dea, load: Load) -> Program:
    console = load("console")
    dea.session_start(**console.start, breakpoints=[console.at("count")], wait_for=r"name\? ")
    return console


def stop_unawaited(dea: Dea, spin: Program) -> None:
    dea.session_start(**spin.start, wait_for="spinning")
    assert dea.run_continue(timeout=0.05)["state"] == "running"
    dea.breakpoint_set(at=spin.at("loop"))
    until_stopped(dea)


def test_a_stop_after_a_timeout_is_delivered_once_and_without_resuming(dea: Dea, load: Load) -> None:
    stop_unawaited(dea, load("spin"))
    delivered = dea.run_continue()
    assert (delivered["stop"], delivered["pending"]) == (1, True)
    assert dea.value("ticks") == delivered["vars"]["ticks"]
    following = dea.run_continue()
    assert (following["stop"], "pending" in following) == (2, False)
    assert int(dea.value("ticks")) == int(delivered["vars"]["ticks"]) + 1


def test_looking_at_a_pending_stop_delivers_it(dea: Dea, load: Load) -> None:
    spin = load("spin")
    stop_unawaited(dea, spin)
    answer = dea.state_eval(expr="running")
    assert (answer["value"], answer["stop"]) == ("1", 1)
    step = dea.run_step()
    assert (step["stop"], "pending" in step, "vars" in step) == (2, False, True)


def cancel_a_step(dea: Dea) -> None:
    """Once the server has reported progress on it."""
    waiting = threading.Event()

    async def on_progress(*_: object) -> None:
        waiting.set()

    call = dea.begin("run_step", on_progress=on_progress, timeout=100)
    assert waiting.wait(60), "no progress was reported"
    call.cancel()


def test_a_cancelled_step_goes_on_and_keeps_its_baseline(dea: Dea, load: Load) -> None:
    console = load("console")
    dea.session_start(**console.start, breakpoints=[console.at("read")])
    cancel_a_step(dea)
    stop = dea.run_continue(input="Ada\n")
    assert (stop["stop"], stop["base"], stop["reason"]) == (2, 1, "step")


def test_a_cancelled_call_delivers_nothing(dea: Dea, load: Load) -> None:
    spin = load("spin")
    dea.session_start(**spin.start, breakpoints=[spin.at("spin")])
    cancel_a_step(dea)
    dea.breakpoint_set(at=spin.at("tick"))
    until_stopped(dea)
    delivered = dea.run_continue()
    assert (delivered["stop"], delivered["pending"], delivered["out"]) == (2, True, "spinning\n")


def test_pause_shows_the_users_frame_even_inside_a_blocking_call(dea: Dea, load: Load) -> None:
    console = blocked(dea, load)
    stop = dea.run_pause()
    assert stop["reason"] == "pause"
    assert stop["vars"]["lines"] == "0"
    assert dea.run_pause()["stop"] == stop["stop"]
    assert console.is_at(dea.run_continue(input="Ada\n"), "count")


def test_pause_ends_another_calls_wait(dea: Dea, load: Load) -> None:
    dea.session_start(**load("spin").start, wait_for="spinning")
    waiting = dea.begin("run_continue", timeout=100)
    dea.session_list()
    assert dea.run_pause()["stop"] == waiting.result()["stop"] == 1


def test_terminate_ends_another_calls_wait(dea: Dea, load: Load) -> None:
    dea.session_start(**load("spin").start, wait_for="spinning")
    waiting = dea.begin("session_wait", timeout=100)
    dea.session_list()
    dea.session_terminate()
    assert waiting.result()["state"] == "exited"


def test_wait_on_a_stopped_program_gives_the_full_view(dea: Dea, load: Load) -> None:
    loop = load("loop")
    dea.session_start(**loop.start, breakpoints=[f"{loop.at('double')} if index == 5"])
    dea.run_step()
    again = dea.session_wait()
    assert (again["stop"], again["vars"]["item"], "pending" in again) == (2, "10", False)


def test_evaluating_while_running_makes_no_stop(dea: Dea, load: Load) -> None:
    console = blocked(dea, load)
    answer = dea.state_eval(expr="lines + 41")
    assert (answer["value"], answer["state"]) == ("41", "running")
    stop = dea.run_continue(input="Ada\n")
    assert stop["stop"] == 1
    assert console.is_at(stop, "count")


def test_a_step_survives_a_timeout_and_an_evaluation(dea: Dea, load: Load) -> None:
    console = load("console")
    dea.session_start(**console.start, breakpoints=[console.at("read")])
    assert dea.run_step(timeout=0.2)["state"] == "running"
    assert dea.value("lines") == "0"
    stop = dea.run_continue(input="Ada\n")
    assert (stop["stop"], stop["reason"]) == (2, "step")
    assert int(stop["at"].split()[0].rpartition(":")[2]) > console.line("read")


def test_calls_in_the_wrong_state_name_the_way_out(dea: Dea, load: Load) -> None:
    blocked(dea, load)
    for tool in ("run_step", "state_stack", "state_inspect"):
        assert "run_pause" in dea.refuses("wrong_state", tool)["hint"]
    assert dea.run_continue(eof=True)["exit_code"] == 0
    for tool in ("run_continue", "run_step", "run_pause", "state_stack"):
        assert "session_restart" in dea.refuses("wrong_state", tool)["hint"]
    assert dea.session_wait()["exit_code"] == 0


def test_a_sample_finds_the_busy_function_and_leaves_it_running(dea: Dea, load: Load) -> None:
    spin = load("spin")
    dea.session_start(**spin.start, wait_for="spinning")
    reply = dea.state_stack(sample=0.5)
    assert reply["state"] == "running"
    assert f"% {spin.source}:" in reply["hot"][0]
    assert dea.run_pause()["stop"] == 1
