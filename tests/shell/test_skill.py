"""The skill is short, goes where each client looks, and its examples work as they are written."""

import os
import re
import subprocess
import sys

import pytest
import yaml

from dea.cli import skills
from dea.cli.main import main
from dea.wire import tokens
from harness.shell import shell_in
from harness.systems import posix_only

_, HEADER, BODY = skills.text().split("---\n", 2)
APP = """\
import os, threading

def balance(rows):
    total = 0
    for i, row in enumerate(rows):
        if row > 20:
            row = -row
        total += row
        last = total
    return total

if __name__ == "__main__":
    print("total", balance([1, 40]))
    if os.environ.get("HANG"):
        threading.Event().wait()
"""
TEST = "from app import balance\n\ndef test_balance():\n    got = balance([1, 40])\n    assert got == 41\n"
ANSWERS = {
    "A failing test or a crash": "app.py:7 balance#1 row = -row",
    "A wrong value, as printed": "app.py:7 balance#1 row = -row",
    "dea why 40": "app.py:13",
    "dea why --line app.py:7": "if row > 20 → True",
    "dea calls balance": "→ -39",
    "dea calls 'balance#1'": "app.py:4 total = 0",
    "You want a print on a line": '"rows":[[2,"1","-39"]]',
    "Flaky": '"runs":1',
    "A hang": "app.py:15",
    "You want to stop there": '"total":"-39"',
    "dea eval 'len(rows)'": '"value":"2"',
    "dea stack": "app.py:9 balance",
    "dea step": '"changed":{"last":["1","-39"]}',
    "dea continue": '"exit_code":0',
    "dea wait": '"state":"exited"',
    "dea --help": "eval",
    "dea stop --all": "ended",
}
"""By the symptom of an example, or by the example itself, in an order in which they can be run."""


def test_it_is_short_and_in_the_agent_skills_format():
    header = yaml.safe_load(HEADER)
    assert (header.keys(), header["name"]) == ({"name", "description"}, "dea")
    assert 0 < len(header["description"]) <= 1024
    assert tokens.count(BODY) < 600


@posix_only
def test_every_example_answers(tmp_path):
    (tmp_path / "app.py").write_text(APP)
    (tmp_path / "test_app.py").write_text(TEST)
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])

    def run(line, **env):
        env = os.environ | {"PATH": path, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", **env}
        done = subprocess.run(line, shell=True, cwd=tmp_path, env=env, stdin=subprocess.DEVNULL, capture_output=True)
        assert done.returncode == 0, done
        return done.stdout.decode()

    table = dict(re.findall(r"^\| ([^|]+) \| `(dea .*)` \|$", BODY, re.MULTILINE))
    others = set(re.findall(r"`(dea [^`]*)`", BODY)) - {*table.values(), "dea run"}
    assert {*table, *others} == ANSWERS.keys()
    with shell_in(tmp_path):
        for key, answer in ANSWERS.items():
            assert answer in run(table.get(key, key), HANG="1" * (key == "A hang"))
            if key == "Flaky":  # and not the earlier run that was recorded
                assert "is not recorded" in run("! dea why")


@posix_only
@pytest.mark.parametrize(
    ("flags", "folder"),
    [(["--client", "claude-code"], "home/.claude"), (["--client", "vscode", "--project"], "project/.github")],
)
def test_it_is_written_for_the_user_or_the_project_and_nothing_else_is(tmp_path, monkeypatch, capsys, flags, folder):
    (tmp_path / "project/.git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project/.git")
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)

    def written():
        return {it: it.read_text("utf-8") for it in tmp_path.rglob("*") if it.is_file()}

    assert (main(["setup", "--skill", *flags]), capsys.readouterr().out, written()) == (0, skills.text(), {})
    assert main(["setup", "--skill", *flags, "--write"]) == 0
    assert written() == {tmp_path / folder / "skills/dea/SKILL.md": skills.text()}


def test_a_client_without_skills_is_refused(capsys):
    assert main(["setup", "--skill", "--client", "claude-desktop", "--write"]) == 1
    assert "Choose from claude-code" in capsys.readouterr().err
