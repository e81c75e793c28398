"""The mouse and the keyboard, through SendInput."""

import ctypes
import sys
from collections.abc import Sequence
from ctypes import c_size_t
from ctypes.wintypes import DWORD, LONG, WORD

from dea.api import DeaError
from dea.ui.drivers.protocol import Button
from dea.ui.elements import Point
from dea.ui.keys import MODIFIERS

assert sys.platform == "win32"

from dea.ui.drivers.windows.screen import SM_VIRTUAL_SCREEN
from dea.ui.drivers.windows.win32 import user32

MOUSE, KEYBOARD = 0, 1
MOVE, WHEEL, SIDE_WHEEL, ON_DESKTOP = 0x1, 0x800, 0x1000, 0xC000
BUTTON_DOWN = {"left": 0x2, "right": 0x8}
"""The next bit is its release."""
NOTCH = 120
EXTENDED, KEY_UP, UNICODE = 0x1, 0x2, 0x4
SM_SWAPBUTTON = 23

KEYS = {
    "BACKSPACE": 0x08,
    "TAB": 0x09,
    "ENTER": 0x0D,
    "SHIFT": 0x10,
    "CTRL": 0x11,
    "ALT": 0x12,
    "ESC": 0x1B,
    "SPACE": 0x20,
    "NUMPADMULTIPLY": 0x6A,
    "NUMPADADD": 0x6B,
    "NUMPADSUBTRACT": 0x6D,
    "NUMPADDECIMAL": 0x6E,
    **{f"NUMPAD{digit}": 0x60 + digit for digit in range(10)},
    **{f"F{number}": 0x6F + number for number in range(1, 13)},
}
EXTENDED_KEYS = {
    "PAGEUP": 0x21,
    "PAGEDOWN": 0x22,
    "END": 0x23,
    "HOME": 0x24,
    "LEFT": 0x25,
    "UP": 0x26,
    "RIGHT": 0x27,
    "DOWN": 0x28,
    "INSERT": 0x2D,
    "DELETE": 0x2E,
    "META": 0x5B,
    "MENU": 0x5D,
    "NUMPADENTER": 0x0D,
    "NUMPADDIVIDE": 0x6F,
    "NUMLOCK": 0x90,
}
"""Only that flag tells the keypad's Enter from the other, and the arrows from the keypad's."""


class Mouse(ctypes.Structure):
    _fields_ = (("x", LONG), ("y", LONG), ("data", LONG), ("flags", DWORD), ("time", DWORD), ("extra", c_size_t))


class Keyboard(ctypes.Structure):
    _fields_ = (("key", WORD), ("scan", WORD), ("flags", DWORD), ("time", DWORD), ("extra", c_size_t))


class Either(ctypes.Union):
    _fields_ = (("mouse", Mouse), ("keyboard", Keyboard))


class Event(ctypes.Structure):
    _fields_ = (("kind", DWORD), ("body", Either))


class SentInput:
    """Implements `Input`."""

    def __init__(self, signature: int) -> None:
        self._signature = signature
        self._held: set[str] = set()

    def move(self, point: Point) -> None:
        left, top, width, height = map(user32.GetSystemMetrics, SM_VIRTUAL_SCREEN)
        x, y = (
            int((offset + 0.5) * 65536 / span) for offset, span in ((point.x - left, width), (point.y - top, height))
        )
        self._mouse(MOVE | ON_DESKTOP, x=x, y=y)

    def button(self, button: Button, down: bool) -> None:
        if user32.GetSystemMetrics(SM_SWAPBUTTON):
            button = "right" if button == "left" else "left"
        self._mouse(BUTTON_DOWN[button] << (not down))

    def wheel(self, notches: Point) -> None:
        for flag, count in ((SIDE_WHEEL, notches.x), (WHEEL, -notches.y)):
            for _ in range(abs(count)):
                self._mouse(flag, NOTCH if count > 0 else -NOTCH)

    def prepare(self, keys: Sequence[str]) -> None:
        """Windows can type any character."""

    def key(self, key: str, down: bool) -> None:
        (self._held.add if down else self._held.discard)(key)
        flags = 0 if down else KEY_UP
        if len(key) > 1:
            self._virtual(KEYS.get(key) or EXTENDED_KEYS[key], flags | EXTENDED * (key in EXTENDED_KEYS))
        elif (code := self._code(key)) is not None:
            self._virtual(code, flags)
        else:
            for unit in memoryview(key.encode("utf-16-le")).cast("H"):
                self._send(KEYBOARD, Either(keyboard=Keyboard(0, unit, flags | UNICODE, 0, self._signature)))

    def _code(self, character: str) -> int | None:
        """A shortcut needs a real key. Plain text goes as characters, which no layout or Caps Lock can change."""
        found: int = user32.VkKeyScanW(character) if ord(character) <= 0xFFFF else -1
        return found & 0xFF if found != -1 and self._held & set(MODIFIERS) else None

    def _virtual(self, code: int, flags: int) -> None:
        scan = user32.MapVirtualKeyW(code, 0)
        self._send(KEYBOARD, Either(keyboard=Keyboard(code, scan, flags, 0, self._signature)))

    def _mouse(self, flags: int, data: int = 0, x: int = 0, y: int = 0) -> None:
        self._send(MOUSE, Either(mouse=Mouse(x, y, data, flags, 0, self._signature)))

    def _send(self, kind: int, body: Either) -> None:
        if not user32.SendInput(1, ctypes.byref(Event(kind, body)), ctypes.sizeof(Event)):
            raise DeaError(
                "unavailable", "Windows refused the input", "Unlock the desktop; run dea as the program is run"
            )
