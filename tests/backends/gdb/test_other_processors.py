"""What a processor or a stub may lack. The tests on Arm need `nox -s arm`."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from backends.native import builds
from dea.testing import serve
from harness.subject import TESTS, Program
from subjects.gdb import Gdb

on_arm = pytest.mark.skipif(not os.environ.get("DEA_TEST_ARM"), reason="nox -s arm runs it")


def test_a_watch_with_no_debug_register_left_is_watched_by_stepping(dea):
    Gdb().require()
    bank = builds.build(dea.project, "gdb", "bank.c")
    dea.session_start(**bank.start, breakpoints=[bank.at("open")])
    for index in range(4):
        dea.debugger_command(command=f"watch history[{index}]")
    assert "stepping" in dea.breakpoint_set(at="watch:transfers")["warn"][0]
    assert dea.run_continue()["changed"]["transfers"] == ["0", "1"]
    dea.breakpoint_remove(id="all")
    dea.debugger_command(command="delete")
    assert dea.run_continue()["exit_code"] == 0


@pytest.fixture(params=["gdb", "lldb"])
def arm(request, tmp_path):
    """Has bank.c stopped on AArch64 under qemu, whose stub accepts no watch."""
    source = Path(shutil.copy(TESTS / "programs/c/bank.c", tmp_path))
    subprocess.run(["aarch64-linux-gnu-gcc", "-g", "-static", "-o", "bank", source], cwd=tmp_path, check=True)
    bank = Program({"backend": request.param, "program": "bank"}, source.name, source.read_text())
    with (
        builds.running("qemu-aarch64", "-g", "1234", tmp_path / "bank"),
        serve(tmp_path, env={"DEA_GDB": "gdb-multiarch"}) as dea,  # which takes longer to start
    ):
        dea.session_start(**bank.start, connect="127.0.0.1:1234", breakpoints=[bank.at("open")])
        yield dea, bank


@on_arm
def test_on_arm_a_refused_watch_falls_back(arm):
    dea, bank = arm
    assert "stepping" in dea.breakpoint_set(at="watch:transfers")["warn"][0]
    stop = dea.run_continue()
    assert (stop["by"], stop["changed"]["transfers"]) == (bank.at("count"), ["0", "1"])
    dea.breakpoint_remove(id="all")
    assert dea.run_continue()["exit_code"] == 0


@on_arm
def test_on_arm_steps_and_registers_work(arm):
    dea, bank = arm
    registers = dea.whole(dea.state_machine(what="registers"))["registers"]
    assert {"x0", "sp", "pc"} <= set(registers)
    assert [it for it in registers if not re.fullmatch(r"x\d+|[fs]p|lr|pc|cpsr", it)] == []
    assert dea.run_step()["changed"] == {"account.balance": ["100", "97"]}
    dea.run_continue(to=bank.at("audit"))
    assert dea.run_step(kind="out")["returned"] == "2"
