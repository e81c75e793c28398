"""Finds and names the elements in one reading of a program's windows."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from dea.api import DeaError
from dea.ui import selectors
from dea.ui.elements import Element, Point, Rect, Window
from dea.ui.selectors import Selector, Term, quoted, short_id, term
from dea.wire.masks import mask

NO_TREE = "The program offers no accessibility tree: use ui_screenshot, keys, and clicks at @X,Y"
CANDIDATES = 5
NAME_IN_SELECTOR = 40
_LAYOUT = ("pane", "scrollpane", "menu", "image", "separator")
_LISTS = ("list", "tree", "table")
_CLIPPING = (*_LISTS, "scrollpane")
_OPENERS = ("menu", "menuitem", "combobox")
_ITEMS = ("listitem", "treeitem", "row")


class View:
    """A program's windows and their elements at one moment."""

    def __init__(self, windows: Sequence[Window], trees: Mapping[int, Element], numbers: dict[str, int]) -> None:
        """`numbers` belongs to the session, so that `#7` never comes to mean another element."""
        self._numbers = numbers
        self.windows: dict[Element, Window] = {}
        self.treeless = not trees
        """Whether there is nothing but the windows themselves."""
        for window in windows:
            tree = trees.get(window.handle)
            if not window.popup or self.treeless or (tree and tree.children):  # a menu's items are under its opener
                self.windows[_root(window, tree)] = window
        self.elements = {element.key: element for root in self.windows for element in root.walk()}
        self._parents = {child.key: element for element in self.elements.values() for child in element.children}
        self._counts: Counter[tuple[str, ...]] = Counter()
        for element in self.elements.values():
            _number_rows(element)
            self._counts.update(_descriptions(element))

    def require_window(self) -> "View":
        if not self.windows:
            hint = 'ui_inspect(wait="appears") waits for one. Windows of other processes, or on Wayland, are not seen'
            raise DeaError("not_found", "The program has no window", hint)
        return self

    def ancestors(self, element: Element) -> Iterator[Element]:
        while element.key in self._parents:
            yield (element := self._parents[element.key])

    def parent(self, element: Element) -> Element | None:
        return self._parents.get(element.key)

    def root(self, element: Element) -> Element:
        return [element, *self.ancestors(element)][-1]

    def window(self, element: Element) -> Window:
        return self.windows[self.root(element)]

    def exposed(self, element: Element) -> Rect | None:
        """Returns the part of the element that its window and its scrolling ancestors do not clip."""
        area = None if "offscreen" in element.states else element.bounds
        for ancestor in self.ancestors(element):
            if ancestor.role in _OPENERS:  # a popup sticks out of its window
                break
            if area and ancestor.bounds and (ancestor.role in _CLIPPING or ancestor in self.windows):
                area = area.overlap(ancestor.bounds)
        return area

    def is_layout(self, element: Element) -> bool:
        """Tells whether listings leave it out, because it only arranges or repeats other elements."""
        parent = self.parent(element)
        if not parent or element.row is not None or "unreadable" in element.states:
            return False
        if parent.role == "row" and element.role == "cell" and not element.children:
            return True
        if element.role == "label":
            return not (element.id or element.text) and (not element.name or self._is_caption(element))
        return element.role in _LAYOUT and not element.name and bool(element.children or not element.id)

    def contents(self, element: Element) -> Iterator[Element]:
        """Yields its children, with those that are only layout replaced by theirs."""
        for child in element.children:
            yield from self.contents(child) if self.is_layout(child) else [child]

    def number(self, element: Element) -> int:
        return self._numbers.setdefault(element.key, len(self._numbers) + 1)

    def selector(self, element: Element) -> str:
        """Returns the plainest selector that matches this element alone."""
        if (parent := self.parent(element)) and element.row is not None:
            return f"{self._own_selector(parent)} row={element.row}"
        return self._own_selector(element)

    def label(self, element: Element, selector: str | None = None) -> str:
        """Returns its selector, then its role and its name unless that has them."""
        selector = selector or self.selector(element)
        words = [selector]
        if not selector.startswith("role=") and element.role != "row":
            words.append(element.role)
        if element.name and not selector.endswith(term("name", element.name)):
            words.append(brief(masked_name(element)))
        return " ".join(words)

    def matches(self, selector: Selector, roots: Sequence[Element]) -> list[Element]:
        if selector.point:
            return self._at(selector.point, roots[0])
        found = [
            element
            for root in roots
            for element in root.walk()
            if all(it.holds(element) for it in selector.terms)
            and selector.number in (None, self._numbers.get(element.key, -1))
        ]
        if len(found) > 1:  # a label that only repeats its button is not a second match
            among = set(found)
            found = [it for it in found if not self._is_caption(it) or among.isdisjoint(self.ancestors(it))]
        if selector.nth is not None:
            found = found[selector.nth : selector.nth + 1]
        if selector.rows is not None:
            found = [row for grid in found for row in self._rows(grid) if row.row in selector.rows]
        if (column := selector.column) is not None:
            found = [cell for row in found for cell in (row.children or [row])[column : column + 1]]
        return found

    def one(self, selector: Selector, roots: Sequence[Element]) -> Element:
        found = self.matches(selector, roots)
        if not found:
            raise self.not_found(selector, roots)
        if len(found) > 1:
            raise self.ambiguous(f"{len(found)} elements match {selector}", found)
        return found[0]

    def ambiguous(self, message: str, found: Sequence[Element], hint: str = "Use one of") -> DeaError:
        return DeaError("ambiguous", message, f"{hint}: {self._listing(found)}")

    def not_found(self, selector: Selector, roots: Sequence[Element]) -> DeaError:
        message = f"No element matches {selector}"
        if self.treeless and not selector.point:
            return DeaError("not_found", message, NO_TREE)
        if elsewhere := not selector.point and self.matches(selector, list(self.windows)):
            holders = list(dict.fromkeys(map(self.root, elsewhere)))
            return DeaError("not_found", f"{message} in this window", f"Pass window: {self._listing(holders)}")
        pool = [element for root in roots for element in root.walk() if not self.is_layout(element)]
        if selector.rows is not None and (grids := [it for it in pool if it.rows is not None]):
            sizes = "; ".join(f"{self.selector(grid)} has {grid.rows}" for grid in grids[:CANDIDATES])
            return DeaError("not_found", message, f"Rows count from 0: {sizes}")
        if partial := next((it for it in pool if (it.rows or 0) > len(it.children)), None):
            message += f", but not all of the {partial.rows} rows of {self.selector(partial)} were read: ask by row="
        pool.sort(key=lambda element: -sum(_likeness(it, element) for it in selector.terms))
        return DeaError("not_found", message, f"The nearest: {self._listing(pool)}")

    def titled(self, title: str) -> list[Element]:
        """Returns the windows with that title, else those that it selects, else those whose title contains it."""
        if exact := [root for root in self.windows if root.name == title]:
            return exact
        if title.startswith(("#", "id=", "name=", "role=")):
            return [it for it in self.matches(selectors.parse(title), list(self.windows)) if it in self.windows]
        return [root for root in self.windows if title.casefold() in root.name.casefold()]

    def _listing(self, elements: Sequence[Element]) -> str:
        return "; ".join(map(self.label, elements[:CANDIDATES]))

    def _own_selector(self, element: Element) -> str:
        for description in _descriptions(element):
            if self._counts[description] == 1:
                return " ".join(map(term, description[::2], description[1::2]))
        return f"#{self.number(element)}"

    def _is_caption(self, element: Element) -> bool:
        """Tells whether it is the label that gives a button or a row its name."""
        holder = next((it for it in self.ancestors(element) if it.name and it not in self.windows), None)
        return bool(holder and element.role in ("label", "cell") and element.name in holder.name.split(" | "))

    def _rows(self, grid: Element) -> list[Element]:
        inner = grid if grid.rows is not None else next((it for it in grid.children if it.rows is not None), grid)
        return inner.children  # a combo box holds a list

    def _at(self, point: Point, root: Element) -> list[Element]:
        area = self.windows[root].bounds
        place = Point(area.x + point.x, area.y + point.y)
        under = [(box.area, it) for it in root.walk() if (box := self.exposed(it)) and box.holds(place)]
        under = [(size, it) for size, it in reversed(under) if not self.is_layout(it)]
        return [min(under, key=lambda pair: pair[0])[1]] if under else []


