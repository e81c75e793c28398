"""These tests run on the oldest and the newest Python, and in the soak on every one, each on a few lines of its own."""

import textwrap
from itertools import count

import pytest

from harness.pythons import ends, find_python
from harness.subject import Program, need

_folders = count()


@pytest.fixture(params=ends())
def python(request):
    return need(find_python(request.param), f"Python {request.param}")


@pytest.fixture
def folder(dea):
    path = dea.project / f"case{next(_folders)}"
    path.mkdir()
    return path


@pytest.fixture
def write(dea, folder):
    def write(text, name="app.py"):
        path = folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), "utf-8")
        source = path.relative_to(dea.project).as_posix()
        return Program({"program": source}, source, path.read_text("utf-8"))

    return write


@pytest.fixture
def debug(dea, write, python):
    """Starts a program with a breakpoint at each `@stop`. Returns it and its first reply."""

    def debug(text, *breakpoints, **arguments):
        program = write(text)
        marked = [f"{program.source}:{n}" for n, line in enumerate(program.text.splitlines(), 1) if "@stop" in line]
        reply = dea.session_start(**program.start, runtime=python, breakpoints=[*marked, *breakpoints], **arguments)
        return program, reply

    return debug
