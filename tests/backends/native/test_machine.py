import os
import re

import pytest


@pytest.fixture
def bank(dea, build):
    bank = build("bank.c")
    dea.session_start(**bank.start, breakpoints=[bank.at("open")])
    return bank


def test_memory(dea, bank):
    address = dea.value("&account").split()[0]
    assert dea.state_machine(what="memory", at="account", count=8)["memory"] == {address: "0100000064000000"}
    dea.state_machine(what="memory", at="&account.balance", write="c8000000")
    assert dea.value("account.balance") == "200"
    dea.refuses("not_found", "state_machine", what="memory", at="0x10")
    dea.refuses("not_found", "state_machine", what="memory", at="0x10", write="00")
    dea.refuses("eval_failed", "state_machine", what="memory", at='account"\nkill')
    assert "Cannot access memory" in dea.refuses("eval_failed", "state_eval", expr="*(int *)16")["message"]
    assert "zero" in dea.refuses("eval_failed", "state_eval", expr="1 / transfers")["message"]
    assert dea.run_continue()["out"].endswith("has 107\n")


def test_instructions_registers_and_address_breakpoints(dea, bank):
    here, following = (line.split()[0] for line in dea.state_machine(what="disassembly", count=2)["disassembly"])
    (counter,) = (
        name for name, it in dea.whole(dea.state_machine(what="registers"))["registers"].items() if it == here
    )
    assert dea.run_step(kind="instruction")["regs"][counter] == [here, following]
    entry = dea.state_machine(what="disassembly", at="audit", count=1)["disassembly"][0].split()[0]
    assert dea.breakpoint_set(at=f"*{entry}")["status"] == "bound"
    assert dea.run_continue()["at"].endswith(" audit")
    dea.refuses("not_found", "breakpoint_set", at="*0x10")


def test_modules_and_sources(dea, bank):
    modules = dea.whole(dea.state_machine(what="modules"))["modules"]
    assert modules["bank"] == "symbols"
    assert any(name.startswith("libc") for name in modules)
    assert dea.state_machine(what="sources")["sources"][0] == "bank.c"


def test_raw_commands_keep_the_session_true(dea, bank, backend):
    assert "bank.c" in dea.debugger_command(command="bt")["text"]
    dea.refuses("eval_failed", "debugger_command", command="nonsense")
    dea.debugger_command(command="next")
    assert dea.session_wait()["changed"] == {"account.balance": ["100", "97"]}
    dea.debugger_command(command="b audit")
    dea.debugger_command(command="continue")
    stop = dea.session_wait()
    assert (stop["reason"], stop["at"].split()[1]) == ("breakpoint", "audit")
    dea.debugger_command(command={"gdb": "delete", "lldb": "breakpoint delete"}[backend])  # which asks "y or n"
    assert dea.breakpoint_list()["breakpoints"][0]["status"] == "pending"
    assert dea.run_continue()["exit_code"] == 0


def test_no_raw_command_hangs_or_ends_the_session(dea, bank, backend):
    for command in ("quit", "q", "run", "kill", "detach", "shell cat"):
        dea.refuses("unsupported", "debugger_command", command=command)
    dea.refuses("bad_argument", "debugger_command", command="bt\nkill")
    wanting_lines = {"gdb": ["define x", "python", "if 1"], "lldb": ["script", "expression", "command regex x"]}
    for command in wanting_lines[backend]:
        assert dea.call("debugger_command", command=command).get("error") != "timeout"
    assert dea.value("account.id") == "1"


def test_a_breakpoint_waits_for_its_library(dea, build):
    plugin = build("plugin.c", "-shared", "-fPIC", output="libplugin.so")
    stop = dea.session_start(**build("host.c").start, breakpoints=[f"{plugin.at('triple')} if number == 5"])
    assert (stop["bp"], stop["vars"]) == (1, {"number": "5"})
    assert dea.breakpoint_list()["breakpoints"][0]["status"] == "bound"


def test_sources_that_were_built_elsewhere(dea, build):
    folder = dea.project / "a 'moved' `tree`"
    folder.mkdir(exist_ok=True)
    bank = build("bank.c", f"-ffile-prefix-map={dea.project}=/build/bot", output="shipped")
    (folder / "bank.c").write_text(bank.text)
    os.utime(folder / "bank.c", (0, 0))
    at = f"{folder.name}/{bank.at('charge')}"
    stop = dea.session_start(**bank.start, options=[f"source_map=/build/bot={folder}"], breakpoints=[at])
    assert stop["at"] == f"{at} charge"
    assert stop["src"].startswith("account->balance -= fee")


def test_a_source_that_is_newer_than_its_binary(dea, build):
    bank = build("bank.c", output="old")
    os.utime(dea.project / "old", (0, 0))
    assert re.match("bank.c is newer than old", dea.whole(dea.session_start(**bank.start))["warn"][0])


def test_a_raw_watchpoint_stops_and_a_raw_call_does_not_move(dea, bank, backend):
    assert "2" in dea.debugger_command(command="p audit()")["text"]
    dea.debugger_command(command={"gdb": "watch transfers", "lldb": "watchpoint set variable transfers"}[backend])
    stop = dea.run_continue()
    assert (stop["stop"], stop["at"].split()[1]) == (2, "charge")
    assert "own" in stop["message"]


def test_no_name_becomes_a_second_command(dea, build):
    name = 'it\'s a "bank" `id` $HOME;\nkill'
    bank = build("bank.c", output=name)
    dea.session_start(**bank.start, breakpoints=[bank.at("open")])
    for at in ('audit"\nkill', "audit if 1\nkill", "watch:transfers\nkill", "throw:x\nkill"):
        dea.call("breakpoint_set", at=at)
    assert dea.value("account.id") == "1"
    dea.breakpoint_remove(id="all")
    assert dea.run_continue()["out"].endswith(f"{name} has 7\n")
