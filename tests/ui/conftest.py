import sys

import pytest

from ui import desktops, programs

if sys.platform != "linux":  # these import what only Linux has
    collect_ignore = ["test_keyboard.py", "test_provenance.py", "test_sessions.py", "test_three_windows.py"]


@pytest.fixture(scope="session")
def desktop(tmp_path_factory):
    """The variables that name a private display, with a window manager and a session bus."""
    with desktops.private(tmp_path_factory.mktemp("desktop")) as env:
        yield env


@pytest.fixture(scope="module", params=["gtk", "qt"])
def form(request, server, desktop):
    """One running program for a module's tests, each of which keeps to controls of its own."""
    yield programs.show(server, desktop, getattr(programs, request.param)(server.project))
    server.end_sessions()
