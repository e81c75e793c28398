import pytest

from ui import desktops


@pytest.fixture(scope="session")
def desktop(tmp_path_factory):
    """The variables that name a private display, with a window manager and a session bus."""
    with desktops.private(tmp_path_factory.mktemp("desktop")) as env:
        yield env
