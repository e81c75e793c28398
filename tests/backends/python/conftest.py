"""What `pdb` and `debugpy` do with the same code, on the Python that has the tests' libraries."""

import sys
import textwrap

import pytest


@pytest.fixture(params=["pdb", "debugpy"])
def start(dea, request, tmp_path):
    def start(source, *args, module=None, **arguments):
        (tmp_path / "test_app.py").write_text(textwrap.dedent(source).lstrip("\n"))
        what = {"module": module} if module else {"program": str(tmp_path / "test_app.py")}
        settings = {"backend": request.param, "runtime": sys.executable, "cwd": str(tmp_path), "timeout": 60}
        return dea.session_start(**what, args=args, **settings, **arguments)

    return start
