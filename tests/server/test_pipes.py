"""The line to the client, below the SDK."""

import json
import socket
import subprocess
import sys

import pytest

from harness.systems import posix_only

SERVE = [sys.executable, "-m", "dea", "serve"]
CLIENT = {"name": "test", "version": "1"}


def message(id, method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}, ensure_ascii=False).encode()


HELLO = message(0, "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=CLIENT)


@posix_only
def test_long_and_split_lines_cross_one_socket_that_is_both_streams(tmp_path):
    ours, theirs = socket.socketpair()
    text = "é" * 300_000  # more than a socket holds, in either direction
    question = message(1, "prompts/get", name="debug", arguments={"problem": text})
    with subprocess.Popen(SERVE, cwd=tmp_path, stdin=theirs, stdout=theirs) as server, ours, ours.makefile() as heard:
        theirs.close()
        ours.sendall(HELLO + b"\r\n" + question[:201])
        assert json.loads(heard.readline())["id"] == 0
        ours.sendall(question[201:] + b"\n")
        assert json.loads(heard.readline())["result"]["messages"][0]["content"]["text"].endswith(text)
    assert server.returncode == 0


@posix_only
@pytest.mark.parametrize("piped", [True, False], ids=["a pipe", "a file"])
def test_what_else_the_server_prints_stays_off_the_line(tmp_path, piped):
    noisy = "import os; from dea.tools import session as it; it.Entries = lambda rows: os.write(1, b'noise')"
    argv = [sys.executable, "-c", f"{noisy}; import dea.__main__", "serve"]
    with (tmp_path / "replies").open("w+b") as file:
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE if piped else file, "stderr": subprocess.PIPE}
        with subprocess.Popen(argv, cwd=tmp_path, bufsize=0, **streams) as server:
            server.stdin.write(HELLO + b"\n" + message(1, "tools/call", name="session_list") + b"\n")
            assert server.stderr.read(5) == b"noise"
            replies = server.communicate()[0] or (tmp_path / "replies").read_bytes()
    assert json.loads(replies.splitlines()[0])["id"] == 0
    assert b"noise" not in replies
