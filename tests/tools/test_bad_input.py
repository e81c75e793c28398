import os
import subprocess
import sys

import pytest


@pytest.fixture
def bystander(dea):
    """A session that must be none the worse for another call's failure."""
    (dea.project / "bystander.py").write_text("answer = 42\npass\n")
    (dea.project / "notes.txt").write_text("not a program")
    sid = dea.session_start(program="bystander.py", breakpoints=["bystander.py:2"])["sid"]
    yield
    assert [session["sid"] for session in dea.session_list()["sessions"]] == [sid]
    assert dea.value("answer") == "42"


@pytest.mark.parametrize(
    ("tool", "arguments", "code", "cause"),
    [
        ("session_start", {}, "bad_argument", "nothing to debug"),
        ("session_start", {"program": "missing.py"}, "not_found", "missing.py"),
        ("session_start", {"program": "x" * 5000}, "not_found", "xxx"),
        ("session_start", {"program": "notes.txt"}, "unsupported", "notes.txt"),
        ("session_start", {"program": "bystander.py", "cwd": "nowhere"}, "not_found", "nowhere"),
        ("session_start", {"program": "bystander.py", "backend": "dbx"}, "not_found", "dbx"),
        ("session_start", {"program": "bystander.py", "module": "this"}, "bad_argument", "module"),
        ("session_start", {"program": "bystander.py", "env": ["=1"]}, "bad_argument", "env"),
        ("session_start", {"program": "bystander.py", "options": ["tty=maybe"]}, "bad_argument", "tty"),
        ("session_start", {"program": "bystander.py", "wait_for": "("}, "bad_argument", "wait_for"),
        ("session_start", {"program": "bystander.py", "breakpoints": ["*0x10"]}, "unsupported", "address"),
        ("session_start", {"program": "bystander.py", "breakpoints": ["ghost.py:1"]}, "not_found", "ghost.py"),
        ("session_start", {"attach": "no-process-has-this-name"}, "not_found", "no-process"),
        ("session_start", {"attach": "9" * 30}, "not_found", "999"),
        ("session_start", {"connect": "host:port"}, "bad_argument", "host:port"),
        ("run_step", {"sid": "zz999"}, "no_session", "zz999"),
        ("run_step", {"kind": "sideways"}, "bad_argument", "kind"),
        ("run_step", {"kind": "instruction"}, "unsupported", "instruction"),
        ("run_continue", {"reverse": True}, "unsupported", "reverse"),
        ("state_page", {"cursor": "old"}, "stale", "old"),
        ("state_output", {"since": 10**9}, "bad_argument", "since"),
        ("state_machine", {"what": "registers"}, "unsupported", "registers"),
        ("breakpoint_remove", {"id": 9}, "not_found", "9"),
        ("run_stpe" + "😀" * 500, {}, "not_found", "run_stpe"),
    ],
    ids=lambda it: str(it)[:40],
)
@pytest.mark.usefixtures("bystander")
def test_it_gets_its_code_and_its_cause(dea, tool, arguments, code, cause):
    assert cause in dea.refuses(code, tool, **arguments)["message"]


def test_with_no_session(dea):
    assert "session_start" in dea.refuses("no_session", "state_stack")["hint"]


def test_a_name_that_two_processes_have_lists_both(dea, tmp_path):
    (script := tmp_path / f"twin{os.getpid()}.py").write_text("input()")
    twins = [subprocess.Popen([sys.executable, script], stdin=subprocess.PIPE) for _ in range(2)]
    refusal = dea.call("session_start", attach=script.stem)
    for twin in twins:
        twin.communicate(b"\n")
    assert refusal["error"] == "ambiguous"
    assert all(str(twin.pid) in refusal["message"] for twin in twins)
