"""Actions of several steps, and those that need the mouse where a toolkit has no accessibility action."""

from typing import Literal

from dea.api import DeaError
from dea.ui.desk import POLL
from dea.ui.drivers.hands import Hands
from dea.ui.drivers.protocol import Deed
from dea.ui.elements import Element, Point, State
from dea.ui.keys import Stroke
from dea.ui.scene import Scene
from dea.ui.selectors import Selector, Term, short_id, term

_FILE_NAME_IDS = ("fileNameEdit", "1148", "1001")
"""Qt's; and those of Windows' dialogs for opening and for saving."""
_ACCEPT_ID = "1"
_ACCEPT_NAMES = ("Open", "Save", "Select", "Choose", "OK")
_SCROLL_ROUNDS = 30
_MAX_NOTCHES = 2000


async def set_value(scene: Scene) -> None:
    element = scene.usable()
    if "readonly" in element.states:
        raise DeaError("wrong_state", f"{scene.view.label(element)} is read-only", "No user could change it")
    if not await scene.perform(element, "set_value", scene.value):
        if element.role != "combobox":
            raise DeaError("unsupported", f"{scene.view.label(element)} has no value to set", "Use keys")
        await select(scene)


async def focus(scene: Scene, element: Element) -> None:
    await scene.send(Hands.activate, scene.view.window(element))
    if element not in scene.view.windows:
        await _or_click(scene, element, "focus", ("text", "password"))


async def toggle(scene: Scene) -> None:
    await _or_click(scene, scene.usable(), "toggle", ("checkbox", "radio"))


async def select(scene: Scene) -> None:
    item = scene.usable()
    if scene.order.value is not None:
        named = Selector(term("name", scene.value), (Term("name", scene.value),))
        item = scene.usable(scene.view.one(named, item.children or [item]))
    box = next((it for it in scene.view.ancestors(item) if it.role == "combobox"), None)
    if not box:
        await scene.must(item, "select")
    elif not await scene.perform(item, "select"):
        scene.fall_back()
        scene.unfinished = True
        if not scene.view.exposed(item):
            await scene.must(box, "expand")
            await scene.await_view(lambda: _is_open(scene, box), "The list did not open")
        await _click(scene, await _wheel_to(scene, item), last=True)


async def fold(deed: Literal["expand", "collapse"], scene: Scene) -> None:
    element = scene.usable()
    if ("expanded" if deed == "expand" else "collapsed") in element.states:
        return
    if element.row is None or not element.states & {"expanded", "collapsed"}:
        await scene.must(element, deed)
    elif not await scene.perform(element, deed):
        scene.fall_back()
        await _click(scene, element, last=False)
        await scene.await_view(lambda: _has(scene, element, "focused"), "The row did not take the focus")
        scene.unfinished = False
        await scene.send(Hands.type, scene.view.window(element), [Stroke("+" if deed == "expand" else "-")], ())


async def scroll_to(scene: Scene) -> None:
    element = scene.find()
    if scene.view.exposed(element) or await scene.perform(element, "scroll_to"):
        return
    if not any(it.row is not None for it in (element, *scene.view.ancestors(element))):
        raise DeaError("unsupported", f"{scene.view.label(element)} does not offer scroll_to", "Use scroll")
    scene.fall_back()
    await _wheel_to(scene, element)


async def choose_file(scene: Scene) -> None:
    dialog = scene.root()
    chooser = next((it for it in dialog.walk() if it.role == "filechooser"), None)
    if not (chooser or _name_field(dialog, by_id=True)):
        raise DeaError("not_found", f"{scene.view.label(dialog)} is no file dialog", "Open one first, or pass window")
    path = str(scene.desk.session.target.root / scene.value)

    def current() -> Element:
        return scene.view.elements.get(dialog.key) or Element("", "")

    scene.unfinished = True
    if chooser and not _name_field(dialog):
        await scene.must(chooser, "invoke")  # GTK shows the field only when it is asked to
    await scene.must(await scene.await_view(lambda: _name_field(current()), "It has no name field"), "set_value", path)
    button = await scene.await_view(lambda: _accept_button(current()), f"The dialog does not accept {scene.value}")
    scene.unfinished = False
    await scene.must(button, "invoke")


async def _or_click(scene: Scene, element: Element, deed: Deed, roles: tuple[str, ...]) -> None:
    """`roles` are those to which a click does just that."""
    if element.role not in roles:
        await scene.must(element, deed)
    elif not await scene.perform(element, deed):
        scene.fall_back()
        await _click(scene, element, last=not scene.unfinished)


def _name_field(dialog: Element, *, by_id: bool = False) -> Element | None:
    fields = [it for it in dialog.walk() if it.role == "text" and not it.states & {"offscreen", "readonly"}]
    return next((it for it in fields if short_id(it) in _FILE_NAME_IDS), None if by_id else next(iter(fields), None))


def _accept_button(dialog: Element) -> Element | None:
    buttons = [it for it in dialog.walk() if it.role == "button" and not it.states & {"offscreen", "disabled"}]
    named = (it for it in buttons if it.id == _ACCEPT_ID or it.name in _ACCEPT_NAMES)
    return next(named, None) or next((it for it in buttons if "default" in it.states), None)


def _has(scene: Scene, element: Element, state: State) -> bool:
    return state in scene.view.elements.get(element.key, element).states


def _is_open(scene: Scene, box: Element) -> bool:
    now = scene.view.elements.get(box.key, box)
    return any(scene.view.exposed(it) for it in now.walk() if it.row is not None)


async def _click(scene: Scene, element: Element, *, last: bool) -> None:
    window, point = scene.spot(element)
    scene.unfinished = not last
    await scene.send(Hands.click, window, point, "left", 1, ())


async def _wheel_to(scene: Scene, element: Element) -> Element:
    """Turns the wheel until a row is on the screen, learning on the way how far a notch goes."""
    row = next(it for it in (element, *scene.view.ancestors(element)) if it.row is not None)
    grid, wanted = scene.view.parent(row), row.row
    assert grid
    assert wanted is not None
    stride, last = 3.0, None
    for _ in range(_SCROLL_ROUNDS):
        view = scene.view
        if (now := view.elements.get(element.key)) and view.exposed(now):
            return now
        shown = [it for it in view.elements.get(grid.key, grid).children if it.row is not None and view.exposed(it)]
        if not shown:
            break
        middle = shown[len(shown) // 2]
        place = middle.row or 0
        if last and place != last[0]:
            stride = abs((place - last[0]) / last[1])
        notches = min(max(round(abs(wanted - place) / stride), 1), _MAX_NOTCHES) * (1 if wanted > place else -1)
        last = place, notches
        await scene.send(Hands.scroll, *scene.spot(middle), Point(0, notches), ())
        await scene.desk.pause(POLL)
        await scene.look()
    raise DeaError("unsupported", f"Row {wanted} did not come into sight", "Use scroll, or keys")
