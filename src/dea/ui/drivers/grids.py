"""Grids, whose rows may be countless and are made only when asked for."""

from collections.abc import Iterable, Sequence

from dea.ui.elements import FIRST_ROWS, Element, Rect

MAX_COLUMNS = 50
NEARBY = 40
"""Rows read on each side of the one in the middle of a grid, which is enough to hold all that are in sight."""
MAX_SELECTED = 20


def wanted_rows(count: int, asked: range, middle: int | None, selected: Sequence[int]) -> list[int]:
    near = range(0) if middle is None else range(middle - NEARBY, middle + NEARBY + 1)
    return sorted(row for row in {*range(FIRST_ROWS), *asked, *near, *selected[:MAX_SELECTED]} if 0 <= row < count)


def row_key(grid: Element, row: int) -> str:
    """By position, since toolkits make new cells at will."""
    return f"{grid.key}/{row}"


def row_of(grid: Element, row: int, cells: Sequence[Element]) -> Element:
    """A row acts as its first cell does. With one column, it is that cell."""
    key = row_key(grid, row)
    for column, cell in enumerate(cells):
        cell.key, cell.id, cell.role = f"{key}/{column}", "", "cell"
        if not (cell.bounds and grid.bounds and "offscreen" not in grid.states and cell.bounds.overlap(grid.bounds)):
            cell.states.add("offscreen")
    shown = [cell for cell in cells if "offscreen" not in cell.states]
    states = {state for cell in cells for state in cell.states} - {"offscreen", "readonly", "disabled"}
    states |= set.intersection(*(cell.states for cell in cells)) & {"offscreen", "disabled"}
    name = " | ".join(cell.name for cell in cells)
    children = list(cells) if len(cells) > 1 else cells[0].children
    return Element(key, "row", name, states=states, bounds=_span(shown), row=row, children=children)


def _span(cells: Iterable[Element]) -> Rect | None:
    if not (corners := [cell.bounds.corners for cell in cells if cell.bounds]):
        return None
    lefts, tops, rights, bottoms = zip(*corners, strict=True)
    return Rect(min(lefts), min(tops), max(rights) - min(lefts), max(bottoms) - min(tops))
