"""Names what implements each protocol on Windows."""

import sys
import threading
from collections.abc import Callable, Sequence

assert sys.platform == "win32"

from dea.ui.drivers.protocol import Accessibility, ElementAction, Input, Screen, Watcher
from dea.ui.drivers.windows.com import Com
from dea.ui.drivers.windows.input import SentInput
from dea.ui.drivers.windows.screen import Win32Screen
from dea.ui.drivers.windows.tree import Automation
from dea.ui.drivers.windows.watcher import HookWatcher
from dea.ui.drivers.windows.win32 import user32
from dea.ui.elements import Element, Window

CUI_AUTOMATION = "{ff48dba4-60ef-4201-aa87-54103eef594e}"
BM_CLICK = 0xF5


def accessibility(pid: int, closing: threading.Event) -> Accessibility:
    # COM starts in the thread that first imports it. A client of UI Automation belongs in the multithreaded apartment.
    sys.coinit_flags = 0  # type: ignore[attr-defined]
    import comtypes
    import comtypes.client

    try:
        interfaces = comtypes.client.GetModule("UIAutomationCore.dll")
        client = comtypes.client.CreateObject(CUI_AUTOMATION, interface=interfaces.IUIAutomation)
    except (comtypes.COMError, AttributeError, OSError):  # as under Wine. The mouse, the keys and pictures still work
        return NoTree()
    return Automation(Com(client, interfaces, comtypes.COMError, _click), pid)


class NoTree:
    """Implements `Accessibility` where UI Automation cannot be had."""

    def read(self, windows: Sequence[Window], rows: range, patience: float) -> dict[int, Element]:
        return {}

    def perform(self, key: str, action: ElementAction, value: str, patience: float) -> bool:
        return False


def _click(button: int) -> bool:
    return bool(user32.PostMessageW(button, BM_CLICK, 0, 0))


screen: Callable[[int], Screen] = Win32Screen
input: Callable[[int], Input] = SentInput
watcher: Callable[[int], Watcher] = HookWatcher
