"""Claude Code, Codex and Gemini CLI start what `dea setup` wrote. They have no account, and no network but loopback."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

FOLDER = os.environ.get("DEA_TEST_CLIENTS")
pytestmark = pytest.mark.skipif(not FOLDER, reason="nox -s clients runs it")


@pytest.fixture
def project(tmp_path):
    (folder := tmp_path.resolve() / "project").mkdir()
    (folder / "app.py").write_text("import os\nprint(os.environ.get('DOTNET_ROOT'), os.getcwd())\n")
    return folder


def start(project, client, *command, **variables):
    path = os.pathsep.join([str(Path(FOLDER, "node_modules/.bin")), os.defpath])
    env = {"HOME": str(project.parent), "PATH": path, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", **variables}
    subprocess.run([sys.executable, "-m", "dea", "setup", "--client", client, "--write"], env=env, check=True)
    offline = [shutil.which("unshare"), "--net", *["--map-root-user"] * (os.geteuid() != 0)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen([*offline, *command], cwd=project, env=env, text=True, **pipes)


def test_claude_code_connects(project):
    trust = {"projects": {str(project): {"hasTrustDialogAccepted": True}}}
    (project.parent / ".claude.json").write_text(json.dumps(trust))
    assert " Connected" in start(project, "claude-code", "claude", "mcp", "list").communicate()[0]


def test_gemini_connects(project):
    (project.parent / ".gemini").mkdir()
    (project.parent / ".gemini/trustedFolders.json").write_text(json.dumps({str(project): "TRUST_FOLDER"}))
    patient = {"mcpServers": {"dea": {"timeout": 60_000}}}  # its listing alone waits only 5 s
    (project.parent / ".gemini/settings.json").write_text(json.dumps(patient))
    assert " Connected" in start(project, "gemini", "gemini", "mcp", "list").communicate()[0]


def test_codex_debugs_in_its_project_with_its_variables(project):
    with start(project, "codex", "codex", "app-server", DOTNET_ROOT="/opt/dotnet") as codex:

        def ask(method, **params):
            print(json.dumps({"id": method, "method": method, "params": params}), file=codex.stdin, flush=True)
            messages = (json.loads(line) for line in codex.stdout if line.startswith("{"))
            answer = next(it for it in messages if it.get("id") == method)
            assert "result" in answer, answer
            return answer["result"]

        ask("initialize", clientInfo={"name": "test", "version": "1"})
        thread = ask("thread/start", cwd=str(project))["thread"]["id"]
        call = {"server": "dea", "tool": "session_start", "arguments": {"program": "app.py"}}
        reply = json.loads(ask("mcpServer/tool/call", threadId=thread, **call)["content"][0]["text"])
    assert reply["out"] == f"/opt/dotnet {project}\n"
