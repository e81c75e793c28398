"""How a server that was given no project finds one."""

import contextlib
import json
import os
import sys

import pytest
from mcp import Client, StdioServerParameters, types

from dea.cli.client import text_of
from dea.server.roots import _local_folder
from harness.systems import windows_only

pytestmark = [pytest.mark.anyio, pytest.mark.parametrize("anyio_backend", ["asyncio"])]


@pytest.fixture
def projects(tmp_path):
    folders = [tmp_path.resolve() / name for name in ("first", "second")]
    for folder in folders:
        (folder / "src").mkdir(parents=True)
        (folder / "pyproject.toml").touch()
        (folder / "src/app.py").write_text(f"name = {folder.name!r}\nprint(name)\n")
    return folders


@contextlib.asynccontextmanager
async def started_in(folder, home, **settings):
    env = os.environ | {"HOME": str(home), "USERPROFILE": str(home)}
    server = StdioServerParameters(command=sys.executable, args=["-m", "dea", "serve"], cwd=folder, env=env)
    async with Client(server, **settings) as client:

        async def start(**arguments):
            return json.loads(text_of(await client.call_tool("session_start", arguments)))

        yield client, start


@pytest.mark.filterwarnings("ignore:The roots capability")
@pytest.mark.parametrize("mode", ["legacy", "auto"], ids=["with a handshake", "2026-07-28"])
async def test_the_project_follows_the_clients_roots(projects, tmp_path, mode):
    async def roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=it.as_uri()) for it in (tmp_path / "gone", projects[0])])

    async with started_in(tmp_path, tmp_path / "home", mode=mode, list_roots_callback=roots) as (client, start):
        refusal = await start(program="src/app.py", breakpoints=["main.py:/print/"])
        assert (refusal["error"], str(projects[0]) in refusal["hint"]) == ("not_found", True)
        assert (await start(program="src/app.py"))["out"] == "first\n"
        projects.reverse()
        if mode == "legacy":
            await client.send_roots_list_changed()
            await client.list_tools()  # by its answer, the notice has been taken in
        assert (await start(program="src/app.py"))["out"] == "second\n"


async def test_a_server_started_in_the_home_folder_takes_the_project_from_a_call(projects, tmp_path):
    first, second = projects
    async with started_in(tmp_path, tmp_path) as (_, start):
        assert "No project is known" in (await start(program="src/app.py"))["hint"]
        stop = await start(program=str(first / "src/app.py"), breakpoints=["src/app.py:2"])
        assert (stop["at"], stop["vars"]) == ("src/app.py:2 <module>", {"name": "'first'"})
        assert (await start(program="src/app.py", cwd=str(second)))["out"] == "second\n"


@windows_only
async def test_a_drive_whose_colon_is_escaped_is_local(tmp_path):
    uri = tmp_path.as_uri().replace(f"{tmp_path.drive}/", f"{tmp_path.drive[0].lower()}%3A/")
    assert _local_folder(types.Root(uri=uri)) == tmp_path.resolve()
