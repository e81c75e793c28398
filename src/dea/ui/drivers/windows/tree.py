"""Reads and operates the program's elements through UI Automation."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from dea.ui.drivers import errors, grids
from dea.ui.drivers.protocol import ElementAction
from dea.ui.drivers.windows import describing
from dea.ui.drivers.windows.com import GONE, Com, Control, Pattern, code_of, listed
from dea.ui.elements import Element, Window

MAX_DEPTH = 100
MAX_ITEMS = 5000
CALLS = {
    "invoke": (Pattern.Invoke, "Invoke"),
    "toggle": (Pattern.Toggle, "Toggle"),
    "select": (Pattern.SelectionItem, "Select"),
    "expand": (Pattern.ExpandCollapse, "Expand"),
    "collapse": (Pattern.ExpandCollapse, "Collapse"),
    "scroll_to": (Pattern.ScrollItem, "ScrollIntoView"),
}


class Automation:
    """Implements `Accessibility`. UI Automation keeps deadlines of its own, so `patience` only words the error."""

    def __init__(self, com: Com, pid: int) -> None:
        self._com, self._pid = com, pid
        self._controls: dict[str, Control] = {}
        self._rows = range(0)
        self._handles: set[int] = set()

    def read(self, windows: Sequence[Window], rows: range, patience: float) -> dict[int, Element]:
        self._controls, self._rows, self._handles = {}, rows, {window.handle for window in windows}
        self._com.patience, trees = patience, {}
        for window in sorted(windows, key=lambda window: window.popup):
            with self._com.reading(None):
                if tree := self._element(self._com.client.ElementFromHandle(window.handle), 0):
                    trees[window.handle] = tree
        return trees

    def perform(self, key: str, action: ElementAction, value: str, patience: float) -> bool:
        if not (control := self._controls.get(key)):
            return False
        try:
            return self._perform(control, action, value)
        except self._com.error as error:
            if code_of(error) in GONE:
                raise errors.vanished("element") from None
            raise errors.unknown_outcome(f"UI Automation answered {action} with {code_of(error):#x}") from None

    def _perform(self, control: Control, action: ElementAction, value: str) -> bool:
        com = self._com
        if virtual := com.pattern(control, Pattern.VirtualizedItem):
            virtual.Realize()
        if action == "focus":
            if can_focus := bool(control.CurrentIsKeyboardFocusable):
                control.SetFocus()
            return can_focus
        if action == "set_value":
            return self._set_value(control, value)
        button = describing.ROLES.get(control.CurrentControlType) == "button" and control.CurrentNativeWindowHandle
        if action == "invoke" and button and control.CurrentFrameworkId == "WinForm":
            return com.click(button)  # its Invoke returns only with the handler, which may be waiting in a dialog
        kind, method = CALLS[action]
        pattern = com.pattern(control, kind)
        if not pattern and action in ("select", "scroll_to") and com.pattern(control, Pattern.GridItem):
            pattern = com.pattern(com.client.RawViewWalker.GetParentElement(control), kind)  # a cell's row
        if pattern:
            getattr(pattern, method)()
        return bool(pattern)

    def _set_value(self, control: Control, value: str) -> bool:
        if number := self._com.pattern(control, Pattern.RangeValue):
            number.SetValue(errors.number_in_range(value, number.CurrentMinimum, number.CurrentMaximum))
        elif (text := self._com.pattern(control, Pattern.Value)) and not text.CurrentIsReadOnly:
            text.SetValue(value)
        else:
            return False
        return True

    def _element(self, control: Control, depth: int) -> Element | None:
        if not control or depth > MAX_DEPTH or (key := self._key(control)) in self._controls:
            return None
        if not (element := describing.placeholder(self._com, control, key)):
            if describing.is_gone(self._com, control) or self._is_foreign(control, depth):
                return None
            describing.describe(self._com, control, element := Element(key, "pane"))
            if element.role == "titlebar":
                return None
            self._controls[key] = control
            with self._com.reading(element):
                self._descend(control, element, depth + 1)
            describing.name_by_its_icon(self._com, control, element)
        self._controls[key] = control
        return element

    def _key(self, control: Control) -> str:
        with self._com.reading(None):
            if numbers := control.GetRuntimeId():
                return ".".join(map(str, numbers))
        return str(id(control))

    def _is_foreign(self, control: Control, depth: int) -> bool:
        """A dialog is also a child of its owner, and a window may host another process's."""
        with self._com.reading(None):
            if depth and control.CurrentNativeWindowHandle in self._handles:
                return True
        return control.CurrentProcessId not in (self._pid, 0)

    def _descend(self, control: Control, element: Element, depth: int) -> None:
        com, is_grid = self._com, element.role in ("table", "list")
        table = com.pattern(control, Pattern.Table) if is_grid else None
        if (table or element.role == "table") and (grid := com.pattern(control, Pattern.Grid)):
            element.rows, columns = grid.CurrentRowCount, range(min(grid.CurrentColumnCount, grids.MAX_COLUMNS))
            self._add_headers(table, element, depth)
            self._add_rows(control, element, depth, lambda row: [grid.GetItem(row, column) for column in columns])
        elif is_grid and (items := list(itertools.islice(self._items(control), MAX_ITEMS))):
            element.rows = len(items)
            self._add_headers(table, element, depth)
            self._add_rows(control, element, depth, lambda row: [items[row]])
        elif element.role != "password":
            for child in com.children(control):
                with com.reading(element):
                    element.children += filter(None, [self._element(child, depth)])

    def _items(self, control: Control) -> Iterator[Control]:
        """Yields a list's items, virtual ones too, if it can list them."""
        container, item = self._com.pattern(control, Pattern.ItemContainer), None
        while container and (item := container.FindItemByProperty(item, 0, None)):
            yield item

    def _add_headers(self, table: Any, grid: Element, depth: int) -> None:
        with self._com.reading(grid):
            for header in listed(table and table.GetCurrentColumnHeaders(), grids.MAX_COLUMNS):
                if element := self._element(header, depth):
                    element.role, element.children = "header", []
                    grid.children.append(element)

    def _add_rows(self, control: Control, grid: Element, depth: int, cells_of: Callable[[int], list[Control]]) -> None:
        count, middle, selected = grid.rows or 0, None, []
        with self._com.reading(grid):
            if (scroll := self._com.pattern(control, Pattern.Scroll)) and scroll.CurrentVerticallyScrollable:
                middle = int(count * scroll.CurrentVerticalScrollPercent / 100)
        with self._com.reading(grid):
            selected = self._selected_rows(control)
        grid.selection = ",".join(map(str, selected)) or None
        for row in grids.wanted_rows(count, self._rows, middle, selected):
            with self._com.reading(grid):
                found = [(it, cell) for it in cells_of(row) if (cell := self._element(it, depth))]
                if cells := [_as_cell(cell) for _, cell in found]:
                    grid.children.append(element := grids.row_of(grid, row, cells))
                    element.states.update(["selected"] * (row in selected))
                    self._controls |= {cell.key: it for it, cell in found} | {element.key: found[0][0]}

    def _selected_rows(self, control: Control) -> list[int]:
        """A selection holds cells, which know their row, or items, which are looked for among all."""
        com, rows, keys = self._com, set(), set()
        selection = com.pattern(control, Pattern.Selection)
        for chosen in listed(selection and selection.GetCurrentSelection(), MAX_ITEMS):
            if (row := self._row_of(chosen) if com.pattern(control, Pattern.Table) else None) is None:
                keys.add(self._key(chosen))
            else:
                rows.add(row)
        items = itertools.islice(self._items(control), MAX_ITEMS if keys else 0)
        return sorted(rows.union(row for row, item in enumerate(items) if self._key(item) in keys))

    def _row_of(self, control: Control) -> int | None:
        with self._com.reading(None):  # a virtual one has no cells yet
            for part in itertools.chain([control], self._com.children(control)):
                if cell := self._com.pattern(part, Pattern.GridItem):
                    return int(cell.CurrentRow)
        return None


def _as_cell(cell: Element) -> Element:
    """Names a cell by what it shows. Its parts stay only if one of them is more than a label."""
    parts = [it for child in cell.children for it in child.walk()]
    labels = [it.name for it in parts if it.role == "label" and it.name]
    is_listed = cell.role in ("listitem", "row")
    name = cell.name if cell.text is None else cell.text
    # Without a name of its own, an item of WPF has that of its class.
    is_class = is_listed and "." in name and name.replace(".", "").isidentifier() and name not in labels
    cell.name, cell.text = " | ".join(labels) if labels and (is_class or not name) else name, None
    if all(it.role in ("label", "pane") and (not it.name or it.name in cell.name) for it in parts):
        cell.children = []
    return cell
