"""Each order in which a stop, a pause, an evaluation and a cancellation can meet."""

import asyncio
import contextlib

import pytest

from dea.api import Crashed, DeaError, Exited, Resumed

pytestmark = pytest.mark.anyio


async def test_a_stop_that_no_call_waited_for_is_delivered_once_and_not_left(scripted):
    debuggee = await scripted.running("sum.py:4")
    debuggee.arrive()
    (process,) = scripted.workspace.sessions
    await process.session.wait(lambda: not process.is_busy, 60)
    held = await scripted.call("run_step")
    assert (held["stop"], held["at"], held["pending"], debuggee.calls) == (2, "sum.py:4", True, [])
    assert "pending" not in await scripted.call("session_wait")


async def test_a_program_that_leaves_a_stop_before_that_is_held_is_running(scripted):
    debuggee = await scripted.running("sum.py:3")
    debuggee.arrive()
    debuggee.emit(Resumed())
    assert (await scripted.call("session_wait", timeout=0.05))["state"] == "running"
    debuggee.arrive()
    assert ((stop := await scripted.call("session_wait"))["stop"], stop["vars"]["n"]) == (2, "2")


async def test_a_cancelled_wait_loses_no_stop(scripted):
    debuggee = await scripted.running("sum.py:4")
    waiting = scripted.begin("session_wait")
    await asyncio.sleep(0)
    debuggee.arrive()
    waiting.cancel()
    assert (await scripted.call("session_wait"))["at"] == "sum.py:4"


async def test_a_pause_that_comes_after_a_breakpoint_has_answered_it_is_not_reported(scripted):
    debuggee = await scripted.running("sum.py:2 hits 1", "sum.py:4")
    pausing = scripted.begin("run_pause")
    await debuggee.until_called("pause")
    debuggee.arrive()
    assert (await pausing)["reason"] == "breakpoint"
    continuing = scripted.begin("run_continue")
    await debuggee.until_called("resume")
    debuggee.held = False
    debuggee.interrupt()
    assert ((reply := await continuing)["stop"], reply["at"]) == (3, "sum.py:4")


async def test_a_hit_that_its_count_skips_answers_a_pause(scripted):
    debuggee = await scripted.running("sum.py:3 hits 4")
    pausing = scripted.begin("run_pause")
    await debuggee.until_called("pause")
    debuggee.arrive()
    assert ((reply := await pausing)["reason"], reply["at"], "bp" in reply) == ("pause", "sum.py:3", False)


async def test_the_hit_of_a_breakpoint_that_was_removed_on_its_way_is_passed_over(scripted):
    debuggee = await scripted.running("sum.py:2")
    report, debuggee.emit = debuggee.emit, (on_its_way := []).append
    debuggee.arrive()
    await scripted.call("breakpoint_remove", id="2")
    debuggee.emit, debuggee.held = report, False
    report(*on_its_way)
    assert (await scripted.call("session_wait"))["exit_code"] == 0


async def test_an_evaluation_pauses_a_running_program_only_briefly(scripted):
    debuggee = await scripted.running()
    evaluating = scripted.begin("state_eval", expr="6 * 7")
    await debuggee.until_called("pause")
    debuggee.interrupt()
    assert await evaluating == {"value": "42", "at": "sum.py:1", "state": "running"}
    await debuggee.until_called("resume")


async def test_a_stop_that_overtakes_the_pause_for_an_evaluation_stays_pending(scripted):
    debuggee = await scripted.running("sum.py:4")
    evaluating = scripted.begin("state_eval", expr="total")
    await debuggee.until_called("pause")
    debuggee.arrive()
    assert await evaluating == {"value": "10", "at": "sum.py:4", "state": "stopped"}
    assert (await scripted.call("run_continue"))["pending"]


@pytest.mark.parametrize("end", [Exited(0), Crashed("It died")])
async def test_an_end_that_overtakes_the_pause_for_an_evaluation_answers_it(scripted, end):
    debuggee = await scripted.running()
    evaluating = scripted.begin("state_eval", expr="1")
    await debuggee.until_called("pause")
    debuggee.emit(end)
    assert (await evaluating)["error"] == "wrong_state"


async def test_a_move_that_is_refused_leaves_the_stop_as_it_was(scripted):
    await scripted.start("sum.py:3")
    scripted.backend.debuggee.refusal = DeaError("unsupported", "Not from here", "Continue")
    assert (await scripted.call("run_step"))["message"] == "Not from here"
    assert ((reply := await scripted.call("session_wait"))["stop"], reply["vars"]["n"]) == (1, "1")


async def test_a_program_that_turns_out_to_be_dead_at_a_move_has_exited(scripted, caplog):
    await scripted.start("sum.py:3")
    debuggee = scripted.backend.debuggee

    async def resume(move):
        debuggee.emit(Exited(signal="SIGKILL"))
        raise DeaError.exited()

    debuggee.resume = resume
    assert (await scripted.call("run_step"))["signal"] == "SIGKILL"
    assert not caplog.records


async def test_a_move_that_is_not_acknowledged_is_never_repeated(scripted):
    await scripted.start("sum.py:3")
    debuggee = scripted.backend.debuggee
    debuggee.refusal, debuggee.calls = DeaError("timeout", "No answer", "Wait"), []
    assert (await scripted.call("run_step"))["error"] == "outcome_unknown"
    assert ((await scripted.call("run_continue"))["error"], debuggee.calls) == ("wrong_state", ["resume"])


@pytest.mark.parametrize(("tool", "argument"), [("state_eval", "expr"), ("state_inspect", "path")])
async def test_the_debugger_recovers_from_a_cancelled_evaluation_before_the_next_question(scripted, tool, argument):
    await scripted.start("sum.py:4")
    spinning = scripted.begin(tool, **{argument: "spin()"})
    await scripted.backend.debuggee.until_called("spin")
    spinning.cancel()
    assert (await scripted.call("state_eval", expr="total"))["value"] == "10"
    assert scripted.backend.debuggee.calls[-1] == "recovered"


async def test_run_pause_interrupts_an_evaluation_and_the_stop_stays(scripted):
    await scripted.start("sum.py:4")
    spinning = scripted.begin("state_eval", expr="spin()")
    await scripted.backend.debuggee.until_called("spin")
    pauses = await asyncio.gather(scripted.call("run_pause"), scripted.call("run_pause"))
    assert [it["stop"] for it in pauses] == [1, 1]
    assert (await spinning)["message"] == "run_pause interrupted the evaluation"
    assert scripted.backend.debuggee.calls[-1] == "recovered"


async def test_a_session_ends_though_its_backend_has_swallowed_the_cancellation_of_a_move(scripted, monkeypatch):
    monkeypatch.setattr("dea.sessions.process.CLOSE_DEADLINE", 0.1)
    await scripted.start("sum.py:1")
    debuggee = scripted.backend.debuggee

    async def resume(move):
        with contextlib.suppress(asyncio.CancelledError):
            debuggee.emit(Exited(signal="SIGKILL"))
            await asyncio.Future()

    debuggee.resume = resume
    assert (await scripted.call("run_step"))["signal"] == "SIGKILL"
    async with asyncio.timeout(30):
        assert (await scripted.call("session_terminate"))["state"] == "ended"
