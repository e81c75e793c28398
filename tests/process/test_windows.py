"""Paths and environment names, which Windows matches without regard to case."""

import sys

import pytest

from harness.systems import windows_only

pytestmark = windows_only


@pytest.fixture(params=["pdb", "debugpy"])
def start(request, dea):
    folder = dea.project / "My Code"
    folder.mkdir(exist_ok=True)
    (folder / "App.py").write_bytes(b"import os\r\nseen = os.environ.get('Dea_Sample')\r\nprint(seen, '\\u2713')\r\n")
    return lambda **arguments: dea.session_start(backend=request.param, runtime=sys.executable, **arguments)


@pytest.mark.parametrize(
    "spell",
    [
        lambda root: "My Code\\App.py",
        lambda root: "my code/APP.PY",
        lambda root: "app.py",
        lambda root: f"{root}\\My Code\\App.py".swapcase(),
    ],
    ids=["backslash", "case", "ending", "drive"],
)
def test_any_spelling_of_a_path_is_the_same_file(dea, start, spell):
    stop = start(program="MY CODE/app.PY", breakpoints=[f"{spell(dea.project)}:3"])
    assert (stop["bp"], stop["at"]) == (1, "My Code/App.py:3 <module>")
    assert "warn" not in stop


def test_environment_names_ignore_case_and_output_is_unicode_with_plain_line_ends(start):
    assert start(program="My Code/App.py", env=["DEA_SAMPLE=old", "dea_sample=new"])["out"] == "new ✓\n"
    assert start(program="My Code/App.py", env=["DEA_SAMPLE=old", "Dea_Sample"])["out"] == "None ✓\n"


def test_a_terminal_is_refused(dea):
    dea.refuses("unsupported", "session_start", module="this", options=["tty"])
