"""What the Windows driver makes of the controls of WPF, WinForms and Avalonia, on a stand-in for UI Automation."""

import pytest

from dea.api import DeaError
from dea.ui import lines, selectors
from dea.ui.drivers.windows.com import Com
from dea.ui.drivers.windows.tree import Automation
from dea.ui.elements import Rect, Window
from dea.ui.view import View
from ui import automation
from ui.automation import FAILED, NOT_AVAILABLE, TIMED_OUT, ComError, Control, array, container


class Desktop:
    def __init__(self, *controls):
        client = automation.client(Control("Window", "Shop", *controls))
        self.driver = Automation(Com(client, automation.Interfaces(), ComError, click=None), automation.PID)
        windows = [Window(automation.HANDLE, "Shop", Rect(0, 0, 400, 300))]
        self.view = View(windows, self.driver.read(windows, range(0), 5), {})

    def lines(self):
        return lines.listing(self.view, list(self.view.windows), None, lines.USUAL)[1:]

    def find(self, selector):
        return self.view.one(selectors.parse(selector), list(self.view.windows))


def virtual(name):
    unavailable = dict.fromkeys(("IsOffscreen", "ControlType", "ProcessId"), ComError(NOT_AVAILABLE))
    return Control("ListItem", name, VirtualizedItem={"Realize": lambda: None}, **unavailable)


def test_what_is_inside_a_row_can_be_read_and_pressed():
    pressed = []
    remove = Control("Button", "Remove", Invoke={"Invoke": lambda: pressed.append(True)})
    items = [Control("ListItem", "Shop.Models.Item", Control("Text", "Nut"), Control("Text", "5"), remove)]
    desktop = Desktop(Control("List", AutomationId="cart", ItemContainer=container(items)))
    assert desktop.lines() == ["id=cart list rows=1", "id=cart row=0 'Nut | 5' children=1", "name=Remove button"]
    assert (desktop.driver.perform(desktop.find("name=Remove").key, "invoke", "", 5), pressed) == (True, [True])


def test_a_list_tells_a_selection_that_it_has_not_drawn():
    items = [Control("ListItem", "Item 0"), *(virtual(f"Item {row}") for row in range(1, 300))]
    selection = {"GetCurrentSelection": lambda: array(items[250])}
    desktop = Desktop(Control("List", AutomationId="cart", ItemContainer=container(items), Selection=selection))
    assert desktop.lines()[0] == "id=cart list selection='250' rows=300 shown=0-0"
    row = desktop.find("id=cart row=250")
    assert (row.name, row.states) == ("Item 250", {"selected", "offscreen"})


@pytest.mark.parametrize("kind", ["DataGrid", "List"])
def test_a_grid_has_its_headers_and_its_selection(kind):
    def cell(row, column):
        text = {"CurrentValue": f"{row}.{column}", "CurrentIsReadOnly": 1}
        return Control(
            "Custom", "Item: Shop.Item", Control("Text", f"{row}.{column}"), Value=text, GridItem={"CurrentRow": row}
        )

    grid = Control(
        kind,
        AutomationId="stock",
        Grid={"CurrentRowCount": 9000, "CurrentColumnCount": 2, "GetItem": cell},
        Table={"GetCurrentColumnHeaders": lambda: array(Control("HeaderItem", "Part"), Control("HeaderItem", "Count"))},
        Selection={"GetCurrentSelection": lambda: array(Control("DataItem", "", Control("Pane"), cell(7000, 0)))},
    )
    desktop = Desktop(grid)
    first, *rest = desktop.lines()
    assert "selection='7000' rows=9000" in first
    assert rest[:3] == ["name=Part header", "name=Count header", "id=stock row=0 '0.0 | 0.1'"]
    assert "selected" in desktop.find("id=stock row=7000").states


def test_a_control_that_fails_is_marked_and_keeps_its_children():
    broken = Control("Pane", "", Control("Button", "Pay"), BoundingRectangle=ComError(FAILED))
    gone = Control("Button", "Closed", ControlType=ComError(NOT_AVAILABLE))
    secret = Control("Edit", "PIN", IsPassword=ComError(FAILED), Value={"CurrentValue": "1234", "CurrentIsReadOnly": 0})
    assert Desktop(broken, gone, secret).lines() == [
        "role=pane unreadable children=1",
        "name=Pay button",
        "name=PIN text unreadable",
    ]


def test_an_unknown_kind_of_control_hides_neither_its_children_nor_its_siblings():
    controls = Control("Future", "", Control("Button", "Inner")), Control("Button", "Later")
    assert Desktop(*controls).lines() == ["name=Inner button", "name=Later button"]


def test_a_pattern_that_times_out_is_not_taken_for_a_missing_one():
    with pytest.raises(DeaError, match="not answered for 5 s"):
        Desktop(Control("CheckBox", "Agree", Toggle=ComError(TIMED_OUT)))


def test_a_button_with_only_an_icon_gets_a_name():
    desktop = Desktop(
        Control("Button", "", HelpText="Save the file"),
        Control("Button", "\ue74d", LegacyIAccessible={"CurrentDescription": "Delete"}),
        Control("Button", "Avalonia.Controls.PathIcon", Control("Image", AutomationId="undo")),
        Control("Button", "+", HelpText="Add one"),
    )
    assert [it.name for it in desktop.view.elements.values() if it.role == "button"] == [
        "Save the file",
        "Delete",
        "undo",
        "+",
    ]
