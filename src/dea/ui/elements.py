"""Defines windows and their elements, as the drivers of every platform report them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

FIRST_ROWS = 50
"""How many rows of a grid are always read. Later ones are read when on screen, selected or asked for."""

State = Literal[
    "disabled",
    "checked",
    "mixed",
    "selected",
    "expanded",
    "collapsed",
    "readonly",
    "offscreen",
    "focused",
    "default",
    "modal",
    "minimized",
    "maximized",
    "unreadable",
]


class Point(NamedTuple):
    x: int
    y: int


class Rect(NamedTuple):
    x: int
    y: int
    width: int
    height: int

    def __str__(self) -> str:
        return f"{self.x},{self.y},{self.size}"

    @property
    def size(self) -> str:
        return f"{self.width}x{self.height}"

    @property
    def area(self) -> int:
        return self.width * self.height

    @property
    def centre(self) -> Point:
        return Point(self.x + self.width // 2, self.y + self.height // 2)

    @property
    def corners(self) -> tuple[int, int, int, int]:
        return self.x, self.y, self.x + self.width, self.y + self.height

    def holds(self, point: Point) -> bool:
        return 0 <= point.x - self.x < self.width and 0 <= point.y - self.y < self.height

    def within(self, outer: "Rect") -> Self:
        """Returns the same place, measured from the corner of `outer`."""
        return self._replace(x=self.x - outer.x, y=self.y - outer.y)

    def overlap(self, other: "Rect") -> "Rect | None":
        left, top = max(self.x, other.x), max(self.y, other.y)
        right, bottom = min(self.corners[2], other.corners[2]), min(self.corners[3], other.corners[3])
        return Rect(left, top, right - left, bottom - top) if right > left and bottom > top else None


@dataclass(frozen=True)
class Window:
    handle: int
    title: str
    bounds: Rect
    """On the screen, without the frame."""
    states: frozenset[State] = frozenset()
    owner: int | None = None
    popup: bool = False
    """A menu or a tooltip."""


@dataclass(eq=False)
class Element:
    key: str
    """Identifies it to its driver, and stays the same from one reading to the next."""
    role: str
    name: str = ""
    id: str = ""
    text: str | None = None
    """It is None for a password field."""
    value: str | None = None
    selection: str | None = None
    states: set[State] = field(default_factory=set)
    bounds: Rect | None = None
    """On the screen."""
    rows: int | None = None
    """How many a grid or a list has, whether they were read or not."""
    row: int | None = None
    children: list["Element"] = field(default_factory=list)

    def walk(self) -> Iterator["Element"]:
        waiting = [self]
        while waiting:
            yield (element := waiting.pop())
            waiting += reversed(element.children)
