"""Reads what UI Automation tells of one control into an element. A part that fails does not cost the others."""

from dea.ui.drivers import icons
from dea.ui.drivers.windows.com import GONE, TIMED_OUT, Com, Control, Pattern, code_of, listed
from dea.ui.elements import Element, Rect, State

MAX_TEXT = 1_000_000
MAX_RANGES = 100
_KINDS = """
    button calendar checkbox combobox text link image listitem list menu menubar menuitem progressbar radio scrollbar
    slider spinner statusbar tabs tab label toolbar tooltip tree treeitem pane pane separator table row text button
    window pane pane header table titlebar separator semanticzoom appbar
"""
ROLES = dict(enumerate(_KINDS.split(), 50000))
"""By the id of the control type. Any other is a pane."""
_TOGGLES: dict[int, State] = {1: "checked", 2: "mixed"}
_FOLDS: dict[int, State] = {0: "collapsed", 1: "expanded", 2: "expanded"}


def describe(com: Com, control: Control, element: Element) -> None:
    with com.reading(element):
        element.role = ROLES.get(control.CurrentControlType, "pane")
    with com.reading(element):
        element.name = control.CurrentName or ""
    with com.reading(element):
        element.id, box = control.CurrentAutomationId or "", control.CurrentBoundingRectangle
        width, height = box.right - box.left, box.bottom - box.top
        element.bounds = Rect(box.left, box.top, width, height) if width > 0 < height else None
    with com.reading(element):
        _read_states(com, control, element)
    with com.reading(element):
        if control.CurrentIsPassword:
            element.role = "password"
        else:
            _read_contents(com, control, element)


def placeholder(com: Com, control: Control, key: str) -> Element | None:
    """Describes an item that a list has not made yet, which has at most a name. Returns None for any other control."""
    element = Element(key, "listitem", states={"offscreen"})
    with com.reading(None):
        if not com.pattern(control, Pattern.VirtualizedItem):
            return None
        with com.reading(None):
            if not control.CurrentIsOffscreen:
                return None
        with com.reading(None):
            element.name = control.CurrentName or ""
        return element
    return None


def is_gone(com: Com, control: Control) -> bool:
    try:
        _ = control.CurrentControlType
    except com.error as error:
        if code_of(error) == TIMED_OUT:
            raise
        return code_of(error) in GONE
    return False


def name_by_its_icon(com: Com, control: Control, element: Element) -> None:
    """WPF gives a tooltip as the help text, and WinForms has a description."""
    if icons.is_nameless(element):
        with com.reading(element):
            older = com.pattern(control, Pattern.LegacyIAccessible)
            icons.name(element, control.CurrentHelpText, older and older.CurrentDescription)


def _read_states(com: Com, control: Control, element: Element) -> None:
    plain: dict[State, bool] = {
        "disabled": not control.CurrentIsEnabled,
        "offscreen": control.CurrentIsOffscreen,
        "focused": control.CurrentHasKeyboardFocus,
    }
    element.states.update(state for state, holds in plain.items() if holds)
    if (item := com.pattern(control, Pattern.SelectionItem)) and item.CurrentIsSelected:
        element.states.add("selected")
    if toggle := com.pattern(control, Pattern.Toggle):
        element.states.update(filter(None, [_TOGGLES.get(toggle.CurrentToggleState)]))
    if fold := com.pattern(control, Pattern.ExpandCollapse):
        element.states.update(filter(None, [_FOLDS.get(fold.CurrentExpandCollapseState)]))


def _read_contents(com: Com, control: Control, element: Element) -> None:
    text = com.pattern(control, Pattern.Text) if element.role == "text" else None
    if number := com.pattern(control, Pattern.RangeValue):
        element.value = f"{number.CurrentValue:.12g}"
    elif value := com.pattern(control, Pattern.Value):
        element.text = (value.CurrentValue or "")[:MAX_TEXT]
        if value.CurrentIsReadOnly and element.role == "text":
            element.states.add("readonly")
    elif text:
        element.text = text.DocumentRange.GetText(MAX_TEXT)
    if text:
        ranges = listed(text.GetSelection(), MAX_RANGES)
        element.selection = "".join(part.GetText(MAX_TEXT) or "" for part in ranges) or None
