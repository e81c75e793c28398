"""The program does under dea what it does alone."""

import re
import subprocess
import sys
import textwrap

import pytest

from harness.pythons import find_python
from harness.subject import need
from harness.systems import posix_only

LIFETIMES = """
    import gc, weakref
    gc.disable()
    class Thing: pass
    def helper(thing):
        return thing
    def use():
        thing = Thing()
        alive.append(weakref.ref(thing))
        first = 1  # @stop
        helper(thing)
        try: {}[first]
        except KeyError: pass
        second = 2  # @later
        return first
    alive = []
    def main():
        for _ in range(TIMES):
            use()
            print("freed" if alive[-1]() is None else "kept")
    main()
"""
LOOKS = {
    "nothing": lambda dea, program: None,
    "step": lambda dea, program: dea.run_step(),
    "steps over a call and an exception": lambda dea, program: dea.run_step(count=5),
    "into and out": lambda dea, program: [dea.run_step(kind=it) for it in ("over", "into", "out", "out")],
    "evaluations": lambda dea, program: [
        dea.call("state_eval", expr=it) for it in ("thing", "thing.no", "[thing for _ in 'a']")
    ],
    "inspection": lambda dea, program: (dea.state_inspect(path="thing", depth=2), dea.state_stack(thread="all")),
    "broken condition": lambda dea, program: dea.run_continue(to=f"{program.at('later')} if thing.no"),
    "false condition": lambda dea, program: dea.run_continue(to=f"{program.at('later')} if not thing or first"),
    "throw": lambda dea, program: dea.run_continue(to="throw:KeyError"),
    "until": lambda dea, program: dea.run_continue(until="second"),
}


def test_what_a_stopped_call_held_is_freed_when_it_returns(dea, debug):
    program, _ = debug(LIFETIMES.replace("TIMES", str(len(LOOKS))))
    for look in LOOKS.values():
        look(dea, program)
        dea.run_continue()
    assert dict(zip(LOOKS, dea.output().split(), strict=True)) == dict.fromkeys(LOOKS, "freed")


def test_what_a_test_has_mocked_is_not_called(dea, debug):
    source = """
        import contextlib
        from unittest import mock
        NAMES = (
            "json.loads json.dumps os.stat os.getcwd os.write os.read os.path.exists os.path.isfile os.path.realpath "
            "time.sleep time.time time.monotonic builtins.open builtins.print socket.socket threading.Thread "
            "re.compile ast.parse select.select"
        )
        def check():
            with contextlib.ExitStack() as stack:
                fakes = {name: stack.enter_context(mock.patch(name)) for name in NAMES.split()[::-1]}
                count = 1  # @stop
                count += 1
                count += 1  # @later
            print("called:", [name for name, fake in fakes.items() if fake.called])
        check()
    """
    program, _ = debug(source)
    assert dea.run_step()["new"]["count"] == "1"
    assert dea.run_continue(to=f"{program.at('later')} if count == 2")["reason"] == "until"
    assert dea.value("count * 21") == "42"
    assert dea.run_continue()["out"] == "called: []\n"


@posix_only
def test_false_conditions_lose_no_update_no_signal_and_no_descriptor(dea, debug):
    source = """
        import os, signal, sys, threading
        def add_up():
            total, lock = 0, threading.Lock()
            def add():
                nonlocal total
                for n in range(500):
                    with lock:  # @shared
                        total += 1
            threads = [threading.Thread(target=add) for _ in range(4)]
            for it in threads: it.start()
            for it in threads: it.join()
            return total
        class Alarm(Exception): pass
        def ring(*_):
            raise Alarm
        def is_due():
            signal.raise_signal(signal.SIGALRM)
        def wait():
            try:
                return str("silent")  # @signalled
            except Alarm:
                return "rang"
        os.closerange(3, 1000)
        files = [open(f"{n}.log", "w+") for n in range(30)]
        sys.setswitchinterval(1e-5)
        signal.signal(signal.SIGALRM, ring)
        print(add_up(), wait(), wait())
        print({os.path.getsize(it.name) for it in files})  # @stop
    """
    _, stop = debug(source, "app.py:/@shared/ if n < 0", "app.py:/@signalled/ if is_due()")
    assert (stop["reason"], dea.run_continue()["exit_code"]) == ("breakpoint", 0)
    assert dea.output() == "2000 rang rang\n{0}\n"


def test_the_projects_files_hide_the_standard_modules_of_their_names(dea, debug, tmp_path):
    names = ["queue", "json", "token", "random", "select", "platform", "signal", "copy", "string", "socket"]
    for name in names:
        (tmp_path / f"{name}.py").write_text("OURS = 1\n")
    source = f"""
        import sys
        files = [it for it in {names} if it not in sys.builtin_module_names]  # Debian builds `select` in
        ours = [it for it in files if hasattr(__import__(it), "OURS")]
        print(len(ours))  # @stop
    """
    debug(source)
    assert dea.value("ours") == dea.value("files") != "[]"
    assert dea.run_continue()["exit_code"] == 0


