"""How much slower a Python program runs under `pdb`, until it stops. Bare and debugged runs take turns."""

import json
import os
import shlex
import shutil
import subprocess
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from benchmarks import raw
from benchmarks.servers import Dea
from benchmarks.timing import RUNS, milliseconds, told
from benchmarks.workloads import PROGRAMS, Workload
from harness.pythons import find_python

OLD, NEW = ("3.9", "3.10", "3.11"), "3.13"
CALLS = 50_000
IN_LOOP = "hot.py:/# @hot/ if index == -1"
IN_LIBRARY = "docutils/statemachine.py:/match = pattern.match(self.line)/ if name == 'never'"
IN_SUITE = [
    "networkx/algorithms/shortest_paths/weighted.py:/vu_dist = dist_v + cost/ if cost == 'never'",
    "networkx.Graph.add_edge if u_of_edge == 'never'",
]
RUNS_OF = [
    # The measure, the Pythons, the work in `hot.py`, the breakpoint, and how many times the bare run it may take.
    ("A tight loop, no breakpoint", OLD, "loop", None, 1.1),
    ("A loop of calls, no breakpoint", (*OLD, NEW), "calls", None, 1.1),
    ("docutils, no breakpoint", OLD, "library", None, 1.1),
    ("A million false conditions", (*OLD, NEW), "loop", IN_LOOP, 2),
    ("docutils, one false condition", OLD, "library", IN_LIBRARY, 1.3),
    ("A watch on a dict of 2,000, beside a tight loop", (NEW,), "loop", "watch:settings", 10),
]
SUITES = [("A pytest suite, no breakpoint", [], 1.1), ("A pytest suite, two false conditions", IN_SUITE, 1.3)]
CAPTURES = {"A captured call": "add capture left", "A captured line": "hot.py:/# @small/ capture left, right"}


def lend(packages, folder, *, copy=False):
    """Puts pure Python packages of this environment where any Python finds them."""
    for name in packages:
        source = Path(find_spec(name).origin)
        source = source.parent if source.name == "__init__.py" else source
        if not (folder / source.name).exists():
            shutil.copytree(source, folder / source.name) if copy else (folder / source.name).symlink_to(source)


def python_overhead(subjects, folder):
    """The program times itself."""
    file = Path(shutil.copy(PROGRAMS / "hot.py", home := folder("overhead")))
    lend(["docutils"], home, copy=True)

    def bare(python, work):
        return told(subprocess.check_output([python, file, work], text=True))

    def debugged(python, work, *breakpoints):
        reply = dea.start(runtime=python, args=[work], breakpoints=breakpoints)
        if "watch" in reply:  # the variable has been made
            reply = dea.call("run_continue", timeout=300)
        assert "exited" in reply
        return told(json.loads(dea.call("state_output"))["text"])

    with Dea(Workload("", file, file, 0, "", 0), "pdb") as dea:
        for name, versions, work, breakpoint, _ in RUNS_OF:
            for version in filter(find_python, versions):
                python, measure = find_python(version), f"{name}, Python {version}, ms"
                bare(python, work)  # fills the caches
                for _ in range(RUNS):
                    yield measure, "bare", bare(python, work)
                    yield measure, "dea pdb", debugged(python, work, *filter(None, [breakpoint]))
        for name, breakpoint in CAPTURES.items():
            for version in filter(find_python, (OLD[-1], NEW)):
                python, measure = find_python(version), f"{name}, Python {version}, µs"
                for _ in range(RUNS):
                    yield measure, "bare", 1000 * bare(python, "few_calls") / CALLS
                    yield measure, "dea pdb", 1000 * debugged(python, "few_calls", breakpoint) / CALLS
                    assert json.loads(dea.call("trace_query", tail=1))["total"] == CALLS
    line = next(number for number, text in enumerate(file.read_text().splitlines(), 1) if "@hot" in text)
    for version in filter(find_python, (OLD[-1], NEW)):
        with raw.Pdb(Workload("", file, file, line, "index == -1", 0), "loop", python=find_python(version)) as pdb:
            yield f"A million false conditions, Python {version}, ms", "raw pdb", told(pdb.start())


def pytest_overhead(subjects, folder):
    """Times the whole command from outside, on a part of networkx's own suite. The server is running already."""
    if not (python := find_python(NEW)):
        return
    lend(["networkx"], home := folder("suite"), copy=True)
    lend(["pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments"], tools := folder("site-packages"))
    folders = [f"networkx/algorithms/{it}" for it in ("shortest_paths", "components", "flow")]
    argv, env = [python, "-m", "pytest", "-q", "-p", "no:cacheprovider", *folders], {"PYTHONPATH": str(tools)}
    bare = partial(subprocess.run, argv, cwd=home, env=os.environ | env, check=True, stdout=subprocess.DEVNULL)
    bare()
    with Dea(Workload("", home / "networkx", home, 0, "", 0), "pdb") as dea:
        start = partial(dea.call, "session_start", backend="pdb", command=shlex.join(argv), env=env, timeout=600)
        for name, breakpoints, _ in SUITES:
            for _ in range(RUNS):
                yield f"{name}, Python {NEW}, ms", "bare", milliseconds(bare)
                yield f"{name}, Python {NEW}, ms", "dea pdb", milliseconds(partial(start, breakpoints=breakpoints))
                assert json.loads(dea.replies[-1])["exit_code"] == 0
