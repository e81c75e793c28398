"""How sessions and their processes begin and end."""

import contextlib
import re
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from subprocess import DEVNULL, PIPE

import psutil

from dea.testing.client import Dea, serve
from dea.testing.processes import family_of, started_by, survivors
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


@contextlib.contextmanager
def outsider(dea: Dea, subject: Subject, *, stopped: bool) -> Iterator[subprocess.Popen[bytes]]:
    """A program that dea did not start, attached to, with a breakpoint that each line of its input hits."""
    console = subject.program(dea.project, "console")
    argv = [*subject.interpreter(), str(dea.project / console.start["program"])]
    with subprocess.Popen(argv, stdin=PIPE, stdout=DEVNULL, stderr=PIPE, bufsize=0) as process:
        assert process.stdin and process.stderr  # noqa: PT018
        try:
            process.stderr.readline()
            sid = dea.session_start(backend=subject.backend, attach=process.pid, timeout=60)["sid"]
            dea.breakpoint_set(sid=sid, at=console.at("count"))
            process.stdin.write(b"Ada\n")
            assert console.is_at(dea.session_wait(sid=sid, timeout=60), "count")
            if not stopped:
                assert dea.run_continue(sid=sid, timeout=0.1)["state"] == "running"
            yield process
        finally:
            process.kill()


def kill_a_busy_server(project: Path, subject: Subject, patience: float = 10) -> float:
    """It has a stopped and a running program that it started, and the same attached. Returns how long they took."""
    with serve(project) as dea, contextlib.ExitStack() as stack:
        server, _ = start_family(dea, subject)
        attaches = subject.attaches and "attach" in dea.whole(dea.session_capabilities())["capabilities"]["native"]
        subject.require_attach()
        assert dea.session_start(**subject.program(project, "spin").start, wait_for="spinning")["state"] == "running"
        attached = [stack.enter_context(outsider(dea, subject, stopped=it)) for it in (True, False) if attaches]
        started = started_by(server)
        server.kill()
        killed = time.monotonic()
        assert not survivors(started, patience)
        took = time.monotonic() - killed
        for process in attached:
            process.communicate(b"Alan\nGrace\n", timeout=30)
            assert process.returncode == 3  # its count of lines
    return took


def test_killing_the_server_ends_what_it_started_and_frees_the_rest(server: Dea, subject: Subject) -> None:
    kill_a_busy_server(server.project, subject)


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
