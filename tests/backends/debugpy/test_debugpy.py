import contextlib
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import textwrap
import venv

import psutil
import pytest

from dea.testing import family_of, survivors
from dea.testing.processes import started_by
from harness.pythons import find_python
from harness.subject import TESTS, need

SPIN = TESTS / "programs" / "python" / "spin.py"


@pytest.fixture
def start(dea, request):
    def start(source, **arguments):
        program = dea.project / f"{request.node.originalname[5:30]}.py"
        program.write_text(textwrap.dedent(source).lstrip())
        arguments["breakpoints"] = [it.format(program.name) for it in arguments.get("breakpoints", ())]
        return dea.call("session_start", program=program.name, backend="debugpy", **arguments)

    return start


@contextlib.contextmanager
def running(*argv):
    with subprocess.Popen(
        [sys.executable, "-u", *argv], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            process.first_line = process.stdout.readline()
            yield process
        finally:
            process.kill()


def ports_of(processes):
    connections = []
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):  # the gdb that injects debugpy ends by itself
            connections += process.net_connections()
    return [it.laddr for it in connections if it.status == psutil.CONN_LISTEN]


def framed(message):
    text = json.dumps({"seq": 1, **message}).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(text), text)


def test_pdb_stays_the_default_for_a_launch(dea):
    assert dea.session_capabilities(program=str(SPIN))["backend"] == "pdb"


def test_the_programs_environment_needs_no_debugpy(dea, start, tmp_path):
    venv.create(tmp_path)
    start("import sys\nprint(sys.prefix)\n", runtime=str(tmp_path), breakpoints=["{}:2"])
    assert dea.value("sys.prefix") == repr(str(tmp_path))
    assert not list(tmp_path.rglob("debugpy*"))


def test_looking_runs_none_of_the_programs_code(dea, start):
    source = """
        class Costly:
            reads = 0
            def __init__(self): self.size = 1
            def __repr__(self): Costly.reads += 1
            @property
            def total(self): Costly.reads += 1
        item = Costly()
        print(item.size)
    """
    assert start(source, breakpoints=["{}:8"])["vars"] == {"item": "Costly(size=1)"}
    assert dea.state_inspect(path="item")["vars"] == {"item.size": "1"}
    assert dea.value("Costly.reads") == "0"


def test_throw_stops_once_for_a_subclass_and_an_uncaught_one_gives_its_cause(dea, start):
    source = """
        def find(): return {}['vat']
        def rate(): return find()
        try: int('x')
        except ValueError: pass
        try: rate()
        except KeyError as error: raise RuntimeError('no rate') from error
    """
    thrown = start(source, breakpoints=["throw:LookupError"])
    assert (thrown["bp"], thrown["exception"], thrown["at"].split()[1]) == (1, "KeyError: 'vat'", "find")
    fatal = dea.run_continue()
    assert ("bp" in fatal, fatal["exception"]) == (False, "RuntimeError: no rate")
    assert fatal["message"].startswith("caused by KeyError")
    assert dea.run_continue()["exit_code"] == 1


def test_an_exception_that_a_library_swallows_stops_as_it_escapes(dea, start):
    source = """
        from concurrent.futures import ThreadPoolExecutor
        def share(people): return 100 / people
        with ThreadPoolExecutor() as pool: pool.submit(share, 0)
    """
    stop = start(source, breakpoints=["throw:escaping"])
    assert (stop["bp"], stop["vars"]) == (1, {"people": "0"})
    assert dea.run_continue()["exit_code"] == 0


def test_a_qualified_name_picks_one_function_and_may_be_a_librarys(dea, start):
    source = """
        import json
        class A:
            def run(self, n): return n
        class B:
            def run(self, n): return n
        A().run(1), B().run(2), json.dumps([3])
    """
    assert start(source, breakpoints=["B.run", "json.dumps"])["vars"]["n"] == "2"
    assert dea.run_continue()["vars"]["obj"] == "[3]"


def test_deas_own_threads_stay_unseen_under_sys_monitoring(dea, start):
    start("n = 1\nn = {}[n]\n", runtime=need(find_python("3.13"), "Python 3.13"), breakpoints=["throw"])
    assert dea.value("n") == "1"
    fatal = dea.run_continue()
    assert (fatal["exception"], "thread" in fatal) == ("KeyError: 1", False)


