"""A server whose recordings and cache are where the tests can read them."""

import shutil
import subprocess
import tempfile
import textwrap
from itertools import count
from pathlib import Path

import pytest

from dea.testing import serve
from harness.pythons import ends, find_python
from harness.subject import need

PROGRAMS = Path(__file__).with_name("programs")
_folders = count()


@pytest.fixture(scope="package")
def home():
    with tempfile.TemporaryDirectory() as folder:  # its name is short enough for a socket
        yield Path(folder).resolve()


@pytest.fixture(scope="package")
def server(home):
    (project := home / "project").mkdir()
    with serve(project, env={"TMPDIR": str(home), "XDG_CACHE_HOME": str(home / "cache")}) as dea:
        yield dea


@pytest.fixture(params=ends())
def python(request):
    return need(find_python(request.param), f"Python {request.param}")


@pytest.fixture
def folder(dea):
    (path := dea.project / f"case{next(_folders)}").mkdir()
    return path


@pytest.fixture
def write(folder):
    """Writes a file from a text, or else copies the program of that name."""

    def write(name, text=None):
        if text is None:
            return Path(shutil.copy(PROGRAMS / name, folder))
        (folder / name).write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode())
        return folder / name

    return write


@pytest.fixture
def runs(home):
    """Gives the folders of the processes that have been recorded."""
    return lambda: sorted(it.parent for it in home.glob("dea-*/*/index"))


@pytest.fixture
def same(dea, folder):
    """Runs a shell's line alone and recorded, and holds the two to the same output. Returns that, and the warnings."""

    def same(command, normalize=str, **arguments):
        alone = subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True)
        reply, warnings = dea.session_start(command=command, cwd=str(folder), record=True, timeout=90, **arguments), []
        while "stop" in reply:
            warnings += dea.whole(reply).get("warn", [])
            reply = dea.run_continue(timeout=90)
        assert normalize(dea.output(stream="stderr")) == normalize(alone.stderr)
        assert normalize(dea.output(stream="stdout")) == normalize(alone.stdout)
        assert reply["exit_code"] == alone.returncode
        return alone.stdout, warnings + dea.whole(reply).get("warn", [])

    return same
