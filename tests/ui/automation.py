"""A stand-in for UI Automation's COM objects, with the names of uiautomationclient.h. Wine has no real ones."""

from itertools import count
from types import SimpleNamespace

PID, HANDLE = 77, 5
TYPES = {"Button": 0, "CheckBox": 2, "Edit": 4, "Image": 6, "ListItem": 7, "List": 8, "Text": 20, "Custom": 25}
TYPES |= {"DataGrid": 28, "DataItem": 29, "Window": 32, "Pane": 33, "HeaderItem": 35, "Future": 99}
PATTERNS = {"Invoke": 0, "Selection": 1, "Value": 2, "Grid": 6, "GridItem": 7, "SelectionItem": 10, "Table": 12}
PATTERNS |= {"Toggle": 15, "LegacyIAccessible": 18, "ItemContainer": 19, "VirtualizedItem": 20}
FAILED, NOT_AVAILABLE, TIMED_OUT = 0x80004005, 0x80040201, 0x80131505
_numbers = count(1)


class ComError(Exception):
    def __init__(self, code):
        self.hresult = code - (1 << 32)


class Interfaces:
    def __getattr__(self, name):
        return name


class Control:
    """An `IUIAutomationElement`. A property or a pattern that is given as an error raises that."""

    def __init__(self, kind, name="", *children, **given):
        self.children, self.parent, self.number = children, None, next(_numbers)
        self.patterns = {10000 + number: given.pop(it) for it, number in PATTERNS.items() if it in given}
        self.properties = {
            **dict.fromkeys(("AutomationId", "HelpText", "FrameworkId"), ""),
            **dict.fromkeys(("IsOffscreen", "HasKeyboardFocus", "IsPassword", "NativeWindowHandle"), 0),
            "BoundingRectangle": SimpleNamespace(left=0, top=0, right=90, bottom=20 if kind != "HeaderItem" else 1),
            "ControlType": 50000 + TYPES[kind],
            "Name": name,
            "ProcessId": PID,
            "IsEnabled": 1,
            **given,
        }
        for child in children:
            child.parent = self

    def __getattr__(self, name):
        return _unless_error(self.properties[name.removeprefix("Current")])

    def GetRuntimeId(self):  # noqa: N802
        return (42, self.number)

    def GetCurrentPattern(self, number):  # noqa: N802
        members = _unless_error(self.patterns.get(number))
        return None if members is None else SimpleNamespace(QueryInterface=lambda _: SimpleNamespace(**members))


def array(*controls):
    return SimpleNamespace(Length=len(controls), GetElement=controls.__getitem__)


def container(items):
    return {"FindItemByProperty": lambda after, *_: _following(items, after)}


def client(window):
    walker = SimpleNamespace(
        GetFirstChildElement=lambda it: _following(it.children, None),
        GetNextSiblingElement=lambda it: _following(it.parent.children, it),
        GetParentElement=lambda it: it.parent,
    )
    return SimpleNamespace(RawViewWalker=walker, ElementFromHandle={HANDLE: window}.get)


def _following(controls, after):
    return next(iter(controls[controls.index(after) + 1 if after else 0 :]), None)


def _unless_error(found):
    if isinstance(found, Exception):
        raise found
    return found
