import pytest

from dea.testing import family_of, serve
from harness.soak import FULL, size
from harness.subjects import named


@pytest.fixture(params=named(*size(["pdb"], ["pdb", "gdb", "lldb", "debugpy"])), ids=lambda subject: subject.backend)
def subject(request):
    request.param.require()
    return request.param


@pytest.fixture
def dea(request, tmp_path):
    """A long run has a server to itself, so that its figures are its own."""
    if FULL:
        with serve(tmp_path.resolve()) as dea:
            yield dea
    else:
        yield request.getfixturevalue("dea")


@pytest.fixture
def server_process(dea):
    return lambda: family_of(dea.session_list()["sessions"][0]["pid"])[0]


@pytest.fixture
def figures(request):
    return lambda text: print(f"\n[{request.node.name}] {text}")
