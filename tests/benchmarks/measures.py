"""What is measured. Each measure yields samples, by what was measured and of whom."""

import json
import random
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import psutil

from benchmarks import raw
from benchmarks.dotnet import dotnet_conditions, dotnet_expressions
from benchmarks.overhead import pytest_overhead, python_overhead
from benchmarks.pipe import Pipe
from benchmarks.recording import recording
from benchmarks.servers import DapMcp, Dea, McpDebugger, McpDebuggerOnJava
from benchmarks.suites import typescript_suites
from benchmarks.tasks import whole_tasks
from benchmarks.timing import RUNS, milliseconds, told
from benchmarks.workloads import PROGRAMS, Workload, realistic, reference
from dea.wire import tokens
from harness.pythons import find_python
from harness.shell import shell_in

CHILDREN = 1000
TURN = 25
"""Steps that each takes in turn, so that all meet the same moods of a shared machine."""
PEERS = {"dap-mcp": DapMcp, "mcp-debugger": McpDebugger}
JAVA_PEERS = {"mcp-debugger java": McpDebuggerOnJava}
PYTHONS = ("3.11", "3.13")
LIBRARIES = {
    "argparse": "argparse.ArgumentParser.parse_known_args",
    "difflib": "difflib.unified_diff",
    "email": "email.feedparser.FeedParser.feed",
    "flask": "flask.app.Flask.wsgi_app",
    "json": "json.encoder.JSONEncoder.iterencode",
    "logging": "logging.Logger.info",
}
"""The function in each at which the steps start."""


def cost(replies):
    return sum(map(tokens.count, replies))


def timed_step(debugger):
    earlier = len(debugger.replies)
    return milliseconds(debugger.step), debugger.replies[earlier:]


def contenders(backend):
    ours = {f"dea {backend}": partial(Dea, backend=backend), f"raw {backend}": raw.RAW[backend]}
    return ours | {"pdb": PEERS, "java": JAVA_PEERS}.get(backend, {})


def task(subjects, folder):
    """Break at index 4096, see the locals, evaluate, step and see them again, end."""
    for backend, subject in subjects.items():
        for name, open in contenders(backend).items():
            with open(reference(subject, folder(backend))) as debugger:
                assert "8386560" in debugger.start()
                assert "4095" in str(debugger.evaluate("index - 1"))
                assert "4095" in debugger.step()
                debugger.end()
                yield "task tokens", name, cost(debugger.replies)
                yield "task calls", name, len(debugger.replies)


