"""Reads a window's AT-SPI objects into elements.

Toolkits complain on the program's stderr of any call that they lack, so each is made only where it is offered.
"""

import asyncio
import contextlib
import re
from dataclasses import dataclass, field
from enum import IntEnum

from dea.ui.drivers import grids, icons
from dea.ui.drivers.linux.bus import NULL, Bus, Ref, RefusedError
from dea.ui.elements import Element, Point, Rect, State

MAX_TEXT = 1_000_000
MAX_DEPTH, MAX_CHILDREN = 100, 5000
ON_SCREEN, IN_WINDOW = 0, 1
LABELLED_BY, BY_LINE = 2, 3
NOWHERE = -30_000
"""GTK 3 puts what it does not show at the least integer."""

# By number, since names vary: Qt calls a password field "text".
_ROLES = {
    "button": (43, 62),
    "cell": (56,),
    "checkbox": (7,),
    "combobox": (11,),
    "dialog": (2, 16),
    "filechooser": (19,),
    "header": (10, 47, 57, 58),
    "image": (3, 4, 26, 27),
    "label": (29, 116),
    "list": (31, 98),
    "listitem": (32,),
    "menu": (33, 41),
    "menuitem": (8, 35, 45),
    "pane": (0, 20, 24, 30, 39, 46, 53, 67, 68, 85, 99),
    "password": (40,),
    "radio": (44,),
    "row": (90,),
    "scrollpane": (49,),
    "spinner": (52,),
    "tab": (37,),
    "table": (55,),
    "tabs": (38,),
    "text": (61, 79),
    "tree": (65, 66),
    "window": (23, 69),
}
ROLES = {number: role for role, numbers in _ROLES.items() for number in numbers}


class Bit(IntEnum):
    CHECKED = 4
    EDITABLE = 7
    EXPANDABLE = 9
    EXPANDED = 10
    FOCUSED = 12
    PRESSED = 20
    SELECTED = 23
    SENSITIVE = 24
    SHOWING = 25
    VISIBLE = 30
    INDETERMINATE = 32
    DEFAULT = 39


_STATES: dict[Bit, State] = {
    Bit.CHECKED: "checked",
    Bit.EXPANDED: "expanded",
    Bit.FOCUSED: "focused",
    Bit.SELECTED: "selected",
    Bit.INDETERMINATE: "mixed",
    Bit.DEFAULT: "default",
}
_FIELDS = ("text", "password", "spinner", "slider")
_ANY_ACTION = re.compile(r"click|press|release|activate|toggle|set ?focus|show ?menu|\w+\.[\w-]+", re.IGNORECASE)
"""Matches the actions that tell nothing of one button. GTK 4 also lists those of its ancestors, as `window.close`."""
_POPPING = ("menu", "menuitem", "combobox")
"""What these hold can be chosen while they are closed, so it is read although it is not visible."""


@dataclass
class Node:
    """An element with its AT-SPI object, which is kept for acting on it later."""

    ref: Ref
    element: Element
    interfaces: frozenset[str]
    parent: "Node | None"
    row: int | None = None

    def lineage(self) -> list["Node"]:
        return [self, *self.parent.lineage()] if self.parent else [self]


@dataclass
class Toolkit:
    """A program's toolkit, and what is cached of its objects between readings."""

    name: str
    interfaces: dict[Ref, frozenset[str]] = field(default_factory=dict)
    headers: dict[tuple[Ref, int], Ref] = field(default_factory=dict)
    """Qt makes a new object each time that it is asked for one, and never frees it."""

    @property
    def qt(self) -> bool:
        return self.name == "Qt"

    @property
    def gtk3(self) -> bool:
        return self.name == "gtk"

    @property
    def gtk4(self) -> bool:
        """GTK 4 gives no positions on the screen, and marks nothing as showing."""
        return self.name == "GTK"


