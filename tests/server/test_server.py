import json
import os
import re
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters, types

from dea.cli.client import text_of
from dea.source.folders import nearest_root
from dea.testing import serve
from dea.tools.table import TOOLS
from dea.wire import tokens
from harness.systems import names_a_host, posix_only


def listed(dea):
    tools = dea.portal.call(dea.client.list_tools).tools
    return [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in tools]


def test_the_tool_list_is_small_and_flat(dea):
    tools = listed(dea)
    core = [tool for tool in tools if tool["name"] in [it.name for it in TOOLS if it.set == "core"]]
    assert len(core) == 18
    assert tokens.count(json.dumps(core, separators=(",", ":"))) <= 2250
    assert tokens.count(json.dumps(tools, separators=(",", ":"))) <= 3500
    assert not re.search(r'"(anyOf|oneOf|\$ref|title|outputSchema)"', json.dumps(tools))
    for tool in tools:
        for schema in tool["inputSchema"]["properties"].values():
            assert isinstance(schema["type"], str)
            assert ("items" in schema) == (schema["type"] == "array")
    assert {"state_stack", "state_inspect"} <= {tool["name"] for tool in tools if "annotations" in tool}


def test_the_instructions_name_only_tools_that_exist(dea):
    named = set(re.findall(r"\b(?:session|run|state|breakpoint)_[a-z]+", dea.client.instructions))
    assert "session_start" in named
    assert named <= {tool["name"] for tool in listed(dea)}


def test_flags_choose_the_tools_the_budget_and_a_private_log(tmp_path):
    (tmp_path / "app.py").write_text("values = {n: 'word ' * n for n in range(30)}\nraise ValueError(values)")
    log = tmp_path / "dea.log"
    with serve(tmp_path, "--tools", "core", "--log", str(log), budget=64, mode="legacy") as dea:
        assert len(listed(dea)) == 18
        assert "(len 30)" in dea.whole(dea.session_start(program="app.py"))["vars"]["values"]
        dea.refuses("not_found", "state_machine", what="registers")
    assert "session_start" in log.read_text()
    assert log.stat().st_mode & 0o077 == 0


def log_to(path):
    command = [sys.executable, "-m", "dea", "serve", "--log", path]
    return subprocess.run(command, input="", capture_output=True, text=True)


@posix_only
def test_a_log_that_exists_becomes_private_through_its_link(tmp_path):
    (log := tmp_path / "dea.log").write_text("earlier\n")
    log.chmod(0o666)
    (tmp_path / "link").symlink_to(log)
    assert log_to(tmp_path / "link").returncode == 0
    assert (log.stat().st_mode & 0o777, log.read_text()[:8]) == (0o600, "earlier\n")


@posix_only
def test_a_terminal_that_is_the_log_keeps_its_mode():
    near, far = os.openpty()
    with open(near), open(far):
        os.fchmod(far, 0o620)
        assert log_to(os.ttyname(far)).returncode == 0
        assert os.fstat(far).st_mode & 0o777 == 0o620


@pytest.mark.skipif(sys.platform == "win32" or os.geteuid() != 0, reason="only root can give a file away")
def test_another_users_file_is_refused_as_the_log(tmp_path):
    (log := tmp_path / "dea.log").touch()
    os.chown(log, 1234, 1234)
    refused = log_to(log)
    assert (refused.returncode, "belongs to another user" in refused.stderr) == (2, True)


@names_a_host
@pytest.mark.anyio
@pytest.mark.parametrize("anyio_backend", ["asyncio"])
async def test_the_clients_first_local_root_is_the_project(tmp_path):
    (tmp_path / "app.py").write_text("print('found')")

    async def roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=uri) for uri in ("file://server/share", tmp_path.as_uri())])

    server = StdioServerParameters(command=sys.executable, args=["-m", "dea", "serve"])
    async with Client(server, mode="legacy", list_roots_callback=roots) as client:
        assert "found" in text_of(await client.call_tool("session_start", {"program": "app.py"}))


def test_the_nearest_marker_upward_is_the_root(tmp_path):
    (tmp_path / ".git").mkdir()
    (inner := tmp_path / "service/src").mkdir(parents=True)
    assert nearest_root(inner) == tmp_path
    (tmp_path / "service/App.csproj").touch()
    assert nearest_root(inner) == tmp_path / "service"
