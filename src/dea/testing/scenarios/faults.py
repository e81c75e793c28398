"""A debugger that is killed or frozen."""

import psutil

from dea.testing.client import Dea
from dea.testing.processes import family_of, survivors
from dea.testing.subject import Load, Program


def start_spinning(dea: Dea, spin: Program) -> tuple[list[psutil.Process], list[psutil.Process]]:
    """Returns all the processes of the one live session, and those that are its debugger.

    If the debugger lives in the program, that is the program.
    """
    dea.session_start(**spin.start, breakpoints=[spin.at("loop")])
    pid = dea.session_list()["sessions"][-1]["pid"]
    server, started = family_of(pid)
    debuggers = [child for guardian in server.children() for child in guardian.children()]
    return started, [it for it in debuggers if it.pid != pid] or debuggers


def test_a_debugger_that_is_killed_ends_its_session(dea: Dea, load: Load) -> None:
    started, debuggers = start_spinning(dea, load("spin"))
    dea.breakpoint_remove(id=1)
    assert dea.run_continue(timeout=0.1)["state"] == "running"
    for debugger in debuggers:
        debugger.kill()
    end = dea.call("session_wait")
    assert end.get("error") == "backend_crashed" or (end["state"] == "exited" and end.get("exit_code") != 0)
    assert not survivors(started)
    assert dea.output() == "spinning\n"
    assert dea.state_inspect(stop=1)["vars"]["ticks"] == "0"


def test_a_frozen_debugger_loses_no_stop_and_can_be_ended(dea: Dea, load: Load) -> None:
    started, debuggers = start_spinning(dea, load("spin"))
    for debugger in debuggers:
        debugger.suspend()
    assert dea.run_continue(timeout=0.1)["state"] == "running"
    for debugger in debuggers:
        debugger.resume()
    assert dea.session_wait()["stop"] == 2
    assert dea.value("ticks") == "1"
    for debugger in debuggers:
        debugger.suspend()
    assert dea.session_terminate() == {"state": "ended"}
    assert not survivors(started, timeout=0)
