"""How sessions and their processes begin and end."""

import re

import psutil

from dea.testing.client import Dea, serve
from dea.testing.processes import family_of, survivors
from dea.testing.subject import Load, Subject


def start_family(dea: Dea, subject: Subject) -> tuple[psutil.Process, list[psutil.Process]]:
    """Returns the server, and every process that it has started: the program's detached child is one."""
    family = subject.program(dea.project, "family")
    stop = dea.session_start(**family.start, breakpoints=[family.at("wait")])
    server, started = family_of(dea.session_list()["sessions"][0]["pid"])
    assert int(re.findall(r"child (\d+)", stop["out"])[0]) in [process.pid for process in started]
    return server, started


def test_terminate_leaves_no_process(dea: Dea, subject: Subject) -> None:
    _, started = start_family(dea, subject)
    dea.session_terminate()
    assert not survivors(started, timeout=0)


def test_an_exit_leaves_no_process(dea: Dea, subject: Subject) -> None:
    _, started = start_family(dea, subject)
    assert dea.run_continue(eof=True)["state"] == "exited"
    assert not survivors(started)


def test_closing_the_client_leaves_no_process(server: Dea, subject: Subject) -> None:
    with serve(server.project) as dea:
        process, started = start_family(dea, subject)
    assert not survivors([process, *started])


def test_killing_the_server_leaves_no_process(server: Dea, subject: Subject) -> None:
    with serve(server.project) as dea:
        process, started = start_family(dea, subject)
        process.kill()
        assert not survivors(started)


def test_a_program_that_is_killed_is_reported_as_exited(dea: Dea, load: Load) -> None:
    running = dea.session_start(**load("spin").start, wait_for="spinning")
    psutil.Process(running["pid"]).kill()
    end = dea.session_wait()
    assert end["state"] == "exited"
    assert end.get("signal") == "SIGKILL" or end.get("exit_code") != 0


def test_restart_keeps_the_breakpoints_and_the_old_session(dea: Dea, load: Load) -> None:
    loop = load("loop")
    old = dea.session_start(**loop.start, breakpoints=[loop.at("call")])["sid"]
    dea.breakpoint_set(at=loop.at("add"), condition="index == 3")
    dea.breakpoint_remove(id=1)
    stop = dea.session_restart()
    assert (stop["stop"], stop["bp"], stop["vars"]["index"]) == (1, 2, "3")
    assert {it["sid"]: it["state"] for it in dea.whole(dea.session_list())["sessions"]} == {
        old: "exited",
        stop["sid"]: "stopped",
    }


def test_sessions_are_independent(dea: Dea, load: Load) -> None:
    loop = load("loop")
    first, second = (
        dea.session_start(**loop.start, breakpoints=[f"{loop.at('add')} if index == {n}"])["sid"] for n in (3, 8)
    )
    assert first in dea.refuses("ambiguous", "run_step")["message"]
    assert (dea.value("index", sid=first), dea.value("index", sid=second)) == ("3", "8")
    dea.session_list(select=first)
    assert dea.value("index") == "3"
    dea.session_terminate()
    assert dea.value("index") == "8"
