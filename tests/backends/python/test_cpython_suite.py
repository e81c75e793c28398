"""CPython's own tests end as they do alone, with false conditions and some stops in the modules that they test."""

import json
import random
import subprocess
from itertools import cycle

import pytest

from harness.cpython import RUNNER, with_tests
from harness.pythons import VERSIONS
from harness.soak import size
from harness.subject import need

STATEMENTS = """\
import ast, sys
functions = (it for it in ast.walk(ast.parse(open(sys.argv[1], "rb").read())) if isinstance(it, ast.FunctionDef))
print(sorted({it.lineno for function in functions for it in ast.walk(function) if isinstance(it, ast.stmt)}))
"""
QUICK = ["contextlib", "cmd", "weakset"]
MORE = """
    base64 bisect configparser contextlib_async copy csv dataclasses difflib enum fileinput fnmatch
    fractions functools getopt glob graphlib heapq ipaddress linecache operator pprint reprlib sched shlex shutil
    string tempfile textwrap traceback warnings
"""
TESTED = {"contextlib_async": "contextlib", "weakset": "_weakrefset"}
KINDS = ({"condition": "0 > 1"}, {"condition": "any(it for it in ())"}, {"once": True})
"""On 3.12+, the first is compiled into the function."""
CHANGED_BY_SETTRACE = {
    "test_nokeepref": ("3.9", "3.10"),  # any trace function keeps a call's arguments alive
    "test_recursive_traceback_cpython_internal": ("3.9", "3.10", "3.11"),  # one takes part of the recursion limit
}
LINES = 21
RUNS = size(
    [("pdb", "3.11", it) for it in QUICK] + [("debugpy", "3.11", QUICK[0])],
    [
        (backend, VERSIONS[(number + turn) % len(VERSIONS)], name)
        for number, name in enumerate(QUICK + MORE.split())
        for backend, turn in (("pdb", 0), ("pdb", 3), ("debugpy", 1))
    ],
)


@pytest.mark.parametrize(("backend", "version", "name"), RUNS)
def test_the_results_are_the_same(dea, tmp_path, backend, version, name):
    python, library = need(with_tests(version), f"Python {version} with its tests (libpython{version}-testsuite)")
    (runner := tmp_path / "runner.py").write_text(RUNNER)
    subprocess.run([python, runner, name, "alone.json"], cwd=tmp_path, capture_output=True, check=True)
    alone = json.loads((tmp_path / "alone.json").read_text())
    assert alone["ran"] > len(alone["errors"])

    launch = {"backend": backend, "runtime": python, "cwd": str(tmp_path), "args": [name, "debugged.json"]}
    dea.session_start(program=str(runner), **launch, stop_on_entry=True, timeout=60)
    file = library / f"{TESTED.get(name, name)}.py"
    lines = json.loads(subprocess.run([python, "-c", STATEMENTS, file], capture_output=True, check=True).stdout)
    chosen = random.Random(name).sample(lines, min(LINES, len(lines)))
    kinds = {
        dea.call("breakpoint_set", at=f"{file}:{it}", **kind).get("bp"): kind for it, kind in zip(chosen, cycle(KINDS))
    }
    stops = []
    while "stop" in (reply := dea.run_continue(timeout=900)):
        if reply["reason"] != "exception":  # a test that fails alone too, or a thread that is meant to
            stops.append((reply["reason"], kinds[reply["bp"]]))
    assert stops == [("breakpoint", KINDS[-1])] * max(len(stops), 1)
    assert reply["exit_code"] == 0
    debugged = json.loads((tmp_path / "debugged.json").read_text())
    excused = tuple(test for test, versions in CHANGED_BY_SETTRACE.items() if version in versions)
    debugged["failures"] = [it for it in debugged["failures"] if it in alone["failures"] or not it.endswith(excused)]
    assert debugged == alone
