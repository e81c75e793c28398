"""The Windows driver. Wine runs those of these tests that need no UI Automation."""

import asyncio
import ctypes
import os
import shutil
import sys

import pytest

from dea.ui.keys import KEYPAD, NAMES
from dea.ui.provenance import watch_input
from ui import programs
from ui.programs import SOURCES, Program, lines

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="it needs Windows")
needs_automation = pytest.mark.skipif(
    sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version"), reason="Wine has no UI Automation"
)
NAME, SAVE = "@50,20", "@50,80"


@pytest.fixture
def form(dea):
    source = shutil.copy(SOURCES / "win32_form.py", dea.project)
    start = {"backend": "pdb", "program": source, "runtime": sys.executable}
    return programs.show(dea, {}, Program(start, "win32_form.py", (SOURCES / "win32_form.py").read_text()))


@needs_automation
def test_a_button_leads_to_its_breakpoint(dea, form):
    dea.ui_inspect(wait="appears", selector="id=105")
    assert "hunter2" not in str(lines(dea))
    assert lines(dea, selector="id=102", fields=["name"])[0].startswith("id=102 password")
    assert dea.ui_act(action="set_value", selector="id=101", value="Ada")["changed"]["id=101.text"] == ["", "Ada"]
    assert dea.ui_act(action="toggle", selector="id=104")["changed"]["id=104.state"] == ["", "checked"]
    dea.breakpoint_set(at=form.at("save"))
    assert dea.ui_act(action="invoke", selector="role=button name=Save")["vars"]["typed"] == "'Ada'"
    dea.refuses("wrong_state", "ui_act", action="set_value", selector="id=101", value="Eve")
    dea.run_continue(timeout=0)
    assert dea.ui_inspect(wait="changes", selector="id=105")["changed"] == {"id=105.name": ["Ready", "Saved Ada"]}


def test_the_mouse_the_keyboard_and_the_clipboard(dea, form):
    dea.ui_act(action="set_clipboard", value="pästed 😀")
    assert dea.ui_act(action="get_clipboard")["text"] == "pästed 😀"
    dea.ui_act(action="click", selector=NAME)
    dea.ui_act(action="keys", value="Aé☃x{BACKSPACE}{CTRL+V}")
    dea.breakpoint_set(at=form.at("save"))
    assert dea.ui_act(action="click", selector=SAVE)["vars"]["typed"] == "'Aé☃pästed 😀'"
    assert "stopped" in dea.ui_screenshot()["warn"][-1]


def test_the_keypad_has_its_own_seventeen_keys(dea, form):
    dea.ui_act(action="keys", value="".join(f"{{{key}}}" for key in KEYPAD) + "{NUMLOCK}")
    plain = [f"key {code:#x} plain" for code in (*range(0x60, 0x6A), 0x6B, 0x6D, 0x6A)]
    rest = ["key 0x6f extended", "key 0x6e plain", "key 0xd extended", *["key 0x90 extended"] * 2]
    assert dea.output().splitlines() == plain + rest


def test_every_named_key_has_its_code():
    from dea.ui.drivers.windows.input import virtual_key

    codes = {name: virtual_key(name) for name in NAMES}
    assert len(set(codes.values())) == len(NAMES) - 1  # the two Enter keys share one
    assert [codes[name] for name in ("ALT", "MENU", "META", "PAGEUP", "F12")] == [0x12, 0x5D, 0x5B, 0x21, 0x7B]


def test_each_method_captures_an_area_of_a_window(dea, form):
    from dea.ui.drivers.windows.screen import Win32Screen

    dea.ui_act(action="raise")
    screen = Win32Screen(dea.session_list()["sessions"][-1]["pid"])
    (window,) = screen.windows()
    area = window.bounds._replace(width=120, height=90)
    images = [screen.capture(window, area, method, live=True) for method in ("screen", "window")]
    assert [(image.mode, image.size) for image in images] == [("RGB", (120, 90))] * 2
    assert len(images[0].getcolors(120 * 90)) > 1


def test_a_window_is_arranged_captured_and_closed(dea, form):
    assert dea.ui_act(action="resize", value="320x200")["size"] == "320x200"
    assert dea.ui_act(action="move", value="150,160")["changed"]["name=Form.bounds"][1] == "150,160,320x200"
    dea.ui_act(action="raise")
    assert (dea.project / dea.ui_screenshot(evidence=True, expect="320x200")["path"]).is_file()
    assert dea.ui_act(action="minimize")["changed"]["name=Form.state"] == ["", "minimized"]
    assert dea.ui_act(action="restore")["size"] == "320x200"
    assert dea.ui_act(action="close")["exit_code"] == 0


@pytest.mark.parametrize(("signed", "verdict"), [(True, "CLEAN_PROVEN"), (False, "DIRTY_UNPROVEN")])
def test_only_signed_input_is_deas(signed, verdict):
    from dea.ui.drivers.windows.input import SentInput
    from dea.ui.worker_client import SIGNATURE

    async def watch():
        async with watch_input(os.environ) as seen:
            driver = SentInput(SIGNATURE if signed else 0)
            driver.key("SHIFT", True)
            driver.key("SHIFT", False)
        return seen

    assert asyncio.run(watch()).verdict == verdict