def masked_name(element: Element) -> str:
    """Returns the name as replies show it. A label's name is its text, so its id may mark that as a credential."""
    return mask().text(element.name, element.id if element.role == "label" else "")


def brief(text: str, length: int = 80) -> str:
    return quoted(text) if len(text) <= length else f"{quoted(text[:length] + '…')} ({len(text)} chars)"


def _root(window: Window, tree: Element | None) -> Element:
    role = "popup" if window.popup else "dialog" if window.owner or (tree and tree.role == "dialog") else "window"
    root = Element(f"window {window.handle}", role, window.title, states=set(window.states), bounds=window.bounds)
    if tree:
        root.children = tree.children
    return root


def _number_rows(element: Element) -> None:
    """Numbers the items of a list that is no grid, so that `row=` and `selection` work for it too."""
    if element.role in _LISTS and element.rows is None:
        items = [child for child in element.children if child.role in _ITEMS]
        element.rows = len(items)
        for index, item in enumerate(items):
            item.row = index
            item.name = item.name or " | ".join(it.name for it in item.walk() if it.role == "label" and it.name)
    if element.rows and not element.selection:
        element.selection = (
            ",".join(str(it.row) for it in element.children if it.row is not None and "selected" in it.states) or None
        )


def _descriptions(element: Element) -> Iterator[tuple[str, ...]]:
    """Yields the fields and values by which a selector might single it out, the best first."""
    if short_id(element):
        yield "id", short_id(element)
    if 0 < len(element.name) <= NAME_IN_SELECTOR and masked_name(element) == element.name:
        yield "name", element.name
        yield "role", element.role, "name", element.name
    yield "role", element.role


def _likeness(wanted: Term, element: Element) -> float:
    if wanted.holds(element):
        return 1
    texts = (element.role,) if wanted.field == "role" else (short_id(element), element.name)
    return max(SequenceMatcher(None, wanted.value[:40].lower(), text[:40].lower()).quick_ratio() for text in texts)
