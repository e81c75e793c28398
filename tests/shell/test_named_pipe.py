"""The background server on Windows, where a run takes a `--program`."""

import sys

import psutil
import pytest

from harness.shell import shell_in
from harness.systems import windows_only

pytestmark = windows_only
RUN = ("run", "--break", "app.py:3", "--program", "app.py", "--runtime", sys.executable, "--timeout", "60")


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path))
    (tmp_path / "app.py").write_text("import os, sys\npid, size = os.getpid(), len(sys.stdin.read())\nprint(size)\n")
    with shell_in(tmp_path) as shell:
        yield shell


def test_first_commands_share_a_server_that_keeps_their_sessions(shell, tmp_path):
    (text := tmp_path / "input").write_text("x" * 200_000)
    with text.open() as stdin:
        first, second = shell.begin(*RUN, stdin=stdin), shell.begin(*RUN, "--stdin", "abc")
    stops = [shell.replies(it)[0] for it in (first, second)]
    assert [shell("eval", "size", "--sid", it["sid"])["value"] for it in stops] == ["200000", "3"]
    processes = [*shell.servers(), *(psutil.Process(int(it["vars"]["pid"])) for it in stops)]
    assert shell("stop", "--all") == {"state": "ended"}
    assert psutil.wait_procs(processes, timeout=30)[1] == []
    assert "warn" not in shell("eval", "size")


def test_a_killed_servers_pipe_is_not_trusted(shell, tmp_path):
    from multiprocessing.connection import Listener

    shell(*RUN, "--stdin", "abc")
    (file,) = (it for it in (tmp_path / "dea/servers").iterdir() if not it.suffix)
    servers = shell.servers()
    for server in servers:
        server.kill()
    psutil.wait_procs(servers, timeout=30)
    with Listener(file.read_text()):  # it takes the name, and would never answer
        assert "was killed" in shell(*RUN, "--stdin", "abc")["warn"][0]
