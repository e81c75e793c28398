"""On Python 3.14, pdb attaches to a running program with no port, and leaves nothing behind in it."""

import contextlib
import platform
import subprocess
import sys
import time

import psutil
import pytest

from dea.api import Target
from dea.sessions.starting.catalog import Catalog
from dea.testing.scenarios.lifetime import kill_a_busy_server
from harness.pythons import find_python
from harness.subject import need
from subjects.pdb import Pdb

pytestmark = pytest.mark.skipif(
    (sys.platform, platform.machine()) != ("linux", "x86_64"), reason="only there is a blocked read interrupted"
)


@pytest.fixture
def python():
    return need(find_python("3.14"), "Python 3.14")


@contextlib.contextmanager
def running(dea, program, *interpreter):
    """Yields the process, once it has printed a line."""
    argv, pipe = [*interpreter, "-u", str(dea.project / program.source)], subprocess.PIPE
    with subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=pipe, text=True, bufsize=1) as process:
        try:
            process.stdout.readline()
            yield process
        finally:
            process.kill()


def answer(process, line):
    process.stdin.write(f"{line}\n")
    return process.stdout.readline().strip()


def eventually(test):
    """Nothing announces the end of another process's thread."""
    deadline = time.monotonic() + 10
    while not test() and time.monotonic() < deadline:
        time.sleep(0.01)
    return test()


SERVICE = """
    import atexit, os, signal, sys, threading
    def double(n):
        n += 0
        return n * 2 + 1  # @double
    def state():
        hooks = sys.breakpointhook, sys.excepthook, threading.excepthook, os.closerange, sys.gettrace(), sys.stdout
        return (
            *(hooks, signal.getsignal(signal.SIGURG), sys._getframe(1).f_trace, atexit._ncallbacks()),
            *([sys.monitoring.get_tool(it) for it in range(6)], sys.meta_path[:], sys.path[:], dict(os.environ)),
            *(sorted(os.listdir("/proc/self/fd")), [it for it in sys.modules if "dea" in it]),
            [it for it in sys.path_importer_cache if "backends" in it],
            double.__code__.co_code == pristine,
        )
    pristine = double.__code__.co_code
    before = state()
    print("ready")
    for line in sys.stdin:  # @read
        if line.strip().isdecimal():
            print(double(int(line)))
        else:
            print([it for it in zip(before, state()) if it[0] != it[1]])
"""


def test_a_blocked_program_is_debugged_and_left_as_it_was(dea, write, python, folder):
    program = write(SERVICE)
    with running(dea, program, python) as process:
        mapped = Target(root=folder, cwd=folder, attach=process.pid, options={"source_map": "/app=."})
        assert not Catalog().named("pdb").suits(mapped)  # which leaves it to debugpy
        stop = dea.session_start(attach=process.pid, stop_on_entry=True, timeout=60)
        assert (stop["reason"], program.is_at(stop, "read")) == ("entry", True)
        assert dea.session_list()["sessions"][0]["backend"] == "pdb"
        assert not psutil.Process(process.pid).net_connections("inet")
        dea.breakpoint_set(at=program.at("double"), condition="n == 7")
        dea.breakpoint_set(at="output:/never/")
        dea.run_continue(timeout=0)
        assert answer(process, 1) == "3"
        process.stdin.write("7\n")
        assert dea.session_wait()["vars"] == {"n": "7"}
        assert dea.session_terminate() == {"state": "detached"}
        assert process.stdout.readline() == "15\n"
        assert answer(process, "state") == "[]"
        assert eventually(lambda: psutil.Process(process.pid).num_threads() == 1)

        dea.session_start(attach=process.pid, timeout=60)
        (folder / "app.py").write_text(program.text.replace("2 + 1", "2"))
        assert dea.session_reload()["reloaded"] == [f"{program.source}:2 double"]
        dea.session_terminate()
        assert answer(process, 7) == "14"

        (folder / "app.py").write_text(program.text.replace("2 + 1", "3"))
        dea.session_start(attach=process.pid, timeout=60)
        assert "edited before" in dea.refuses("unsupported", "session_reload")["message"]
        dea.session_terminate(kill=True)
        assert (process.wait(), process.stderr.read()) == (-9, "")


def test_a_program_that_cannot_be_reached_is_named_and_left_alone(dea, write, python):
    source = """
        import threading
        def read():
            while __import__("sys")._current_frames()[threading.main_thread().ident].f_code.co_name != "join":
                pass
            input("joining\\n")
        reader = threading.Thread(target=read)
        reader.start()
        reader.join()
    """
    program, old = write(source), need(find_python("3.13"), "Python 3.13")
    for interpreter, code, words in [
        ([old], "unsupported", "runs 3.13"),
        ([python, "-X", "disable-remote-debug"], "launch_failed", "not enabled"),
        ([python], "timeout", "blocked in a lock"),
    ]:
        with running(dea, program, *interpreter) as process:
            refusal = dea.refuses(code, "session_start", attach=process.pid, backend="pdb", timeout=60)
            assert (words in refusal["message"], "debugpy" in refusal["hint"]) == (True, True)
            assert (process.communicate("\n"), process.returncode) == (("", ""), 0)


def test_an_attached_program_outlives_the_server(server):
    (subject := Pdb("3.14")).require()
    kill_a_busy_server(server.project, subject)
