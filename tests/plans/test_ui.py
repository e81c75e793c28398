import shutil
import subprocess

import pytest

from dea.testing import need
from harness.subject import TESTS
from subjects.gdb import Gdb
from ui import desktops

SAVE = (
    ("ui_act", {"action": "set_value", "selector": "id=name", "value": "Ada"}),
    ("ui_act", {"action": "invoke", "selector": "id=save"}),
    ("ui_inspect", {"selector": "id=status"}, {"elements": {"contains": "Saved Ada"}}),
)
CLICK = ("ui_act", {"action": "click", "selector": "id=save"})


@pytest.fixture(scope="module")
def desktop(tmp_path_factory):
    """Of its own, since input from any other test would be foreign."""
    with desktops.private(tmp_path_factory.mktemp("desktop")) as env:
        yield env


@pytest.fixture(scope="module")
def form(tmp_path_factory, desktop):
    Gdb().require()
    folder = tmp_path_factory.mktemp("form")
    shutil.copy(TESTS / "programs/ui/form.ui", folder)
    libraries = [f"-l:lib{name}.so.0" for name in ("gtk-3", "gdk-3", "gobject-2.0", "atk-1.0")]
    subprocess.run(["cc", "-g", "-o", "form", TESTS / "programs/ui/form.c", *libraries], cwd=folder, check=True)
    return {"program": str(folder / "form"), "cwd": str(folder), "env": desktop, "timeout": 0}


def test_a_ui_plan_passes_with_proof_that_only_dea_gave_input(dea, run, form, record):
    reply = run(
        ("session_start", form),
        ("ui_inspect", {"selector": "id=name", "wait": "appears", "timeout": 60}),
        *SAVE,
        CLICK,
        ("ui_screenshot", {"annotate": True}, {"elements": {"contains": "Save"}, "cursor": {"absent": True}}),
        prove_input=True,
    )
    assert (reply["verdict"], reply["provenance"]) == ("passed", "CLEAN_PROVEN"), reply
    page = dea.project / reply["evidence"]
    assert page.with_name(record(reply)["steps"][-1]["image"]).read_bytes().startswith(b"\x89PNG")
    assert 'src="data:image/png;base64,iVBOR' in page.read_text("utf-8")


def test_foreign_input_fails_a_plan_whose_steps_pass(run, folder, desktop, record):
    press = [need(shutil.which("xdotool"), "xdotool"), "key", "shift"]
    (folder / "person.py").write_text(f"import subprocess\nsubprocess.run({press!r}, check=True)\n")
    reply = run(("session_start", {"program": "person.py", "env": desktop}, {"exit_code": 0}), prove_input=True)
    assert (reply["verdict"], reply["provenance"]) == ("failed", "DIRTY_UNPROVEN")
    assert record(reply)["steps"][0]["result"] == "passed"


def test_without_a_display_nothing_is_proven(run, folder):
    (folder / "empty.py").touch()
    reply = run(("session_start", {"program": "empty.py", "env": ["DISPLAY"]}), prove_input=True)
    assert (reply["verdict"], reply["provenance"]) == ("failed", "UNPROVEN")


def test_global_input_can_be_forbidden(run, folder):
    (folder / "waits.py").write_text("input()")
    reply = run(("session_start", {"program": "waits.py", "timeout": 0}), CLICK, forbid_global_input=True)
    assert (reply["step"], "global input is forbidden" in reply["message"]) == (2, True)
