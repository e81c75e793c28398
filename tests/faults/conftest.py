import pytest

from harness.subjects import named


@pytest.fixture(params=named("pdb", "debugpy", "gdb", "lldb"), ids=lambda subject: subject.backend)
def subject(request):
    request.param.require()
    return request.param
