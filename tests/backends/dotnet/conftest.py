import json
import os
import shutil
import sys
from pathlib import Path

import platformdirs
import pytest

from dea.testing import serve
from subjects.netcoredbg import Netcoredbg, dotnet_root
from subjects.sharpdbg import Sharpdbg

HERE = Path(__file__).parent


def stand_in(link, script):
    link.write_text(f"#!{sys.executable}\nimport sys\nsys.path.insert(0, {str(HERE)!r})\nimport {script}\n")
    link.chmod(0o755)
    return str(link)


@pytest.fixture(scope="session")
def framework():
    return max((dotnet_root() / "shared" / "Microsoft.NETCore.App").iterdir())


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dotnet").resolve()
    (folder / "nuget.config").write_text("<configuration><packageSources><clear/></packageSources></configuration>")
    return folder


@pytest.fixture(scope="session")
def load(project):
    return lambda name: Netcoredbg().program(project, name)


@pytest.fixture(scope="session")
def copy(project):
    return lambda folder, name: shutil.copytree(
        folder, project / name, ignore=shutil.ignore_patterns("bin", "obj"), dirs_exist_ok=True
    )


@pytest.fixture(scope="session")
def server(project):
    """Both of its adapters are stand-ins."""
    env = {
        "NETCOREDBG_PATH": stand_in(project / "netcoredbg", "tape"),
        "SHARPDBG_PATH": stand_in(project / "sharpdbg", "tape"),
    }
    (project / "tape.json").write_text("{}")
    with serve(project, env=env) as dea:
        yield dea


@pytest.fixture(scope="session")
def live_server(project):
    Netcoredbg().require()
    with serve(project, env={"TOWN": "Paris"}) as dea:
        yield dea


@pytest.fixture
def live(live_server):
    yield live_server
    live_server.end_sessions()


@pytest.fixture
def play(dea, project, framework, request):
    """Has an adapter play this test's recording; which DEA_RECORD=1 makes anew, with the real one."""

    def play(variable, folder):
        recording = HERE / folder / f"{request.node.originalname.removeprefix('test_')}.jsonl"
        paths = {"$PROJECT": str(project), "$FRAMEWORK": str(framework), "$PYTHON": sys.executable}
        paths |= {"$DOTNET": str(dotnet_root()), "$CACHE": str(platformdirs.user_cache_path("dea"))}
        adapter = os.environ[variable] if os.environ.get("DEA_RECORD") else None
        order = {"recording": str(recording), "adapter": adapter, "paths": paths}
        (project / "tape.json").write_text(json.dumps(order))
        return dea

    return play


@pytest.fixture
def replayed(play):
    return play("NETCOREDBG_PATH", "recordings")


@pytest.fixture(params=["live", "replayed"])
def netcoredbg(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def sharpdbg_server(project):
    Sharpdbg().require()
    with serve(project) as dea:
        yield dea


@pytest.fixture
def sharpdbg_live(sharpdbg_server):
    yield sharpdbg_server
    sharpdbg_server.end_sessions()


@pytest.fixture
def sharpdbg_replayed(play):
    return play("SHARPDBG_PATH", "recordings/sharpdbg")


@pytest.fixture(params=["sharpdbg_live", "sharpdbg_replayed"])
def sharpdbg(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["live", "replayed", "sharpdbg_live", "sharpdbg_replayed"])
def either(request, load):
    """Gives a server, and a `load` whose programs start on one of the adapters."""

    def load_for_it(name):
        program = load(name)
        program.start.update(backend="sharpdbg" if "sharpdbg" in request.param else "netcoredbg", timeout=100)
        return program

    return request.getfixturevalue(request.param), load_for_it