def test_a_thread_that_wakes_during_a_pause_still_hits_the_next_line(dea, start, tmp_path):
    os.mkfifo(gate := tmp_path / "gate")
    start(
        "import os, sys\nprint('waiting'); os.open(sys.argv[1], os.O_RDONLY)\nn = 1\n",
        args=[str(gate)],
        breakpoints=["{}:3"],
        wait_for="waiting",
    )
    assert dea.run_pause()["reason"] == "pause"
    gate.write_text("")
    while dea.value("__import__('threading').current_thread().name") != "'MainThread'":
        pass  # until it has woken, and takes requests
    assert dea.run_continue()["bp"] == 1


def test_a_call_of_breakpoint_stops(dea, start):
    stop = start("n = 1\nbreakpoint()\nn = 2\n")
    assert (stop["reason"], stop["vars"]) == ("breakpoint", {"n": "1"})


def test_a_syntax_error_is_named_before_anything_runs(start):
    assert re.search(r"\.py:2 SyntaxError", start("print(1)\nx = = 1\n")["message"])


FORKS = """
    import multiprocessing, sys
    def work(n):
        print(n * 2)
    if __name__ == '__main__':
        child = multiprocessing.get_context(sys.argv[1]).Process(target=work, args=(21,))
        child.start()
        child.join()
"""


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_children_run_free_and_that_is_said(start, method):
    end = start(FORKS, args=[method], breakpoints=["{}:3"])
    assert (end["exit_code"], end["out"]) == (0, "42\n")
    assert "child process" in end["warn"][0]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_followed_child_is_a_session_with_the_same_breakpoints(dea, start, method):
    stop = start(FORKS, args=[method], breakpoints=["{}:3"], options=["follow=true"])
    parent = dea.whole(dea.session_list())["sessions"][0]["sid"]
    assert (stop["sid"] != parent, stop["bp"], stop["vars"]) == (True, 1, {"n": "21"})
    ended = dea.run_continue(sid=stop["sid"])
    assert (ended["state"], "exit_code" in ended) == ("exited", False)
    assert dea.session_wait(sid=parent)["exit_code"] == 0


def test_a_launch_leaves_no_port_open_and_no_secret_in_the_program(dea):
    pid = dea.session_start(program=str(SPIN), backend="debugpy", wait_for="spinning")["pid"]
    assert ports_of(family_of(pid)[1]) == []
    assert dea.value("[it for it in __import__('os').environ.values() if 'access-token' in it]") == "[]"


def test_the_ports_for_followed_children_turn_a_stranger_away(dea):
    pid = dea.session_start(program=str(SPIN), backend="debugpy", options=["follow=true"], wait_for="spinning")["pid"]
    as_program = framed(
        {
            "type": "response",
            "request_seq": 1,
            "command": "pydevdAuthorize",
            "success": True,
            "body": {"clientAccessToken": "guess"},
        }
    )
    as_client = framed({"type": "request", "command": "initialize", "arguments": {"adapterID": "stranger"}})
    heard = []
    for port in ports_of(family_of(pid)[1]):
        with socket.create_connection(port, timeout=20) as stranger, contextlib.suppress(ConnectionError):
            heard.append(b"")
            stranger.sendall(as_client)
            while more := stranger.recv(4096):
                heard[-1] += more
                if b"pydevdAuthorize" in more:
                    stranger.sendall(as_program)
    assert sorted(b"pydevdAuthorize" in it for it in heard) == [False, True]
    assert not any(b"supports" in it or b"pydevdSystemInfo" in it for it in heard)
    assert dea.value("6 * 7") == "42"


def test_no_hit_is_missed_while_other_breakpoints_change(dea, start, tmp_path):
    source = """
        import os, sys
        sys.setswitchinterval(1e-5)
        hits, rounds = [], 0
        def count():
            return 1
        print('counting')
        while not os.path.exists(sys.argv[1]): rounds += count()
        print(rounds - len(hits))
    """
    start(source, args=[str(tmp_path / "done")], breakpoints=["{}:5 if hits.append(1)"], wait_for="counting")
    for _ in range(3):
        dea.breakpoint_remove(id=dea.breakpoint_set(at="no_hit_is_missed_while_ot.py:1")["bp"])
    (tmp_path / "done").touch()
    assert dea.session_wait()["exit_code"] == 0
    assert dea.output() == "counting\n0\n"


