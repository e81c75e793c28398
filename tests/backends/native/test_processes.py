import os
import re

import psutil
import pytest

from backends.native.builds import gdbserver, lldb_server, running
from dea.testing import serve, survivors


@pytest.fixture
def service(build):
    return build("service.c")


@pytest.fixture
def process(dea, service):
    with running(dea.project / "service") as process:
        assert process.stdout.readline() == "ready\n"
        yield process


def answer(process, request):
    process.stdin.write(request)
    process.stdin.flush()
    return process.stdout.readline()


def test_attach_debug_and_detach(dea, backend, service, process):
    assert dea.session_start(backend=backend, attach=process.pid)["state"] == "running"
    assert answer(process, "a") == "a1\n"
    dea.breakpoint_set(at=service.at("serve"))
    dea.breakpoint_set(at="watch:served")
    process.stdin.write("b")
    process.stdin.flush()
    assert dea.session_wait()["vars"] == {"request": "98"}
    dea.state_eval(expr="served", assign="10")
    assert dea.session_terminate() == {"state": "detached"}
    assert process.stdout.readline() == "b11\n"
    assert answer(process, "c") == "c12\n"


def test_attach_by_name_and_detach_while_it_runs(dea, backend, build):
    name = f"service{os.getpid()}"
    service = build("service.c", output=name)
    with running(dea.project / name) as process:
        process.stdout.readline()
        assert dea.session_start(backend=backend, attach=name, stop_on_entry=True)["reason"] == "entry"
        dea.breakpoint_set(at=service.at("serve"))
        dea.run_continue(timeout=0)
        assert service.is_at(dea.run_pause(), "wait")
        dea.run_continue(timeout=0)
        dea.session_terminate()
        assert answer(process, "a") == "a1\n"


def test_kill_ends_an_attached_process(dea, backend, process):
    dea.session_start(backend=backend, attach=process.pid)
    dea.session_terminate(kill=True)
    assert process.wait(10) == -9


def test_a_session_that_ends_as_it_resumes_lets_go(dea, backend, process):
    for served in range(1, 4):
        dea.session_start(backend=backend, attach=process.pid)
        assert dea.session_terminate() == {"state": "detached"}
        assert answer(process, "a") == f"a{served}\n"


def test_an_attached_process_outlives_a_killed_server(dea, backend, service, process):
    with serve(dea.project) as other:
        other.session_start(backend=backend, attach=process.pid, breakpoints=[service.at("serve")], timeout=0)
        other.breakpoint_set(at="main")
        with open(f"/proc/{process.pid}/status") as status:
            tracer = psutil.Process(int(re.search(r"TracerPid:\s*(\d+)", status.read())[1]))
        next(parent for parent in tracer.parents() if "serve" in parent.cmdline()).kill()
        assert not survivors([tracer])
    assert answer(process, "a") == "a1\n"


def test_a_forbidden_attach_names_its_cause(dea, backend, process):
    dea.session_start(backend=backend, attach=process.pid)
    with serve(dea.project) as other:
        refusal = other.refuses("launch_failed", "session_start", backend=backend, attach=process.pid)
    assert "is tracing it already" in refusal["message"]


def test_connect_to_a_stub(dea, backend, build):
    bank = build("bank.c")
    with {"gdb": gdbserver, "lldb": lldb_server}[backend](dea.project / "bank") as address:
        stop = dea.session_start(**bank.start, connect=address, breakpoints=[bank.at("charge")])
        assert stop["vars"]["fee"] == "3"
        assert dea.run_step()["changed"] == {"account->balance": ["100", "97"]}
        dea.breakpoint_remove(id=1)
        assert (end := dea.run_continue()).get("exit_code") == 0, end
    assert "Cannot connect" in dea.refuses("launch_failed", "session_start", **bank.start, connect=address)["message"]


def test_a_program_under_a_stub_takes_breakpoints_while_it_runs(dea, backend, build):
    spin = build("spin.c")
    with {"gdb": gdbserver, "lldb": lldb_server}[backend](dea.project / "spin") as address:
        assert dea.session_start(**spin.start, connect=address)["state"] == "running"
        dea.breakpoint_set(at=spin.at("tick"))
        assert spin.is_at(dea.session_wait(), "tick")
        dea.breakpoint_remove(id=1)
        dea.run_continue(timeout=0)
        assert dea.run_pause()["reason"] == "pause"
        assert dea.session_terminate(kill=True) == {"state": "ended"}


def test_a_forked_child_runs_free(dea, build):
    forks = build("forks.c")
    stop = dea.session_start(**forks.start, breakpoints=[forks.at("work")])
    assert (stop["vars"], stop["out"]) == ({"role": "2"}, "child gave 41\n")
    assert "child process" in stop["warn"][0]


def test_follow_debugs_the_child(dea, build):
    forks = build("forks.c")
    assert dea.session_start(**forks.start, breakpoints=[forks.at("work")], options=["follow"])["vars"] == {"role": "1"}
    assert dea.run_continue()["exit_code"] == 41


def test_a_file_that_cannot_run_is_refused(dea, build):
    bank = build("bank.c", "-c", output="bank.o")
    (dea.project / "bank.o").chmod(0o644)
    assert "not executable" in dea.refuses("launch_failed", "session_start", **bank.start)["message"]
    source = bank.start | {"program": bank.source}
    assert "not a compiled program" in dea.refuses("launch_failed", "session_start", **source)["message"]
    (dea.project / "bank.o").chmod(0o755)
    dea.refuses("launch_failed", "session_start", **bank.start)
