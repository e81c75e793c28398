"""Every scenario in this folder runs on every backend in tests/subjects, through MCP."""

import pytest

from harness.client import serve
from subjects import all_subjects


@pytest.fixture(scope="session", params=all_subjects(), ids=lambda subject: subject.id)
def subject(request):
    request.param.require()
    return request.param


@pytest.fixture(scope="session")
def server(subject, tmp_path_factory):
    with serve(tmp_path_factory.mktemp(subject.id).resolve()) as dea:
        yield dea


@pytest.fixture(autouse=True)
def _skip_what_it_lacks(request, subject):
    if reason := subject.lacks.get(request.node.originalname):
        pytest.skip(reason)


@pytest.fixture
def load(dea, subject):
    return lambda name: subject.program(dea.project, name)


@pytest.fixture
def needs(dea):
    """Skips the rest of a scenario if the current session's backend does not claim a feature."""

    def check(feature):
        claimed = dea.whole(dea.session_capabilities())["capabilities"]
        if feature not in claimed["native"] + claimed["emulated"]:
            pytest.skip(f"no {feature}")

    return check
