"""Limits and masking, on a server of their own."""

import json
import os
import subprocess
import sys

import pytest

from dea.testing import serve

PROGRAM = """
def connect(password, token):
    config = {"user": "ada", "api_key": "first" + "-key"}
    print("dsn", f"db://ada:{password}@host")
    config["api_key"] = "second" + "-key"
    return config
connect("hunter" + "2", "plus")
"""
LIMITS = {"SESSIONS": "1", "EXITED": "1", "BREAKPOINTS": "2", "ARGUMENTS": "1_000", "ROWS": "3", "STOPS": "1"}


@pytest.fixture
def project(tmp_path):
    (tmp_path / "app.py").write_text(PROGRAM)
    return tmp_path.resolve()


def test_credentials_show_only_when_asked_for_and_never_in_a_file(project):
    log = project / "calls.log"
    start = {"program": "app.py", "env": ["DB_PASSWORD=hunter2"], "breakpoints": ["app.py:5", "app.py:4 capture *"]}
    with serve(project, "--log", str(log)) as dea:
        stop, step = dea.session_start(**start), dea.run_step()
        views = [stop, step, dea.state_inspect(path="config"), dea.state_inspect(stop=1), dea.trace_query()]
        assert (stop["vars"]["token"], stop["vars"]["password"][:15]) == ("'plus'", "<secret len 7 #")
        before, after = step["changed"]["config['api_key']"]
        assert (before[:14], after[:15]) == ("<secret len 9 ", "<secret len 10 ")
        assert dea.value("password") == dea.state_inspect(path="password")["vars"]["password"] == "'hunter2'"
        assert "hunter2" in dea.output()
        assert "credential" in dea.plan_run(action="export")["warn"][0]
        dea.session_terminate()
        steps = [{"call": "session_start", "with": start}, {"call": "state_eval", "with": {"expr": "password"}}]
        steps[1]["expect"] = {"value": "other"}
        evidence = project / dea.whole(dea.plan_run(plan=json.dumps({"version": 1, "steps": steps})))["evidence"]
    files = [log, *(evidence if evidence.is_dir() else evidence.parent).iterdir()]
    for text in (json.dumps(views), *(file.read_text("utf-8") for file in files)):
        assert "secret len 7" in text
        assert not [secret for secret in ("hunter2", "first-key", "second-key") if secret in text]


def test_each_limit_has_its_setting_and_masking_can_be_turned_off(project):
    with serve(project, env={"DEA_MASK": "off", **{f"DEA_MAX_{name}": it for name, it in LIMITS.items()}}) as dea:
        dea.refuses("limit", "session_start", program="app.py", breakpoints=["app.py:3"] * 3)
        dea.refuses("limit", "session_start", program="app.py", stdin="x" * 1000)
        first = dea.session_start(program="app.py", breakpoints=["app.py:3", "app.py:4"])
        assert first["vars"]["password"] == "'hunter2'"
        dea.refuses("limit", "breakpoint_set", at="app.py:5")
        dea.refuses("limit", "session_start", program="app.py")
        dea.run_step()
        dea.refuses("limit", "state_inspect", stop=1)
        dea.session_restart()
        assert first["sid"] in dea.session_restart()["warn"][0]
        assert len(dea.session_list()["sessions"]) == 2


@pytest.mark.parametrize(
    ("variable", "text", "said"),
    [
        ("DEA_MAX_ROWS", "0", "above 0"),
        ("DEA_MAX_SESSION", "3", "DEA_MAX_SESSIONS"),
        ("DEA_MASK", "maybe", "on or off"),
    ],
)
def test_a_bad_setting_stops_the_server_at_once(variable, text, said):
    command = [sys.executable, "-m", "dea", "serve"]
    run = subprocess.run(command, env=os.environ | {variable: text}, input="", capture_output=True, text=True)
    assert (run.returncode, variable in run.stderr, said in run.stderr) == (1, True, True)
