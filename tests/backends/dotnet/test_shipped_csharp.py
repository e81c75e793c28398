"""dea's own C# is compiled by the user's SDK, once."""

import asyncio
import subprocess

from dea.backends.dotnet.csharp import compiled
from dea.process.launcher import SessionLauncher
from subjects.netcoredbg import dotnet_root


def test_two_servers_compile_at_once_and_a_third_does_not(tmp_path, monkeypatch):
    dotnet, source = dotnet_root() / "dotnet", tmp_path / "a folder" / "Hello.cs"
    source.parent.mkdir()
    source.write_text("System.Console.Write(6 * 7);")
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "the cache")

    async def race():
        found = await asyncio.gather(*(compiled(source, SessionLauncher(), program=True) for _ in range(2)))
        return {*found, await compiled(source, launcher=None, program=True)}

    (assembly,) = asyncio.run(race())
    assert subprocess.run([dotnet, assembly], capture_output=True, text=True, check=True).stdout == "42"
    assert list((tmp_path / "the cache" / "dotnet").iterdir()) == [assembly.parent]