@dataclass
class Reading:
    """One walk over a window's tree."""

    bus: Bus
    toolkit: Toolkit
    rows: range = range(0)
    nodes: dict[str, Node] = field(default_factory=dict)
    origin: Point = Point(0, 0)  # noqa: RUF009
    scale: int = 1

    async def element(self, ref: Ref, parent: Node | None = None, *, hidden_too: bool = False) -> Node | None:
        try:
            return await self._element(ref, parent, hidden_too)
        except RefusedError:
            return None

    async def extents(self, ref: Ref) -> Rect | None:
        box = await self.bus.call(ref, "Component.GetExtents", "u", IN_WINDOW if self.toolkit.gtk4 else ON_SCREEN)
        x, y, width, height = (number * self.scale for number in box)
        left, top = self.origin
        return Rect(x + left, y + top, width, height) if min(x, y) > NOWHERE and min(width, height) > 0 else None

    async def _element(self, ref: Ref, parent: Node | None, hidden_too: bool) -> Node | None:
        bus, key = self.bus, ref.owner + ref.path
        if ref.path == NULL or key in self.nodes or (parent and len(parent.lineage()) > MAX_DEPTH):
            return None
        low, high = await bus.call(ref, "Accessible.GetState")
        bits = {bit for bit in Bit if (low | high << 32) >> bit & 1}
        if Bit.VISIBLE not in bits and not hidden_too:
            return None
        role = ROLES.get(await bus.call(ref, "Accessible.GetRole"))
        role = role or (await bus.call(ref, "Accessible.GetRoleName")).replace(" ", "")
        element = Element(key, role, await bus.get(ref, "Accessible.Name"), states=self._states(role, bits))
        if "offscreen" in element.states and not hidden_too and not _may_scroll_in(role, parent):
            return None
        if ref not in self.toolkit.interfaces:
            names = await bus.call(ref, "Accessible.GetInterfaces")
            self.toolkit.interfaces[ref] = frozenset(name.rpartition(".")[2] for name in names)
        self.nodes[key] = node = Node(ref, element, self.toolkit.interfaces[ref], parent)
        if "Component" in node.interfaces and "offscreen" not in element.states:
            element.bounds = await self.extents(ref)
            if self.toolkit.gtk4 and not element.bounds and role != "pane":  # on a page that is not shown
                return None
        if not (parent and "Table" in parent.interfaces):
            await self._identify(node)
            await self._contents(node)
        await (self._grid(node) if "Table" in node.interfaces else self._children(node, hidden_too))
        if icons.is_nameless(element):
            await self._name_by_its_icon(node)
        return node

    async def _name_by_its_icon(self, node: Node) -> None:
        """Toolkits give a tooltip as the description."""
        texts = []
        with contextlib.suppress(RefusedError):
            texts.append(await self.bus.get(node.ref, "Accessible.Description"))
            if "Image" in node.interfaces:
                texts.append(await self.bus.get(node.ref, "Image.ImageDescription"))
            if "Action" in node.interfaces and not any(texts):
                actions = await self.bus.call(node.ref, "Action.GetActions")
                texts += [name for name, _, _ in actions if not _ANY_ACTION.fullmatch(name)]
        icons.name(node.element, *texts)

    def _states(self, role: str, bits: set[Bit]) -> set[State]:
        states = {state for bit, state in _STATES.items() if bit in bits}
        implied: dict[State, bool] = {
            "disabled": Bit.SENSITIVE not in bits,
            "collapsed": Bit.EXPANDABLE in bits and Bit.EXPANDED not in bits,
            "readonly": role == "text" and Bit.EDITABLE not in bits,
            "offscreen": (Bit.VISIBLE if self.toolkit.gtk4 else Bit.SHOWING) not in bits,
            "checked": self.toolkit.gtk4 and Bit.PRESSED in bits,
        }
        if Bit.EXPANDABLE in bits:
            states.discard("checked")
        if role == "tab":  # Qt says so of the current one, wherever the focus is
            states.discard("focused")
        return states | {state for state, holds in implied.items() if holds}

    async def _identify(self, node: Node) -> None:
        element = node.element
        if self.toolkit.gtk4 and re.fullmatch(r"(Gtk|Adw)[A-Z]\w+", element.name):  # its class, for want of a name
            element.name = ""
        if element.role in _FIELDS and not element.name:
            for kind, labels in await self.bus.call(node.ref, "Accessible.GetRelationSet"):
                if kind == LABELLED_BY and labels:
                    element.name = await self.bus.get(Ref(*labels[0]), "Accessible.Name")
        with contextlib.suppress(RefusedError):  # older toolkits have no ids
            path = await self.bus.get(node.ref, "Accessible.AccessibleId")
            # Qt names what has no name by its class, and a part of a widget by that widget.
            unnamed = self.toolkit.qt and re.match(r"qt_|Q[A-Z]", path.rpartition(".")[2])
            if not unnamed and not (node.parent and path == node.parent.element.id):
                element.id = path

    async def _contents(self, node: Node) -> None:
        bus, element = self.bus, node.element
        if element.role == "password":
            return
        if "Value" in node.interfaces and element.role != "pane":
            element.value = f"{await bus.get(node.ref, 'Value.CurrentValue'):.12g}"
        elif "Text" in node.interfaces:
            length = min(await bus.get(node.ref, "Text.CharacterCount"), MAX_TEXT)
            text = await bus.call(node.ref, "Text.GetText", "ii", 0, length) if length > 0 else ""
            if element.role == "text" and text and self.toolkit.gtk4 and await self._is_masked(node, text):
                element.role = "password"
                return
            if element.role == "text" or text not in ("", element.name):
                element.text = text
            if element.role == "text" and text and await bus.call(node.ref, "Text.GetNSelections"):
                start, end = sorted(await bus.call(node.ref, "Text.GetSelection", "i", 0))
                element.selection = text[start:end] or None

    async def _is_masked(self, node: Node, text: str) -> bool:
        """Tells whether a GTK 4 entry hides its text. It gives the real text as a whole, but its lines as drawn."""
        drawn, _, _ = await self.bus.call(node.ref, "Text.GetStringAtOffset", "iu", 0, BY_LINE)
        return len(set(drawn)) <= 1 and not text.startswith(drawn or "\n")

    async def _children(self, node: Node, hidden_too: bool) -> None:
        element = node.element
        if element.role in ("password", "text", "spinner"):  # GTK 4 has an inner text, which would tell the password
            return
        if (element.role == "tab" and "selected" not in element.states) or (
            element.role == "button" and "collapsed" in element.states
        ):
            return  # GTK 3 calls visible what is on another page, or in a closed expander
        hidden_too = element.role in _POPPING and (hidden_too or "offscreen" not in element.states or not node.parent)
        refs = await self.bus.call(node.ref, "Accessible.GetChildren")
        if len(refs) > MAX_CHILDREN:
            element.rows, refs = len(refs), refs[:MAX_CHILDREN]
        children = await asyncio.gather(*(self.element(Ref(*ref), node, hidden_too=hidden_too) for ref in refs))
        element.children = [child.element for child in children if child]
        if element.role == "menu" and element.name and self.toolkit.gtk3:  # it is one with the item that opens it
            element.role = "menuitem"
        elif element.role in ("menu", "tabs") and self.toolkit.qt:  # named after the program, or the current tab
            element.name = ""

    async def _grid(self, node: Node) -> None:
        bus, grid = self.bus, node.element
        grid.rows = count = max(0, await bus.get(node.ref, "Table.NRows"))
        columns = range(min(await bus.get(node.ref, "Table.NColumns"), grids.MAX_COLUMNS))
        selected = sorted(await bus.call(node.ref, "Table.GetSelectedRows")) if count else []
        grid.selection = ",".join(map(str, selected)) or None
        middle = await self._middle_row(node) if count > grids.NEARBY else None
        wanted = grids.wanted_rows(count, self.rows, middle, selected)
        headers = await asyncio.gather(*(self._header(node, column) for column in columns if len(columns) > 1))
        grid.children = [header for header in headers if header]
        rows = await asyncio.gather(*(self._row(node, row, columns) for row in wanted))
        grid.children += [row for row in rows if row]

    async def _middle_row(self, node: Node) -> int | None:
        if not (bounds := node.element.bounds):
            return None
        x, y = (number // self.scale for number in bounds.centre)
        with contextlib.suppress(RefusedError):
            for across in (x, bounds.x // self.scale + 60, bounds.x // self.scale + 5):  # columns may not fill it
                ref = Ref(*await self.bus.call(node.ref, "Component.GetAccessibleAtPoint", "iiu", across, y, ON_SCREEN))
                if ref.path != NULL and ref != node.ref:
                    index = await self.bus.call(ref, "Accessible.GetIndexInParent")
                    return int(await self.bus.call(node.ref, "Table.GetRowAtIndex", "i", index))
        return None

    async def _header(self, node: Node, column: int) -> Element | None:
        with contextlib.suppress(RefusedError):
            ref = self.toolkit.headers.get((node.ref, column))
            ref = ref or Ref(*await self.bus.call(node.ref, "Table.GetColumnHeader", "i", column))
            if self.toolkit.qt and ref.path != NULL:
                self.toolkit.headers[node.ref, column] = ref
            if header := await self.element(ref, node):
                header.element.children = []
                return header.element
        return None

    async def _row(self, node: Node, row: int, columns: range) -> Element | None:
        cells = []
        for column in columns:
            with contextlib.suppress(RefusedError):
                ref = Ref(*await self.bus.call(node.ref, "Table.GetAccessibleAt", "ii", row, column))
                if cell := await self.element(ref, node, hidden_too=True):
                    cells.append(cell)
        for cell in cells:  # in GTK 3, a cell with an icon and a text has them as children
            parts, cell.element.children, cell.row = cell.element.children, [], row
            cell.element.name = cell.element.name or " ".join(part.name for part in parts if part.name)
            cell.element.states.update(*(part.states & {"checked"} for part in parts))
            if "focused" not in node.element.states:  # it is only the current one
                cell.element.states.discard("focused")
        if not cells:
            return None
        element = grids.row_of(node.element, row, [cell.element for cell in cells])
        self.nodes |= {cell.element.key: cell for cell in cells} | {element.key: cells[0]}
        return element


def _may_scroll_in(role: str, parent: Node | None) -> bool:
    """Tells whether an element that does not show is in a scrolled pane. GTK 3 marks those as it does hidden ones."""
    return role != "scrollbar" and any(it.element.role == "scrollpane" for it in (parent.lineage() if parent else ()))
