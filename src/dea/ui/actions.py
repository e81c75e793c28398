"""The table of actions, and those that take one step."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from dea.api import DeaError
from dea.ui import controls, keys
from dea.ui.drivers.hands import Hands
from dea.ui.drivers.protocol import Arrangement, Button, Screen
from dea.ui.elements import Point, Rect
from dea.ui.scene import Order, Scene
from dea.ui.view import View
from dea.wire.reply import Text

_DIRECTIONS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
_NOTCHES = 3
_SCROLL = re.compile(rf"\s*({'|'.join(_DIRECTIONS)})(?:\s+([1-9][0-9]{{0,2}}))?\s*", re.IGNORECASE)
_PLACE = re.compile(r"\s*@?(-?[0-9]{1,4})\s*,\s*(-?[0-9]{1,4})\s*")
_SIZE = re.compile(r"\s*([1-9][0-9]{0,3})\s*[xX,]\s*([1-9][0-9]{0,3})\s*")


@dataclass(frozen=True)
class Action:
    run: Callable[[Scene], Awaitable[None]]
    needs: tuple[str, ...] = ("selector",)
    takes: tuple[str, ...] = ()
    """The other arguments that it honours."""
    is_global: bool = False
    """Whether it takes what the user shares: the mouse, the keyboard, the focus or the clipboard."""
    quiet: float = 0.5
    """Seconds after which no change means none. With 0 there can be none to wait for."""
    parse: Callable[[str], object] = str
    read_back: Callable[[Scene, View], dict[str, Any]] = lambda scene, view: {}


def check(order: Order) -> None:
    action = ACTIONS[order.action]
    for name in ("selector", "value", "to", "modifiers"):
        given = getattr(order, name) not in (None, ())
        if not given and name in action.needs:
            raise DeaError("bad_argument", f"{order.action} needs {name}", f"Give {' and '.join(action.needs)}")
        if given and name not in action.needs + action.takes:
            raise DeaError("bad_argument", f"{order.action} takes no {name}", "Leave it out")
    if order.value is not None:
        action.parse(order.value)


def size_of(text: str) -> tuple[int, int]:
    width, height = _form(_SIZE, text, "a size such as 800x600")
    return int(width), int(height)


def _place_of(text: str) -> tuple[int, int]:
    x, y = _form(_PLACE, text, "a place on the screen such as 100,50")
    return int(x), int(y)


def _turn_of(text: str) -> Point:
    direction, count = _form(_SCROLL, text, "a direction and notches of the wheel, such as down or left 5")
    return Point(*(sign * int(count or _NOTCHES) for sign in _DIRECTIONS[direction.lower()]))


def _form(pattern: re.Pattern[str], text: str, example: str) -> tuple[str, ...]:
    if not (found := pattern.fullmatch(text)):
        raise DeaError("bad_argument", f"Cannot read {text[:40]!r}", f"Give {example}")
    return found.groups()


async def _invoke(scene: Scene) -> None:
    await scene.must(scene.usable(), "invoke")


async def _click(button: Button, count: int, scene: Scene) -> None:
    window, point = scene.spot(scene.usable() if count else scene.find(), scene.order.selector)
    await scene.send(Hands.click, window, point, button, count, scene.order.modifiers)


async def _drag(scene: Scene) -> None:
    order = scene.order
    start, end = scene.spot(scene.usable(), order.selector), scene.spot(scene.find(order.to), order.to)
    await scene.send(Hands.drag, *start, *end, order.modifiers)


async def _scroll(scene: Scene) -> None:
    element = scene.find() if scene.order.selector else scene.root()
    window, point = scene.spot(element, scene.order.selector)
    await scene.send(Hands.scroll, window, point, _turn_of(scene.value or "down"), scene.order.modifiers)


async def _focus(scene: Scene) -> None:
    await controls.focus(scene, scene.usable())


async def _keys(scene: Scene) -> None:
    element = scene.usable(None if scene.order.selector else scene.root())
    if element not in scene.view.windows and "focused" not in element.states:
        scene.unfinished = True
        await controls.focus(scene, element)
        scene.unfinished = False
    await scene.send(Hands.type, scene.view.window(element), keys.parse(scene.value), scene.order.modifiers)


async def _get_clipboard(scene: Scene) -> None:
    scene.facts["text"] = Text(await scene.desk.ask(Screen.read_clipboard))


async def _set_clipboard(scene: Scene) -> None:
    await scene.send(Screen.write_clipboard, scene.value)


async def _switch(scene: Scene) -> None:
    if not (scene.order.window or scene.order.selector):
        scene.desk.chosen = None
        return
    root = scene.root()
    scene.desk.chosen, scene.facts["window"] = root.key, scene.view.selector(root)


async def _arrange(how: Arrangement, scene: Scene) -> None:
    scene.subject = scene.usable(scene.root()) if how == "close" else scene.root()
    window = scene.view.windows[scene.subject]
    if how in ("move", "resize") and (stuck := window.states & {"minimized", "maximized"}):
        raise DeaError("wrong_state", f"The window is {min(stuck)}", "Use restore first")
    await scene.send(Screen.arrange, window.handle, how, _wanted_bounds(scene, window.bounds))


def _wanted_bounds(scene: Scene, now: Rect) -> Rect:
    if scene.order.action == "move":
        return Rect(*_place_of(scene.value), now.width, now.height)
    return Rect(now.x, now.y, *size_of(scene.value)) if scene.order.action == "resize" else now


def _read_back(scene: Scene, view: View) -> dict[str, Any]:
    """The program and the window manager both have a say in where a window goes."""
    assert scene.subject
    if not ((root := view.elements.get(scene.subject.key)) and root.bounds):
        return {}
    if root.bounds != _wanted_bounds(scene, root.bounds):
        scene.warnings.append(f"The window did not take {scene.value}: it is at {root.bounds}")
    return {"size": root.bounds.size}


_pointing = partial(Action, takes=("modifiers",), is_global=True)
_on_window = partial(Action, needs=(), takes=("selector",), quiet=2)  # the window manager is a third party

ACTIONS = {
    "invoke": Action(_invoke),
    "set_value": Action(controls.set_value, ("selector", "value")),
    "toggle": Action(controls.toggle),
    "select": Action(controls.select, takes=("value",)),
    "expand": Action(partial(controls.fold, "expand")),
    "collapse": Action(partial(controls.fold, "collapse")),
    "scroll_to": Action(controls.scroll_to),
    "choose_file": Action(controls.choose_file, ("value",), ("selector",)),
    "click": _pointing(partial(_click, "left", 1)),
    "double_click": _pointing(partial(_click, "left", 2)),
    "right_click": _pointing(partial(_click, "right", 1)),
    "hover": _pointing(partial(_click, "left", 0)),
    "drag": _pointing(_drag, ("selector", "to")),
    "scroll": _pointing(_scroll, (), takes=("selector", "value", "modifiers"), parse=_turn_of),
    "focus": Action(_focus, is_global=True),
    "keys": Action(_keys, ("value",), ("selector", "modifiers"), is_global=True, parse=keys.parse),
    "get_clipboard": Action(_get_clipboard, (), quiet=0),
    "set_clipboard": Action(_set_clipboard, ("value",), is_global=True),
    "switch": _on_window(_switch, quiet=0),
    "raise": _on_window(partial(_arrange, "raise"), is_global=True, quiet=0.5),
    "move": _on_window(partial(_arrange, "move"), needs=("value",), parse=_place_of, read_back=_read_back),
    "resize": _on_window(partial(_arrange, "resize"), needs=("value",), parse=size_of, read_back=_read_back),
    "minimize": _on_window(partial(_arrange, "minimize")),
    "maximize": _on_window(partial(_arrange, "maximize"), read_back=_read_back),
    "restore": _on_window(partial(_arrange, "restore"), read_back=_read_back),
    "close": _on_window(partial(_arrange, "close")),
}
