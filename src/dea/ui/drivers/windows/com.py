"""Calls UI Automation's own COM interfaces, and tells their failures apart.

Its wrappers for Python take a timeout for a missing pattern, and an unknown kind of control for the last sibling.
"""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from dea.ui.drivers import errors
from dea.ui.elements import Element

Control = Any
"""An `IUIAutomationElement`. A null pointer is false."""

TIMED_OUT = 0x80131505
GONE = (0x80040201, 0x80010108, 0x800706BA)
"""The element is not available, or its process is not."""
_NOT_OFFERED = (0x80004001, 0x80004002, 0x80040204, 0x80131509)
"""How providers refuse a pattern: not implemented, no such interface, not supported, an invalid operation."""


class Pattern(IntEnum):
    """Each is named as in its interface, such as `IUIAutomationInvokePattern`."""

    Invoke = 10000
    Selection = 10001
    Value = 10002
    RangeValue = 10003
    Scroll = 10004
    ExpandCollapse = 10005
    Grid = 10006
    GridItem = 10007
    SelectionItem = 10010
    Table = 10012
    Text = 10014
    Toggle = 10015
    ScrollItem = 10017
    LegacyIAccessible = 10018
    ItemContainer = 10019
    VirtualizedItem = 10020


@dataclass
class Com:
    """One thread's connection to UI Automation."""

    client: Any
    """An `IUIAutomation`."""
    interfaces: Any
    """The module that comtypes makes of its type library."""
    error: type[Exception]
    click: Callable[[int], bool]
    """Posts a click to the button with a window handle."""
    patience: float = 20

    def pattern(self, control: Control, kind: Pattern) -> Any:
        """Returns None if the control does not offer it."""
        try:
            found = control and control.GetCurrentPattern(kind.value)
            return found.QueryInterface(getattr(self.interfaces, f"IUIAutomation{kind.name}Pattern")) if found else None
        except self.error as error:
            if code_of(error) in _NOT_OFFERED:
                return None
            raise

    def children(self, control: Control) -> Iterator[Control]:
        walker = self.client.RawViewWalker
        child = walker.GetFirstChildElement(control)
        while child:
            following = walker.GetNextSiblingElement(child)  # now, since the child may go while it is read
            yield child
            child = following

    @contextlib.contextmanager
    def reading(self, element: Element | None) -> Iterator[None]:
        """Ends a part of a reading that fails, and marks the element as `unreadable`. A timeout ends all of it."""
        try:
            yield
        except self.error as error:
            if code_of(error) == TIMED_OUT:
                raise errors.busy(self.patience) from None
            if element:
                element.states.add("unreadable")


def code_of(error: Any) -> int:
    return int(error.hresult) & 0xFFFFFFFF


def listed(array: Any, most: int) -> list[Any]:
    """Reads an array of elements or of text ranges, which is null where it would be empty."""
    return [array.GetElement(index) for index in range(min(array.Length, most))] if array else []
