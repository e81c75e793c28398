"""Tests that need a program, or a server, to themselves."""

import asyncio
import json
import subprocess
import typing

import psutil
import pytest
from jeepney import DBusAddress, Properties
from jeepney.io.blocking import open_dbus_connection

from dea.api import DeaError
from dea.server.stdio import describe
from dea.testing.processes import family_of, survivors
from dea.tools import ui
from dea.tools.dispatcher import Dispatcher
from dea.tools.table import TOOLS
from dea.tools.tool import Workspace
from dea.ui import actions
from dea.ui.drivers.protocol import Screen
from dea.ui.provenance import forbid_global_input, watch_input
from dea.ui.worker_client import WorkerClient
from dea.wire import tokens
from harness.subject import DEMOS
from ui import programs


def test_the_demo(dea, desktop):
    programs.show(dea, desktop, programs.qt(dea.project, source=DEMOS / "qt_order" / "buggy.py", name="order.py"))
    assert dea.ui_inspect(selector="id=quantity", fields=["text"])["text"] == ""  # and not its label's
    dea.ui_act(action="keys", selector="id=quantity", value="3")
    dea.breakpoint_set(at="order.py:/status.setText/")
    assert dea.ui_act(action="invoke", selector="id=order")["vars"] == {"quantity": "'3'", "total": "'3333'"}
    pid = dea.run_continue(timeout=0)["pid"]
    assert dea.ui_inspect(wait="changes")["changed"] == {"id=status.name": ["No order yet", "Total: 3333"]}
    _, family = family_of(pid)
    assert any("dea.ui.drivers.worker" in process.cmdline() for process in family)
    assert dea.ui_act(action="close")["exit_code"] == 0
    assert not survivors(family)
    dea.refuses("wrong_state", "ui_inspect")


def test_the_fixed_demo_is_driven_with_proof_that_nobody_interfered(tmp_path, desktop):
    program = programs.qt(tmp_path, source=DEMOS / "qt_order" / "fixed.py", name="order.py")
    workspace = Workspace(tmp_path, TOOLS)

    async def call(tool, **arguments):
        return json.loads((await Dispatcher(workspace).call(tool, arguments)).text)

    async def drive():
        try:
            await call("session_start", **program.start, env=desktop, timeout=0)
            await call("ui_inspect", wait="appears", selector="id=order", timeout=programs.SLOW_START)
            with forbid_global_input():
                assert (await call("ui_act", action="keys", value="9"))["error"] == "wrong_state"
                assert "changed" in await call("ui_act", action="set_value", selector="id=quantity", value="1")
            async with watch_input(desktop) as seen:
                await call("ui_act", action="keys", selector="id=quantity", value="{END}{NUMPAD2}", timeout=0)
                ordered = await call("ui_act", action="click", selector="id=order")
            assert ordered["changed"]["id=status.name"][1] == "Total: 48"
            assert (seen.verdict, seen.why) == ("CLEAN_PROVEN", None)
            await call("breakpoint_set", at="on_order")  # it ends with a call to the program outstanding
            assert "stop" in await call("ui_act", action="invoke", selector="id=order")
        finally:
            await workspace.sessions.close()

    asyncio.run(drive())
    with open_dbus_connection(desktop["DBUS_SESSION_BUS_ADDRESS"]) as bus:  # it was switched on for Qt
        setting = Properties(DBusAddress("/org/a11y/bus", "org.a11y.Bus", "org.a11y.Status")).get("IsEnabled")
        assert bus.send_and_get_reply(setting).body == (("b", False),)


def test_two_thousand_elements_are_paged(dea, desktop):
    dea.session_start(**programs.qt(dea.project, "crowd").start, env=desktop, timeout=0)
    first = dea.ui_inspect(wait="appears", selector="role=window", timeout=programs.SLOW_START)
    assert len(first["elements"]) + first["omitted"]["elements"] == 2001
    assert dea.whole(first)["elements"][1:] == [f"name='Item {number}' label" for number in range(2000)]
    preview = dea.ui_screenshot()
    assert (preview["size"], preview["scale"]) == ("1200x820", 0.53)