@posix_only
def test_a_wrapper_of_python_is_run(dea, debug, engine, tmp_path):
    wrapper = tmp_path / "in-staging"
    wrapper.write_text(f'#!/bin/sh\nSTAGE=blue PYTHONPATH=/extra exec {engine["runtime"]} -O "$@"\n')
    wrapper.chmod(0o755)
    debug(
        "import os\nseen = os.environ['STAGE'], os.environ['PYTHONPATH'], __debug__\npass  # @stop",
        runtime=str(wrapper),
    )
    assert dea.value("seen") == "('blue', '/extra', False)"


@pytest.mark.parametrize("backend", ["pdb", "debugpy"])
def test_a_subinterpreter_runs(dea, tmp_path, backend):
    program = tmp_path / "app.py"
    program.write_text(
        "from concurrent import interpreters\nit = interpreters.create()\nit.exec('print(81)')\nit.close()"
    )
    python = need(find_python("3.14"), "Python 3.14")
    end = dea.session_start(program=str(program), backend=backend, runtime=python, timeout=60)
    assert (end["exit_code"], dea.output()) == (0, "81\n")


def test_under_gevent_a_stop_holds_every_greenlet(dea, start, tmp_path):
    source = """
        from gevent import monkey; monkey.patch_all()
        import gevent, time
        ticks = [0]
        def tick():
            while True:
                ticks[0] += 1
                time.sleep(0.001)
        def serve(n):
            time.sleep(0.01)
            before = ticks[0]
            n += 1
            print(ticks[0] - before)
        gevent.spawn(tick)
        gevent.spawn(serve, 5).join()
    """
    start(source, breakpoints=[f"{tmp_path / 'test_app.py'}:11"])
    assert dea.value("n * 2") == "10"
    assert dea.run_step()["changed"] == {"n": ["5", "6"]}
    assert (dea.run_continue()["exit_code"], dea.output()) == (0, "0\n")


def test_a_pause_in_a_deadlock_shows_a_blocked_line(dea, start):
    source = """
        import threading
        left, right, both = threading.Lock(), threading.Lock(), threading.Barrier(3)
        def eat(first, second):
            with first:
                both.wait()
                second.acquire(print("hungry") or True)
        guests = [threading.Thread(target=eat, args=it) for it in ((left, right), (right, left))]
        for guest in guests: guest.start()
        both.wait()
        guests[0].join()
    """
    start(source, wait_for=r"(?s)hungry.*hungry")
    assert dea.run_pause()["src"].startswith("second.acquire")


SURROUNDINGS = """
import os, pickle, sys, threading
class Note: pass
def later():
    threading.main_thread().join()
    print(threading.current_thread().name.split()[0], type(pickle.loads(pickle.dumps(Note()))))
print(sys.argv, sys.path[0], __file__, __package__, type(__builtins__), getattr(sys, "orig_argv", "")[-2:])
threading.Thread(target=later).start()
os.chdir("..")
print(__import__(f"{__package__}.rates" if __package__ else "rates").__file__)
raise KeyError(7)
"""


@pytest.mark.parametrize("how", [{"program": "shop/main.py"}, {"module": "shop.main"}], ids=["script", "module"])
def test_debugpy_starts_and_ends_a_program_as_python_does(dea, how):
    (folder := dea.project / "shop").mkdir(exist_ok=True)
    for name, text in {"__init__": "loaded = True\n", "rates": "", "main": SURROUNDINGS}.items():
        (folder / f"{name}.py").write_text(text)
    command = [sys.executable, *["-m"] * ("module" in how), *how.values(), "now"]
    alone = subprocess.run(command, cwd=dea.project, capture_output=True, text=True)
    launch = {"backend": "debugpy", "runtime": sys.executable, "cwd": str(dea.project), "args": ["now"], "timeout": 60}
    reply, reasons = dea.session_start(**how, **launch, breakpoints=["shop/__init__.py:1"]), []
    while "stop" in reply:
        reasons.append(reply["reason"])
        reply = dea.run_continue()
    assert (reasons, reply["exit_code"]) == (["breakpoint"] * ("module" in how) + ["exception"], alone.returncode)
    assert dea.output(stream="stdout") == alone.stdout
    assert dea.output(stream="stderr") == re.sub(r'  File ".*runpy.*\n(    .*\n)*', "", alone.stderr)


def test_a_recursion_error_that_the_program_catches_has_nothing_of_deas(dea, tmp_path):
    source = """
        import sys, traceback
        def sink(): sink()
        try: sink()
        except RecursionError as error:
            names = {it.name for it in traceback.extract_tb(error.__traceback__)[1:]}
            print(sys.getrecursionlimit(), error.__context__, names)
    """
    (program := tmp_path / "app.py").write_text(textwrap.dedent(source))
    end = dea.session_start(program=str(program), runtime=need(find_python("3.13"), "Python 3.13"), timeout=60)
    assert end["out"] == "1000 None {'sink'}\n"
