import contextlib
import subprocess

import pytest
from Xlib import X
from Xlib.display import Display

from dea.ui.keys import KEYPAD
from ui import programs


@pytest.fixture(scope="module")
def typist(server, desktop):
    programs.show(server, desktop, programs.gtk(server.project))
    yield server
    server.end_sessions()


def keyboard(desktop):
    """Whether any key is down, and the modifiers and locks."""
    with contextlib.closing(Display(desktop["DISPLAY"])) as display:
        return any(display.query_keymap()), display.screen().root.query_pointer().mask


def test_the_keypad_has_its_own_seventeen_keys(typist, desktop):
    mark = typist.state_output()["mark"]
    typist.ui_act(action="keys", selector="id=name", value="".join(f"{{{key}}}" for key in KEYPAD) + "{NUMLOCK}")
    pressed = [line.split()[1:] for line in typist.output(since=mark, stream="stdout").splitlines()]
    names = [f"KP_{key}" for key in (*range(10), "Add", "Subtract", "Multiply", "Divide", "Decimal", "Enter")]
    assert [name for name, _ in pressed] == [*names, "Num_Lock", "Num_Lock"]
    # Linux's codes for those keys of a PC keyboard, plus X11's offset.
    physical = [82, 79, 80, 81, 75, 76, 77, 71, 72, 73, 78, 74, 55, 98, 83, 96, 69, 69]
    assert [int(code) - 8 for _, code in pressed] == physical
    assert keyboard(desktop) == (False, 0)


def test_text_is_typed_as_it_stands_whatever_the_locks(typist, desktop):
    subprocess.run(["xdotool", "key", "Caps_Lock"], env=desktop, check=True)
    try:
        reply = typist.ui_act(action="keys", selector="id=name", value="{CTRL+A}aB {{}é☃$}{LEFT 2}{DELETE}")
        assert keyboard(desktop) == (False, X.LockMask)
    finally:
        subprocess.run(["xdotool", "key", "Caps_Lock"], env=desktop, check=True)
    assert reply["changed"]["id=name.text"][1] == "aB {é☃}"


def test_the_clipboard_goes_both_ways(typist):
    typist.ui_act(action="set_clipboard", value="pästed", timeout=0)
    assert typist.ui_act(action="keys", selector="id=name", value="av", modifiers=["ctrl"])["changed"]
    typist.ui_inspect(wait="appears", selector="id=name text=pästed")
    typist.ui_act(action="keys", value="{BACKSPACE}{SHIFT+HOME}{CTRL+C}")
    assert programs.lines(typist, selector="id=name", fields=["selection"]) == ["id=name text selection='päste'"]
    assert typist.ui_act(action="get_clipboard") == {"text": "päste"}


def test_modifiers_are_released_when_a_key_stops_the_program(typist, desktop):
    typist.breakpoint_set(at="on_key", once=True)
    assert typist.ui_act(action="keys", value="{F5}", modifiers=["ctrl", "shift"])["reason"] == "breakpoint"
    typist.ui_screenshot()  # it queues behind the keys
    assert keyboard(desktop) == (False, 0)
    typist.run_continue(timeout=0)
