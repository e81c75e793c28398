"""A server with a small TypeScript project, whose packages are those that `.ci/run` installs."""

import os
import shutil
from pathlib import Path

import pytest

from dea.testing import need, serve


@pytest.fixture(scope="module")
def shop_server(tmp_path_factory):
    need(shutil.which("node"), "Node.js")
    packages = Path(os.environ.get("DEA_TEST_NPM", "."), "node_modules").resolve()
    need((packages / "vitest").is_dir(), "vitest, under DEA_TEST_NPM,")
    project = tmp_path_factory.mktemp("shop").resolve()
    shutil.copytree(Path(__file__).parent / "programs/shop", project, dirs_exist_ok=True)
    (project / "node_modules").symlink_to(packages)
    with serve(project) as dea:
        yield dea


@pytest.fixture
def shop(shop_server):
    yield shop_server
    shop_server.end_sessions()


@pytest.fixture
def soak():
    if not os.environ.get("DEA_SOAK"):
        pytest.skip("only in the soak")