def test_only_a_sole_remaining_window_is_taken(dea, desktop):
    programs.show(dea, desktop, programs.qt(dea.project, "trio"), last="name=Black")
    dea.ui_inspect(wait="appears", selector="id=hello nth=1")
    dea.refuses("ambiguous", "ui_act", action="close")
    dea.refuses("ambiguous", "ui_act", action="invoke", selector="id=hello")
    assert dea.ui_act(action="switch", window="First") == {"window": "name=First"}
    assert "Pass window: name=Second" in dea.refuses("not_found", "ui_inspect", selector="id=later")["hint"]
    assert dea.ui_act(action="close")["gone"] == ["name=First"]
    assert "has closed" in dea.refuses("ambiguous", "ui_act", action="invoke", selector="id=hello")["message"]
    dea.ui_act(action="close", window="Black")
    assert programs.printed(dea, dea.ui_act(action="invoke", selector="id=hello", timeout=0), "\n") == ["Second"]


def test_a_hidden_entry_of_gtk_4_is_a_password(dea, desktop):
    programs.show(dea, desktop | {"GSK_RENDERER": "cairo"}, programs.gtk(dea.project, "entries", 4), last="role=text")
    assert programs.lines(dea, fields=["text"])[1:] == ["role=password", "role=text text='Ada'"]


@pytest.mark.parametrize("toolkit", ["qt", 3, 4])
def test_a_button_with_only_an_icon_is_named_by_its_tooltip(dea, desktop, toolkit):
    (dea.project / "icons").unlink(missing_ok=True)
    program = programs.qt(dea.project, "icons") if toolkit == "qt" else programs.gtk(dea.project, "icons", toolkit)
    programs.show(dea, desktop | {"GSK_RENDERER": "cairo"}, program, last="role=button nth=1")
    assert programs.lines(dea, fields=["name"])[1] == "name='Send it' button"


def test_without_a_display_the_tools_are_unavailable(dea):
    (dea.project / "waits.py").write_text("input()")
    dea.session_start(program="waits.py", env=["DISPLAY"], timeout=0)
    for tool, arguments in (("ui_inspect", {}), ("ui_act", {"action": "close"}), ("ui_screenshot", {})):
        assert "DISPLAY" in dea.refuses("unavailable", tool, **arguments)["message"]


def test_the_worker_is_bound_to_one_process_and_survives_its_own_death(desktop):
    async def check(program):
        worker = WorkerClient(desktop, program.pid)
        try:
            assert await worker.call(Screen.windows) == []
            commands = {it: it.as_dict(["cmdline"])["cmdline"] or [] for it in psutil.Process().children(True)}
            (process,) = (it for it, argv in commands.items() if str(program.pid) in argv[-2:-1])
            process.suspend()
            lost = asyncio.ensure_future(worker.call(Screen.windows))
            await asyncio.sleep(0)
            process.kill()
            with pytest.raises(DeaError) as failure:
                await lost
            assert failure.value.code == "outcome_unknown"
            assert await worker.call(Screen.windows) == []
            program.communicate()
            with pytest.raises(DeaError, match="has exited"):
                await worker.call(Screen.windows)
        finally:
            await worker.aclose()

    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as program:
        asyncio.run(check(program))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"action": "invoke"}, "needs selector"),
        ({"action": "invoke", "selector": "id=a", "value": "x"}, "takes no value"),
        ({"action": "click", "selector": "id=a", "modifiers": ["hyper"]}, "modifier hyper"),
        ({"action": "click", "selector": "colour=red"}, "no colour"),
        ({"action": "keys", "value": "{ENTRE}"}, "key ENTRE"),
        ({"action": "resize", "value": "big"}, "'big'"),
        ({"action": "scroll", "value": "down 0"}, "'down 0'"),
    ],
)
def test_a_bad_order_is_refused_before_anything_is_looked_at(server, arguments, cause):
    assert cause in server.refuses("bad_argument", "ui_act", **arguments)["message"]


def test_the_tools_are_cheap_to_list_and_offer_every_action():
    listed = [describe(tool).model_dump(by_alias=True, exclude_none=True) for tool in TOOLS if tool.set == "ui"]
    assert tokens.count(json.dumps(listed, separators=(",", ":"))) <= 520
    assert list(typing.get_args(ui.Action)) == list(actions.ACTIONS)
