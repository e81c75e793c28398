"""The official clients, on the oldest and the newest protocol that the SDK speaks."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, KNOWN_PROTOCOL_VERSIONS

from dea.testing import need, serve

pytestmark = pytest.mark.parametrize("version", [KNOWN_PROTOCOL_VERSIONS[0], KNOWN_PROTOCOL_VERSIONS[-1]])


@pytest.fixture
def project(tmp_path):
    (tmp_path / "app.py").write_text("n = 0\n1 / n\n")
    return tmp_path


def test_python(project, version, monkeypatch):
    handshake = version in HANDSHAKE_PROTOCOL_VERSIONS
    if handshake:  # the client has no setting for the version that it offers
        monkeypatch.setattr("mcp.client.session.LATEST_HANDSHAKE_VERSION", version)
    with serve(project, mode="legacy" if handshake else "auto") as dea:
        assert dea.client.protocol_version == version
        assert dea.session_start(program="app.py")["vars"] == {"n": "0"}
        dea.refuses("bad_argument", "run_step", kind="sideways")


def test_typescript(project, version):
    node = need(shutil.which("node"), "Node.js")
    packages = need(os.environ.get("DEA_TEST_NPM"), "@modelcontextprotocol/client (in the folder DEA_TEST_NPM)")
    command = [node, Path(__file__).with_name("client.mjs"), packages, sys.executable, version]
    seen = json.loads(subprocess.check_output(command, cwd=project))
    assert (seen["version"], seen["tools"] >= 17, seen["refusal"]["isError"]) == (version, True, True)
    assert json.loads(seen["stop"]["content"][0]["text"])["vars"] == {"n": "0"}
