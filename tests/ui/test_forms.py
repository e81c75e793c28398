"""What an agent does with a form, on GTK under GDB and on Qt under pdb."""

import pytest

from ui.programs import lines

pytestmark = pytest.mark.usefixtures("form")


def test_the_tree_has_controls_and_no_layout(server):
    tree = lines(server)
    assert tree[0].startswith("name=Form window bounds=")
    assert "id=save button 'Save'" in [line.removesuffix(" focused") for line in tree]
    assert "id=secret password" in tree
    assert not [line for line in tree if " pane" in line or "Unseen" in line or "Person 40 " in line]
    assert not [line for line in lines(server, fields=["text,value,selection"]) if "hunter2" in line or "●" in line]
    server.refuses("not_found", "ui_inspect", selector="text~=hunter")


def test_a_selector_must_match_exactly_one(server):
    hint = server.refuses("ambiguous", "ui_act", action="invoke", selector="role=button name=Twin")["hint"]
    _, second = (word for word in hint.split() if word.startswith("#"))
    assert "disabled" in server.refuses("wrong_state", "ui_act", action="invoke", selector=second)["message"]
    assert server.refuses("not_found", "ui_inspect", selector="id=svae")["hint"].startswith("The nearest: id=save ")
    (line,) = lines(server, selector="id=save", fields=["bounds", "window"])
    x, y, _ = line.partition("bounds=")[2].split(",")
    assert line.endswith("window='Form'")
    assert lines(server, selector=f"@{int(x) + 5},{int(y) + 5}", fields=["name"]) == ["id=save button 'Save'"]


def test_a_button_leads_to_its_breakpoint(server, form):
    assert server.ui_act(action="set_value", selector="id=name", value="Ada")["changed"]["id=name.text"][1] == "Ada"
    server.breakpoint_set(at=form.at("save"), once=True)
    stop = server.ui_act(action="invoke", selector="id=save")
    assert form.is_at(stop, "save")
    assert "Ada" in stop["vars"]["typed"]

    server.refuses("wrong_state", "ui_act", action="set_value", selector="id=name", value="Eve")
    server.refuses("wrong_state", "ui_act", action="keys", value="Eve")
    server.refuses("wrong_state", "ui_inspect")
    assert "stopped" in server.ui_screenshot()["warn"][0]

    server.run_continue(timeout=0)
    assert server.ui_inspect(wait="changes", selector="id=status")["changed"]["id=status.name"][1] == "Saved Ada"
    assert server.ui_inspect(selector="id=name", fields=["text"])["text"] == "Ada"


def test_a_stop_inside_a_call_is_its_reply(server, form):
    server.breakpoint_set(at=form.at("edit"), once=True)
    assert form.is_at(server.ui_act(action="set_value", selector="id=name", value="Held"), "edit")
    server.run_continue(timeout=0)
    server.ui_inspect(wait="appears", selector="id=name text=Held")
    server.breakpoint_set(at=form.at("save"), once=True)
    if "stop" not in server.ui_act(action="invoke", selector="id=save", timeout=0):
        waited = server.call("ui_inspect", wait="appears", selector="id=never")
        assert form.is_at(waited, "save") or "session_wait" in waited["hint"]  # if the stop came even before
    assert form.is_at(server.session_wait(), "save")
    server.run_continue(timeout=0)


def test_controls_answer_with_what_changed(server):
    def changed(action, selector, **more):
        return server.ui_act(action=action, selector=selector, **more)["changed"]

    assert changed("toggle", "id=agree") == {"id=agree.state": ["", "checked"]}
    assert changed("set_value", "id=amount", value=7) == {"id=amount.value": ["0", "7"]}
    assert changed("select", "id=color", value="Green") == {"id=color.name": ["Red", "Green"]}
    server.refuses("bad_argument", "ui_act", action="set_value", selector="id=amount", value=101)
    server.refuses("unsupported", "ui_act", action="invoke", selector="id=status")
    turned = server.ui_act(action="select", selector="role=tab name=Two")
    assert (turned["new"], turned["gone"]) == ({"name='Page Two'": "label"}, ["name='Page One'"])
    assert "Detail" in str(server.ui_act(action="expand", selector="More")["new"])
    assert len(server.ui_act(action="collapse", selector="More")["gone"]) == 1


def test_far_rows_are_read_selected_and_scrolled_to(server):
    assert lines(server, selector="id=people row=998-1010") == [
        "id=people row=998 'Person 998 | 68' offscreen",
        "id=people row=999 'Person 999 | 69' offscreen",
    ]
    assert "id=people has 1000" in server.refuses("not_found", "ui_inspect", selector="id=people row=1000")["hint"]
    chosen = server.ui_act(action="select", selector="id=people row=700")
    assert chosen["changed"] == {"id=people.selection": ["", "700"]}
    server.refuses("wrong_state", "ui_act", action="click", selector="id=people row=200")
    server.ui_act(action="scroll_to", selector="id=people row=200", timeout=0)
    clicked = server.ui_act(action="click", selector="id=people row=200 column=1")
    assert clicked["changed"]["id=people.selection"] == ["700", "200"]


def test_a_handler_may_wait_in_a_file_dialog(server, form):
    opened = server.ui_act(action="invoke", selector="Browse")
    assert "warn" not in opened
    server.ui_inspect(wait="appears", selector="role=button name=Cancel", depth=0)
    assert "in the way" in server.refuses("wrong_state", "ui_act", action="invoke", selector="id=save")["message"]
    server.ui_act(action="choose_file", value=form.source, timeout=0)
    server.ui_inspect(wait="gone", window="Pick")
    server.ui_inspect(wait="appears", selector=f"id=status name='{server.project / form.source}'")
