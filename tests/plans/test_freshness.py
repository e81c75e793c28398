import os
import shutil
import subprocess
import sys
import time

import pytest

from backends.native.builds import running
from dea.testing import need
from subjects.gdb import Gdb
from subjects.lldb import Lldb

MAIN = '#include <stdio.h>\nint half(int);\nint main() { puts("up"); fflush(stdout); getchar(); return half(0); }\n'
START = ("session_start", {"program": "app", "stop_on_entry": True})


def build(folder, *flags):
    (folder / "main.c").write_text(MAIN)
    (folder / "half.c").write_text("int half(int n) { return n / 2; }\n")
    subprocess.run(
        [need(shutil.which("cc"), "cc"), "-g", "-o", "app", "main.c", "half.c", *flags], cwd=folder, check=True
    )


def age(file, seconds):
    os.utime(file, (time.time() - seconds,) * 2)


@pytest.fixture
def gdb():
    Gdb().require()


@pytest.mark.parametrize("subject", [Gdb(), Lldb()], ids=lambda it: it.id)
def test_a_source_newer_than_the_build_warns_at_launch_and_fails_a_plan(dea, folder, run, record, subject):
    subject.require()
    build(folder)
    start = ("session_start", {**START[1], "backend": subject.backend})
    passed = run(start, fresh=True)
    assert (passed["verdict"], record(passed)["sessions"][0]["why"]) == (
        "passed",
        "No source is newer than app (2 checked)",
    )
    age(folder / "main.c", 20)
    age(folder / "app", 10)
    assert "half.c is newer than app" in run(start)["message"]
    (warning,) = dea.session_start(**start[1] | {"program": f"{folder.name}/app"})["warn"]
    assert "half.c is newer than app" in warning


@pytest.mark.usefixtures("gdb")
def test_a_build_of_another_checkout_is_stale(folder, run, tmp_path):
    build(tmp_path)
    shutil.copy(tmp_path / "app", folder)
    assert "from outside the workspace" in run(START, fresh=True)["message"]
    (folder / "half.c").write_text("int half(int n) { return n >> 1; }\n")
    assert f"built from {tmp_path / 'half.c'}, not from half.c" in run(START)["message"]
    assert run(START, fresh=False)["verdict"] == "passed"


@pytest.mark.usefixtures("gdb")
def test_a_process_that_outlived_its_build_is_stale(folder, run):
    build(folder)
    with running(folder / "app") as process:
        process.stdout.readline()
        attach = ("session_start", {"attach": process.pid})
        assert run(attach, fresh=True)["verdict"] == "passed"
        build(folder, "-O1")
        assert "runs another build than app" in run(attach)["message"]


def test_a_script_that_changes_under_its_process_is_stale(folder, run):
    (folder / "app.py").write_text("import os, time\nos.utime(__file__, (time.time(),) * 2)\npass\n")
    reply = run(("session_start", {"program": "app.py", "stop_on_entry": True}), ("run_continue",))
    assert (reply["step"], "app.py changed after the start" in reply["message"]) == (2, True)


def test_nothing_is_proven_of_code_that_was_never_seen(run):
    reply = run(("session_start", {"module": "this", "runtime": sys.executable}, {"exit_code": 0}), fresh=True)
    assert (reply["verdict"], reply["message"]) == ("failed", "Freshness is not proven: None of its sources is known")
