"""What `dea doctor` says of the machine and of the clients, and what its report leaves out."""

import asyncio
import json
import os
import subprocess
import sys

import pytest

from dea.cli import checks
from dea.cli.clients import clients
from harness.systems import posix_only

pytestmark = posix_only


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_CONFIG_HOME", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "GEMINI_CLI_HOME", "LOCALAPPDATA"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


def script(file, text):
    file.write_text(f"#!/bin/sh\n{text}\n")
    file.chmod(0o755)
    return str(file)


def configure(name, text):
    (file := clients()[name].file).parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def entry(command):
    return json.dumps({"mcpServers": {"dea": {"command": command, "args": ["-m", "dea", "serve"]}}})


@pytest.mark.parametrize(
    ("scope", "capabilities", "fix"),
    [(0, 0, None), (1, 0, "sysctl kernel"), (2, 1 << 19, None), (2, 1 << 18, "SYS_PTRACE"), (3, 1 << 19, "restart")],
)
def test_the_ptrace_scope_is_held_against_the_users_capabilities(home, monkeypatch, scope, capabilities, fix):
    for name, text in {"YAMA": f"{scope}\n", "STATUS": f"CapPrm:\tffffff\nCapEff:\t{capabilities:016x}\n"}.items():
        (home / name).write_text(text)
        monkeypatch.setattr(checks, name, home / name)
    found = asyncio.run(checks.of_machine("linux"))["ptrace"]
    assert fix in found.fix if fix else found.available


@pytest.mark.parametrize(("display", "cause"), [("", "not set"), (":7", "no X server"), (":3.0", None)])
def test_a_display_needs_a_server(home, monkeypatch, display, cause):
    (home / "X3").touch()
    monkeypatch.setattr(checks, "X11_SOCKETS", home)
    monkeypatch.setenv("DISPLAY", display)
    found = asyncio.run(checks.of_machine("linux"))["display"]
    assert cause in found.cause if cause else found.available


@pytest.mark.parametrize("ready", [True, False])
def test_macos_needs_developer_mode_and_apples_tools(home, monkeypatch, ready):
    script(home / "DevToolsSecurity", f"echo Developer mode is currently {'enabled' if ready else 'disabled'}.")
    script(home / "xcode-select", f"echo {home}" if ready else "exit 2")
    monkeypatch.setenv("PATH", str(home))
    fixes = [it.fix for it in asyncio.run(checks.of_machine("darwin")).values()]
    assert fixes == ([None, None] if ready else ["xcode-select --install", "sudo DevToolsSecurity -enable"])


def test_each_client_that_cannot_start_dea_is_named_with_its_fix(home):
    clients()["vscode"].write()
    configure("cursor", entry(str(home / "venv/bin/python")))
    configure("gemini", entry(script(home / "python", f'exec {sys.executable} -I -S "$@"')))
    configure("codex", f"[mcp_servers.dea]\ncommand = {json.dumps(sys.executable)}\n")
    configure("claude-code", '{"mcpServers": {"other": {"command": "gone"}}}')
    configure("windsurf", "{oops")
    found = asyncio.run(checks.of_clients())
    assert found.pop("vscode").available
    causes = {"cursor": "is gone", "codex": "withholds", "windsurf": "cannot be read", "gemini": "No module named dea"}
    assert {name: causes[name] in it.cause for name, it in found.items()} == dict.fromkeys(causes, True)
    clients()["codex"].write()
    assert found["codex"].fix == "dea setup --client codex --write"
    assert asyncio.run(checks.of_clients())["codex"].available


def test_the_report_has_no_secret_and_no_home(home):
    secret = "k9Xq2mVb7Lw4Zp8Rt5Yc"
    configure("cursor", entry(str(home / "venv/bin/python")))
    env = {"DEA_GDB": f"/mnt/alice/{secret}/gdb", "API_TOKEN": secret, "DEA_MASK": "off", "LOGNAME": "alice"}
    command = [sys.executable, "-m", "dea", "doctor", "--report", "gdb"]
    report = subprocess.run(command, env=os.environ | env, capture_output=True, text=True).stdout
    for wanted in (
        "DEA_MASK=off",
        "/mnt/USER/<secret>/gdb",
        "~/venv/bin/python is gone",
        "| cl100k_base | ok",
        "mcp 2",
    ):
        assert wanted in report
    assert [it for it in (secret, str(home), "alice", "API_TOKEN") if it in report] == []
