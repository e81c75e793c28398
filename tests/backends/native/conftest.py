"""Every test in this folder runs on GDB and on LLDB, and expects the same replies of both."""

from functools import partial

import pytest

from backends.native import builds
from dea.testing import serve
from subjects.gdb import Gdb
from subjects.lldb import Lldb


@pytest.fixture(scope="package", params=[Gdb(), Lldb()], ids=lambda subject: subject.id)
def backend(request):
    request.param.require()
    return request.param.backend


@pytest.fixture(scope="package")
def server(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("native").resolve(), env={"RUST_BACKTRACE": "0"}) as dea:
        yield dea


@pytest.fixture
def build(dea, backend):
    return partial(builds.build, dea.project, backend)