def steps(subjects, folder):
    for backend, subject in subjects.items():
        for workload in (build(subject, folder(backend)) for build in (reference, realistic)):
            with ExitStack() as stack:
                debuggers = {name: stack.enter_context(open(workload)) for name, open in contenders(backend).items()}
                for debugger in debuggers.values():
                    debugger.start()
                    debugger.step()
                for _, (name, debugger) in product(range(workload.steps // TURN), debuggers.items()):
                    for took, replies in [timed_step(debugger) for _ in range(TURN)]:
                        yield f"{workload.name} step ms", name, took
                        yield f"{workload.name} step tokens", name, cost(replies)
                for debugger in debuggers.values():
                    assert "exited" not in debugger.replies[-1]
                    debugger.end()


def large(subjects, folder):
    program = subjects["pdb"].prepare(folder("pdb"), PROGRAMS / "beside.py")
    file = folder("pdb") / program.source
    for size in (3, 100_000, 1_000_000):
        with Dea(Workload("", file, file, program.line("start"), "index == 1", 0), "pdb") as dea:
            dea.start(args=[str(size)])
            for round in range(1, 51):
                yield "step beside ms", f"{size:,} numbers", milliseconds(dea.step)
                assert json.loads(dea.replies[-1])["changed"] == {f"numbers[{size - 1}]": [str(1 - round), str(-round)]}
                yield "step beside ms", f"{size:,} numbers", milliseconds(dea.step)


def library_steps(subjects, folder):
    """Takes 200 steps through each library. Half of them, chosen by a seed, enter the line's call if it has one."""
    file = Path(shutil.copy(PROGRAMS / "libraries.py", folder("pdb")))
    for library, function in LIBRARIES.items():
        with Dea(Workload("", file, file, 0, "", 0), "pdb") as dea:
            dea.start(args=[library], breakpoints=[function], options=["libraries=true"])
            for kind in random.Random(1).choices(["into", "over"], k=200):
                yield "library step ms", library, milliseconds(partial(dea.call, "run_step", kind=kind))
                yield "library step tokens", library, cost(dea.replies[-1:])
            stops = [json.loads(reply) for reply in dea.replies[1:]]
            assert all("stop" in stop for stop in stops)
            unsure = sum("unknown" in stop or "unknown" in stop.get("omitted", ()) for stop in stops)
            yield "stops with unknown %", library, 100 * unsure / len(stops)


def spawning(subjects, folder):
    workloads = [build(subjects["pdb"], folder("pdb")) for build in (reference, realistic)]
    for _ in range(RUNS):
        with Pipe([sys.executable, PROGRAMS / "empty_server.py"]) as empty:
            yield "initialize ms", "empty server", 1000 * (empty.initialized - empty.spawned)
        for workload in workloads:
            for name, open in {"dea pdb": partial(Dea, backend="pdb"), **PEERS}.items():
                with open(workload) as server:
                    server.start()
                    yield f"{workload.name} first stop ms", name, 1000 * (time.perf_counter() - server.spawned)
                    yield "initialize ms", name, 1000 * (server.initialized - server.spawned)
                    if name == "dea pdb" and workload.name == "realistic":
                        assert "cursor" in server.evaluate("list(range(999))")  # so both vocabularies are loaded
                        yield "memory MB", name, psutil.Process(server.process.pid).memory_info().rss / 1e6
                    server.end()


def shell(subjects, folder):
    """Times the installed `dea` command from outside, in turns with a Python that does nothing."""
    workload = reference(subjects["pdb"], home := folder("pdb"))
    dea = shutil.which("dea", path=Path(sys.executable).parent)

    def run(*argv):
        return milliseconds(partial(subprocess.run, argv, cwd=home, check=True, stdout=subprocess.DEVNULL))

    with shell_in(home):
        start = ("run", "--break", f"{workload.source}:{workload.line}", "--", sys.executable, workload.program)
        for _ in range(RUNS):
            run(dea, "stop", "--all")
            yield "shell command ms", "first run, to its stop", run(dea, *start)
        for _ in range(50):
            yield "shell command ms", "python -c pass", run(sys.executable, "-c", "pass")
            yield "shell command ms", "dea eval", run(dea, "eval", "index - 1")


def short_children(subjects, folder):
    """The parent has a breakpoint on its last line. Each child runs a file of the project's."""
    program = subjects["pdb"].prepare(home := folder("pdb"), PROGRAMS / "children.py")
    (home / "child.py").write_text("done = True\n")
    for way in ("spawn", "fork"):
        argv, measure = [sys.executable, "children.py", way, str(CHILDREN)], f"a child by {way} ms"
        for _ in range(3):
            yield measure, "bare", told(subprocess.check_output(argv, cwd=home, text=True)) / CHILDREN
            with Dea(Workload("", home / program.source, home / program.source, 0, "", 0), "pdb") as dea:
                stop = dea.call("session_start", command=shlex.join(argv), breakpoints=[program.at("end")], timeout=600)
                assert "breakpoint" in stop
                assert len(json.loads(dea.call("session_list"))["sessions"]) == 1
                yield measure, "dea pdb", told(stop) / CHILDREN


def native_conditions(subjects, folder):
    """From a stop before the loop to the one at its last round."""
    for backend, count in (("gdb", 20_000), ("lldb", 2000)):
        if backend not in subjects or (backend == "gdb" and not shutil.which("gdbserver")):
            continue
        program, home = subjects[backend].prepare(folder(backend), PROGRAMS / "hot.c"), folder(backend)
        before = Workload("", home / "hot", home / "hot.c", program.line("start"), "", 0)
        last = replace(before, line=program.line("hot"), condition=f"index == {count}")
        measure, total = f"{count} false conditions ms", str(count * (count - 1) // 2)
        for _ in range(3):
            with Dea(before, backend) as dea:
                dea.start(
                    args=[str(count)], breakpoints=[f"hot.c:{before.line}", f"hot.c:{last.line} if {last.condition}"]
                )
                yield measure, f"dea {backend}", milliseconds(partial(dea.call, "run_continue", timeout=300))
                assert total in dea.replies[-1]
            with raw.RAW[backend](before, str(count)) as plain:
                plain.start()
                plain.workload = last
                commands = (f"break {last.line} if {last.condition}", "continue", "info locals")
                go_on = partial(plain.say, *commands) if backend == "gdb" else plain.start
                yield measure, f"raw {backend}", milliseconds(go_on)
                assert total in plain.replies[-1]


def heap(subjects, folder):
    """Each is a first look, at which every container counts as grown."""
    file = Path(shutil.copy(PROGRAMS / "heap.py", folder("pdb")))
    for version in filter(find_python, PYTHONS):
        for _ in range(3):
            with Dea(Workload("", file, file, 0, "", 0), "pdb") as dea:
                dea.call("session_start", program=str(file), runtime=find_python(version), wait_for="ready", timeout=60)
                yield (
                    "heap look ms",
                    f"Python {version}",
                    milliseconds(partial(dea.call, "state_inspect", scope="heap")),
                )
                assert json.loads(dea.replies[-1])["heap"][0]["count"] == 1_000_000
                assert "freed" in dea.call("run_continue", input="\n", timeout=60)


OF_PDB = (
    whole_tasks,
    large,
    library_steps,
    spawning,
    shell,
    python_overhead,
    pytest_overhead,
    short_children,
    heap,
    recording,
)
MEASURES = (task, steps, *OF_PDB, native_conditions, dotnet_expressions, dotnet_conditions, typescript_suites)
