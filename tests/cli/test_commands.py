import json
import os
import re
import shutil
import subprocess
import sys

import pytest

import dea
from harness.subject import DEMOS, need
from harness.systems import names_a_host


def run(*arguments, **env):
    return subprocess.run(
        [sys.executable, "-m", "dea", *arguments], env=os.environ | env, capture_output=True, encoding="utf-8"
    )


def test_version():
    assert run("--version").stdout == f"dea {dea.__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--project", "/no/such/folder"], "not a folder"),
        pytest.param(["--project", "//server/share"], "network path", marks=names_a_host),
        (["--project", ".", "--project-from-cwd"], "not allowed with"),
        (["--tools", "core,magic"], "magic"),
        (["--budget", "5"], "64 or more"),
    ],
)
def test_serve_refuses_a_bad_flag(arguments, cause):
    done = run("serve", *arguments)
    assert done.returncode == 2
    assert cause in done.stderr


def test_doctor_probes_for_real():
    need(shutil.which("gdb") and shutil.which("cc"), "gdb or a C compiler")
    done = run("doctor", "--probe", "--json", "pdb", "gdb")
    report = json.loads(done.stdout)
    assert done.returncode == 0
    assert [report["backends"][name]["probe"] for name in ("pdb", "gdb")] == ["passed", "passed"]
    assert [it["available"] for it in report["tokenizers"].values()] == [True, True]


def test_doctor_names_the_cause_and_fails_only_for_a_backend_that_was_asked_for():
    done = run("doctor", DEA_GDB="/no/gdb", COLUMNS="200")
    assert done.returncode == 0
    assert re.search(r"gdb[ |]+unavailable[ |]+DEA_GDB is /no/gdb", done.stdout)
    assert run("doctor", "gdb", DEA_GDB="/no/gdb").returncode == 1


def test_a_demo_that_cannot_run_fails_in_words():
    done = run("demo", "--backend", "gdb", DEA_GDB="/no/gdb")
    assert done.returncode == 1
    assert "Traceback" not in done.stderr


def test_the_demo_finds_the_fault_from_the_wrong_total_in_one_call():
    done = run("demo")
    call, reply = (line for line in done.stdout.splitlines() if line.startswith(("→", "←")))
    assert done.returncode == 0
    assert call == '→ session_start {"program":"buggy.py","why":"49994999"}'
    assert '"buggy.py:9 ' in reply


@pytest.mark.parametrize(("name", "printed"), [("buggy", "49994999\n"), ("fixed", "49995000\n")])
def test_the_twins_print_the_same(tmp_path, name, printed):
    subprocess.run([need(shutil.which("cc"), "cc"), "-o", tmp_path / name, DEMOS / f"c_offbyone/{name}.c"], check=True)
    for command in ([sys.executable, DEMOS / f"python_offbyone/{name}.py"], [tmp_path / name]):
        assert subprocess.check_output(command, text=True) == printed


def test_modules_in_the_current_folder_do_not_replace_deas_own(tmp_path):
    (tmp_path / "argparse.py").write_text("raise SystemExit('imported')")
    assert subprocess.check_output([sys.executable, "-m", "dea", "--version"], cwd=tmp_path).startswith(b"dea ")
