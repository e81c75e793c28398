import json
import shutil

import pytest

from backends.native import builds
from harness.subject import TESTS
from subjects.gdb import Gdb

DEMOS = TESTS.parent / "demos"


def replay(dea, exported):
    return dea.plan_run(plan=exported["path"], timeout=60)


def calls(dea, exported):
    return [step["call"] for step in json.loads((dea.project / exported["path"]).read_text())["steps"]]


@pytest.mark.parametrize("name", ["checks/sum.json", "sum.yaml"])
def test_an_exported_session_passes_until_the_program_changes(dea, folder, name):
    program = shutil.copy(DEMOS / "python_offbyone/fixed.py", folder / "sum.py")
    source = f"{folder.name}/sum.py"
    dea.session_start(
        program=source, breakpoints=[f"{source}:7 if index == 4096"], args=["${not.one}", "010", "wait\x85go"]
    )
    dea.refuses("eval_failed", "state_eval", expr="ghost")
    dea.run_step()
    mark = dea.state_output()["mark"]
    dea.state_eval(expr="object(), __import__('sys').argv[1:]")
    dea.state_eval(expr="__import__('sys').argv[1:]")
    dea.breakpoint_remove(id=dea.breakpoint_set(at=f"{source}:8")["bp"])
    dea.run_continue()
    dea.state_output(since=mark)
    dea.session_terminate()
    exported = dea.plan_run(action="export", plan=f"{folder.name}/{name}")
    assert exported["steps"] == 10
    assert replay(dea, exported)["verdict"] == "passed"
    program.write_text(program.read_text().replace("item = index", "item = index - 1"))
    assert {"step": 1, "path": "vars.item"}.items() <= replay(dea, exported).items()
    assert "exists" in dea.refuses("bad_argument", "plan_run", action="export", plan=exported["path"])["message"]


def test_after_a_fix_and_a_restart_only_the_last_run_is_exported(dea, folder):
    source = f"{folder.name}/sum.py"
    shutil.copy(DEMOS / "python_offbyone/buggy.py", folder / "sum.py")
    dea.session_start(program=source, breakpoints=["checksum"])
    dea.breakpoint_remove(id=1)
    dea.breakpoint_set(at=f"{source}:/total += item/", condition="index == 4096", once=False)
    assert dea.run_continue()["at"] == f"{source}:10 checksum"
    shutil.copy(DEMOS / "python_offbyone/fixed.py", folder / "sum.py")
    dea.session_restart()
    assert dea.value("item") == "4096"
    dea.breakpoint_remove(id=2)
    dea.run_continue()
    exported = dea.plan_run(action="export")
    assert replay(dea, exported)["verdict"] == "passed"
    shutil.copy(DEMOS / "python_offbyone/buggy.py", folder / "sum.py")
    assert replay(dea, exported)["verdict"] == "failed"


def test_what_depends_on_timing_is_not_expected(dea, folder):
    (folder / "spin.py").write_text("import time\nprint('up')\nwhile True:\n    now = time.time()\n")
    dea.session_start(program=f"{folder.name}/spin.py", stop_on_entry=True, timeout=0)
    dea.run_continue()
    dea.run_continue(wait_for="up")
    dea.run_pause()
    dea.run_step(count=4)
    dea.state_eval(expr="now")
    exported = dea.plan_run(action="export")
    assert calls(dea, exported)[:3] == ["session_start", "session_wait", "run_continue"]
    assert replay(dea, exported)["verdict"] == "passed"


def test_a_native_session_expects_nothing_of_unassigned_locals(dea, folder):
    Gdb().require()
    builds.build(folder, "gdb", DEMOS / "c_offbyone/fixed.c")
    dea.session_start(program=f"{folder.name}/fixed", breakpoints=["checksum"])
    dea.run_step(count=5)
    dea.run_continue()
    exported = dea.plan_run(action="export")
    assert "vars." not in (dea.project / exported["path"]).read_text()
    assert replay(dea, exported)["verdict"] == "passed"


def test_a_comparison_brings_both_sessions(dea, folder):
    (folder / "halves.py").write_text("import sys\nfor n in range(int(sys.argv[1]), 4):\n    half = n // 2\n    pass\n")
    start = {"program": f"{folder.name}/halves.py", "breakpoints": [f"{folder.name}/halves.py:4 capture n, half"]}
    first = dea.session_start(**start, args=["0"])["sid"]
    dea.session_start(**start, args=["1"])
    assert dea.trace_query(sid=first, where="n > 1")["total"] == 2
    assert dea.trace_diff()["same"] == 0
    exported = dea.plan_run(action="export")
    assert calls(dea, exported) == ["session_start", "session_start", "trace_query", "trace_diff"]
    assert replay(dea, exported)["verdict"] == "passed"
    (folder / "halves.py").write_text((folder / "halves.py").read_text().replace("n // 2", "n // 3"))
    assert {"step": 3, "path": "rows"}.items() <= replay(dea, exported).items()


def test_questions_about_a_recording_replay_without_timings_or_sids(dea, folder):
    program = folder / "fees.py"
    program.write_text(
        "def fee(n):\n    if n > 1:\n        return 70\n    return 3\n\n\npaid = fee(1) + fee(2)\nprint(paid)\n"
    )
    first = dea.session_start(program=str(program), record=True)["sid"]
    second = dea.session_start(command=f"python3 {folder.name}/fees.py", why="73", breakpoints=[f"{program}:8"])["sid"]
    dea.trace_why(expr="paid")
    for arguments in ({}, {"sort": "time"}, {"function": "fee", "where": "ms > 0"}, {"call": "fee#2"}):
        dea.trace_calls(**arguments)
    dea.trace_calls(function="fee", sort="time")
    dea.run_continue()
    dea.trace_diff(a="fee#1", b="fee#2")
    dea.trace_diff(a="fee#2", sid=first)
    dea.trace_diff()
    exported = dea.plan_run(action="export")
    text = (dea.project / exported["path"]).read_text()
    assert "warn" not in exported
    assert [calls(dea, exported).count(it) for it in ("trace_why", "trace_calls", "trace_diff")] == [1, 5, 3]
    assert not [it for it in (first, second, " ms") if it in text]
    assert text.count('"why.0"') == 2
    assert replay(dea, exported)["verdict"] == "passed"
