"""How a command gets its backend, and what becomes of a run that is restarted or leaves something behind."""

import sys

import psutil
import pytest

from dea.testing import serve, survivors


@pytest.fixture(scope="module")
def dea(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("mixed").resolve()) as dea:
        for name in ("pyproject.toml", "package.json", "a.js"):
            (dea.project / name).write_text("")
        (dea.project / "show.py").write_text("import os, sys\nprint(sys.argv[1:], os.environ.get('MODE'))\n")
        (dea.project / "run.sh").write_text(f'#!/bin/sh\n"{sys.executable}" show.py "$@"\n')
        (dea.project / "run.sh").chmod(0o755)
        yield dea


@pytest.fixture(autouse=True)
def no_sessions_left(dea):
    yield
    dea.end_sessions()


def test_several_languages_are_named_until_a_breakpoint_or_a_program_decides(dea):
    hint = dea.refuses("ambiguous", "session_start", command="./run.sh")["hint"]
    assert ('backend="pdb"' in hint, 'backend="node"' in hint) == (True, True)
    assert dea.session_start(command="./run.sh", breakpoints=["show.py:2"])["at"] == "show.py:2 <module>"
    assert dea.session_start(command="true && A=1 timeout 60 python3 show.py")["out"] == "[] None\n"


@pytest.mark.parametrize(
    ("arguments", "code", "advice"),
    [
        ({"command": "python3 show.py", "backend": "debugpy"}, "unsupported", "does not support command"),
        ({"command": "ruby app.rb"}, "unsupported", "No installed backend debugs what ruby runs"),
        ({"program": "python3 show.py"}, "not_found", 'command="python3 show.py"'),
        ({"command": "python3 show.py", "args": ["x"]}, "bad_argument", "command does not go with args"),
        ({"command": "python3 show.py", "breakpoints": ["show.py:2 if x >"]}, "bad_argument", "not an expression"),
    ],
)
def test_what_cannot_be_debugged_gets_the_call_that_can(dea, arguments, code, advice):
    refusal = dea.refuses(code, "session_start", **arguments)
    assert advice in f"{refusal['message']} {refusal['hint']}"


def test_a_shell_script_as_the_program_is_run_as_a_command(dea):
    dea.session_start(program="run.sh", args=["a b", "$HOME"], breakpoints=["show.py:2"])
    assert dea.value("sys.argv[1:]") == "['a b', '$HOME']"


def test_a_type_checkers_errors_are_no_failed_build(dea):
    assert dea.session_start(command="echo 'a.py:3: error: wrong'; exit 1", backend="pdb")["exit_code"] == 1


def test_a_restart_takes_new_arguments_and_a_new_environment(dea):
    assert dea.session_start(program="show.py", args=["a"], env=["MODE=1"])["out"] == "['a'] 1\n"
    assert dea.session_restart(args=["b"])["out"] == "['b'] 1\n"
    assert dea.session_restart(env=["MODE=2"])["out"] == "['b'] 2\n"
    dea.session_start(command="python3 show.py c", env=["MODE=1"])
    assert dea.session_restart(env=[])["out"] == "['c'] None\n"
    dea.refuses("bad_argument", "session_restart", args=["d"])


def test_a_daemon_that_the_command_leaves_ends_with_it(dea):
    (dea.project / "daemon.py").write_text(
        "import os, signal\nready, tell = os.pipe()\nif not os.fork():\n    os.setsid()\n    print(os.getpid())\n"
        "    os.write(tell, b'x')\n    signal.pause()\nos.read(ready, 1)\ninput()\n"
    )
    daemon = psutil.Process(int(dea.session_start(command="python3 daemon.py", wait_for=r"\d\n")["out"]))
    end = dea.run_continue(input="\n")
    assert (end["exit_code"], end["warn"]) == (0, ["The command left 1 of its processes running, which dea has ended"])
    assert not survivors([daemon])