def test_an_attached_program_has_no_port_and_outlives_its_adapter_with_its_children(dea, tmp_path):
    need(shutil.which("gdb"), "gdb")
    source = """\
        import subprocess, sys
        print("ready")
        for line in sys.stdin:
            print(subprocess.call([sys.executable, "-c", line]))
    """
    (program := tmp_path / "parent.py").write_text(textwrap.dedent(source))
    with running(program) as process:
        dea.session_start(attach=str(process.pid), timeout=60)
        dea.breakpoint_set(at=f"{program}:4 if '5' in line")
        print("exit(4)", "exit(5)", sep="\n", file=process.stdin, flush=True)
        assert (dea.session_wait(timeout=60)["bp"], process.stdout.readline()) == (1, "4\n")
        known = {it: it.as_dict(["cwd", "cmdline"], ad_value=()) for it in psutil.Process().children()}
        server = next(it for it, facts in known.items() if str(dea.project) in (facts["cwd"], *facts["cmdline"]))
        started = started_by(server)
        assert ports_of([*started, psutil.Process(process.pid)]) == []
        next(it for it in started if it.cmdline()[-1].endswith("adapter.py")).kill()
        assert process.communicate("exit(5)\n", timeout=60)[0] == "5\n5\n"


def test_attach_by_pid_then_detach_and_attach_again_to_kill(dea):
    need(shutil.which("gdb"), "gdb")
    with running(SPIN) as process:
        stop = dea.session_start(attach=str(process.pid), breakpoints=[f"{SPIN}:/@tick/"], timeout=60)
        assert int(stop["vars"]["ticks"]) > 0
        assert dea.session_list()["sessions"][0]["backend"] == "debugpy"
        assert "gdb" not in str(stop).lower()
        dea.state_eval(expr="print(6 * 7)")
        assert dea.output() == "42\n"
        assert dea.session_terminate() == {"state": "detached"}
        dea.session_start(attach=str(process.pid), timeout=60)
        dea.session_terminate()  # while debugpy's injector may still be at work
        dea.refuses("bad_argument", "session_start", attach=str(process.pid), breakpoints=["tick if ="], timeout=60)
        dea.end_sessions()
        again = dea.session_start(attach=str(process.pid), breakpoints=[f"{SPIN}:/@tick/"], timeout=60)
        assert int(again["vars"]["ticks"]) > int(stop["vars"]["ticks"])
        dea.session_terminate(kill=True)
        assert process.wait(20) is not None


def test_connect_with_the_sources_in_another_folder(dea, tmp_path):
    source = textwrap.dedent("""\
        import debugpy, subprocess, sys
        print(debugpy.listen(("127.0.0.1", 0))[1])
        debugpy.wait_for_client()
        code = subprocess.call([sys.executable, "-c", "raise SystemExit(5)"])
        print("served", code)
        code = None
    """)
    for folder in (tmp_path, dea.project):
        (folder / "served.py").write_text(source)
    with running(tmp_path / "served.py") as process:
        address, mapping = f"127.0.0.1:{process.first_line}", f"source_map={tmp_path}=."
        stop = dea.session_start(connect=address, backend="debugpy", options=[mapping], breakpoints=["served.py:5"])
        assert (stop["at"], stop["vars"]) == ("served.py:5 <module>", {"code": "5"})
        dea.run_step()
        assert dea.session_terminate() == {"state": "detached"}
        assert (process.wait(20), process.stdout.read()) == (0, "served 5\n")


def test_a_port_where_nothing_listens(dea):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        assert "refused" in dea.refuses("launch_failed", "session_start", connect=address, backend="debugpy")["message"]


def test_an_adapter_that_is_killed_ends_the_session_and_the_program(dea):
    pid = dea.session_start(program=str(SPIN), backend="debugpy", wait_for="spinning")["pid"]
    _, started = family_of(pid)
    next(it for it in started if it.cmdline()[-1].endswith("adapter.py")).kill()
    assert "SIGKILL" in dea.refuses("backend_crashed", "session_wait")["message"]
    assert not survivors([*started])
    assert not psutil.pid_exists(pid)


def test_raw_requests_keep_the_session_true(dea, start):
    start("n = 1\nn = 2\nn = 3\n", breakpoints=["{}:2"])
    assert '"result":"11"' in dea.debugger_command(command="evaluate", arguments='{"expression": "n + 10"}')["text"]
    dea.refuses("unsupported", "debugger_command", command="setBreakpoints")
    dea.debugger_command(command="next")
    assert dea.session_wait()["changed"] == {"n": ["1", "2"]}
