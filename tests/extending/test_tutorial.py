import shutil
import tomllib

import pytest

from dea.testing import need, serve
from extending.sites import pretend_installed
from harness.subject import TESTS, CSubject

TUTORIAL = TESTS.parent / "docs/tutorial"


class LldbDap(CSubject):
    backend = "lldb-dap"


@pytest.mark.parametrize("name", ["dea_lldb_dap.py", "pyproject.toml"])
def test_the_page_shows_the_real_files(name):
    assert (TUTORIAL / name).read_text() in (TUTORIAL.parent / "plugins.md").read_text()


def test_the_tutorials_backend_debugs_a_program(tmp_path):
    need(any(shutil.which(f"lldb-dap{end}") for end in ("", *(f"-{n}" for n in range(18, 31)))), "lldb-dap")
    LldbDap().require()
    ((name, module),) = tomllib.loads((TUTORIAL / "pyproject.toml").read_text())["project"]["entry-points"][
        "dea"
    ].items()
    pretend_installed(tmp_path, name, module, (TUTORIAL / f"{module}.py").read_text())
    loop = LldbDap().program(tmp_path, "loop")
    with serve(tmp_path, env={"PYTHONPATH": str(tmp_path)}) as dea:
        stop = dea.session_start(**loop.start, breakpoints=[f"{loop.at('double')} hits 2 if index > 3"])
        assert (stop["vars"]["index"], dea.value("index * 3")) == ("5", "15")
        assert dea.run_step()["changed"] == {"item": ["8", "10"]}
        dea.breakpoint_set(at=loop.at("double"), condition="index == 9")
        dea.debugger_command(command="evaluate", arguments={"expression": "`process continue", "context": "repl"})
        assert any(dea.session_wait().get("bp") == 2 for _ in range(1000))  # its `continued` may follow the reply
        assert dea.value("index") == "9"
        assert dea.run_continue()["exit_code"] == 0
        assert dea.output().split() == ["3540"]
