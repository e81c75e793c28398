import sys

import pytest

from dea.testing import serve
from harness.answers import write


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """A server on a project of the module's own."""
    with serve(tmp_path_factory.mktemp("recorded").resolve()) as client:
        yield client


@pytest.fixture
def record(shared):
    """Records a program, as `app.py`, and returns the first reply."""

    def start(text, command="python app.py", **arguments):
        write(shared.project / "app.py", text)
        return shared.session_start(command=command.replace("python", sys.executable), record=True, **arguments)

    yield start
    shared.end_sessions()
