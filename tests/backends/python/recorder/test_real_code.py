"""CPython's tests of the language end as they do alone when they are recorded, and all of its library can be."""

import json
import subprocess

import pytest

from harness import recordings
from harness.cpython import RUNNER, with_tests
from harness.pythons import VERSIONS
from harness.soak import FULL, size
from harness.subject import need

QUICK = ["with", "scope"]
MORE = """
    asyncgen augassign class contextlib contextlib_async coroutines dataclasses decorators descr except_star
    exception_variations exceptions fstring funcattrs generators grammar keywordonlyarg listcomps named_expressions
    patma positional_only_arg raise super traceback type_params yield_from
"""
NOTICING = (
    "TestTracing.",  # a trace function gets an event for the `def` line, as a call begins
    "PEP626Tests.",  # the same
    ".test_slots",  # it counts all objects
    ".test_raise_and_yield_from",  # a signal has to arrive at one instruction
)
RUNS = size([("3.11", it) for it in QUICK], [(version, it) for version in VERSIONS for it in QUICK + MORE.split()])


@pytest.mark.parametrize(("version", "name"), RUNS)
def test_cpythons_tests_end_the_same(dea, write, folder, runs, version, name):
    python, library = need(with_tests(version), f"Python {version} with its tests (libpython{version}-testsuite)")
    if not [*library.glob(f"test/test_{name}.py"), *library.glob(f"test/test_{name}")]:
        pytest.skip(f"Python {version} has no such tests")
    runner = write("runner.py", RUNNER)
    subprocess.run([python, runner, name, "alone.json"], cwd=folder, capture_output=True, check=True)
    launch = {"program": str(runner), "runtime": python, "cwd": str(folder), "args": [name, "recorded.json"]}
    reply = dea.session_start(**launch, record=True, options=[f"include=test.test_{name}"], timeout=900)
    while "stop" in reply:
        reply = dea.run_continue(timeout=900)
    alone, recorded = (json.loads((folder / f"{it}.json").read_text()) for it in ("alone", "recorded"))
    for ended in (alone, recorded):
        for kind in ("failures", "errors"):
            ended[kind] = [it for it in ended[kind] if not any(part in it for part in NOTICING)]
    assert recorded == alone
    assert any(".test" in it for it in recordings.entered(runs()[0]))


@pytest.mark.skipif(not FULL, reason="It is part of the soak")
def test_the_standard_library_can_be_rewritten(dea, write, python):
    source = """
        import importlib.machinery, os, pathlib, shutil, sys, warnings
        warnings.simplefilter("ignore")
        left_out = shutil.ignore_patterns("test", "tests", "idle_test", "*-packages", "*.so", "*.a", "__pycache__")
        recording = 0
        for path in pathlib.Path(shutil.copytree(os.path.dirname(os.__file__), "copy", ignore=left_out)).rglob("*.py"):
            code = importlib.machinery.SourceFileLoader("it", str(path.resolve())).get_code("it")
            recording += "Recorder" in [type(it).__name__ for it in code.co_consts]
        print(recording)
    """
    program = write("app.py", source)
    end = dea.session_start(program=str(program), runtime=python, cwd=str(program.parent), record=True, timeout=1800)
    assert "warn" not in dea.whole(end)
    assert int(dea.output()) > 400
