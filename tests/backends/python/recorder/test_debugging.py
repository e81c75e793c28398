"""A recorded run stops where another does, and what the debugger does there stays out of the recording."""

import io
import re
import tokenize
from itertools import groupby

from dea.backends.python.pdb.inside.traps.placing import MAX_AUDITED
from harness import recordings
from harness.control_flow import Generator
from harness.pythons import VERSIONS, find_python


def statements_by_line(text):
    """Gives each line the first of its statement, or of that statement's head."""
    first, tokens = {}, tokenize.generate_tokens(io.StringIO(text).readline)
    for is_end, group in groupby(tokens, lambda it: it.type == tokenize.NEWLINE):
        lines = [it.start[0] for it in group if it.string.strip() and not is_end]
        first |= dict.fromkeys(lines, min(lines, default=0))
    return first


def test_steps_come_to_the_same_statements(dea, write, runs, python):
    version = next(it for it in VERSIONS if find_python(it) == python)

    def walk(program, **how):
        statements, places = statements_by_line(program.read_text()), []
        dea.session_start(program=str(program), runtime=python, stop_on_entry=True, **how)
        reply = dea.run_continue(to="f0")
        while "stop" in reply and len(places) < 60:
            line, function = re.search(r":(\d+) (\S+)", reply["at"]).groups()
            if re.fullmatch(r"f\d+", function) and places[-1:] != [statements[int(line)]]:
                places.append(statements[int(line)])
            reply = dea.run_step(kind="into" if function in ("drive", "<module>") else "over")
        while "stop" in reply:
            reply = dea.run_continue()
        return places

    program = write("generated.py", "\n".join(Generator(0, tuple(map(int, version.split(".")))).generate(3).plain))
    assert walk(program, record=True) == walk(program) != []
    assert recordings.unbalanced(*runs()) == []


def test_what_the_debugger_evaluates_is_not_recorded(dea, write, runs, python):
    source = """
        import threading, time
        def asked(value=True):
            return value
        class Box:
            size = property(lambda self: asked(1))
        class Failure(Exception):
            def __str__(self):
                return asked("text")
        def spin():
            while not done:
                pass
        def work(box):
            first = 1
            second = rest()
            raise Failure
        def rest():
            return 2
        done, sleeper = False, threading.Thread(target=time.sleep, args=[600], daemon=True)
        spinner = threading.Thread(target=spin)
        sleeper.start(), spinner.start()
        try:
            work(Box())
        except Failure:
            done = True
    """
    program = write("app.py", source)
    points = [f"{program}:13 if asked()", f"{program}:14 capture asked()", "throw:Failure"]
    dea.session_start(program=str(program), runtime=python, record=True, breakpoints=points, timeout=60)
    for thread in (1, 2, 3):
        assert dea.call("state_eval", expr="__import__('__main__').asked(7)", thread=thread)["value"] == "7"
    dea.breakpoint_set(at="watch:box.size")
    assert dea.run_continue()["exception"] == "Failure: text"
    while "stop" in dea.run_continue():
        pass
    assert sorted(recordings.entered(*runs())) == ["rest", "spin", "work"]


def test_a_body_on_the_line_of_its_def_can_be_stopped_in(dea, write, python):
    program = write("app.py", "def pair(n): return (n,\n    n + 1)\npair(4)")
    dea.session_start(program=str(program), runtime=python, record=True, breakpoints=[f"{program}:1 if dir() == ['n']"])
    assert dea.value("n") == "4"


def test_an_uncaught_exception_stops_though_the_program_has_its_own_hook(dea, write, python):
    program = write("app.py", "import sys\nsys.excepthook = print\ndef fail(key):\n    return {}[key]\nfail(5)")
    stop = dea.session_start(program=str(program), runtime=python, record=True, timeout=60)
    assert (stop["reason"], stop["src"], dea.value("key")) == ("exception", "return {}[key]", "5")
    assert "pending" not in dea.breakpoint_set(at=f"{program}:4")


def test_a_child_that_is_not_followed_is_warned_of(dea, write, python):
    program = write("app.py", "import subprocess, sys\nsubprocess.run([sys.executable, '-Sc', ''])")
    end = dea.whole(dea.session_start(program=str(program), runtime=python, record=True, timeout=60))
    assert "child process: it is not recorded. It is with command=" in str(end["warn"])


def test_a_file_that_the_program_compiles_itself_is_warned_of(same, write, python):
    write("settings.py", "port = 80\n")
    write("app.py", "exec(compile(open('settings.py').read(), 'settings.py', 'exec'))\nprint(port)\n")
    output, warnings = same(f"{python} app.py")
    assert output == "80\n"
    assert "settings.py is not recorded: the program has compiled it itself" in warnings


def test_a_long_recording_still_stops_at_a_late_breakpoint_and_at_a_crash(dea, write, python):
    write("late.py", "def share(total, people):\n    return total // people\n")
    source = f"""
        len(set(map(id, range({MAX_AUDITED + 1}))))
        import late
        input("ready")
        late.share(6, 0)
    """
    program = write("app.py", source)
    for breakpoints in ([], [f"{program.with_name('late.py')}:2"]):
        dea.session_start(program=str(program), runtime=python, record=True, wait_for="ready")
        for at in breakpoints:
            dea.breakpoint_set(at=at)
        stop = dea.run_continue(input="\n")
        assert (stop["reason"], stop["vars"]["people"]) == ("breakpoint" if breakpoints else "exception", "0")
        dea.session_terminate()
