import platform

import pytest

from backends.native.builds import build
from subjects.gdb import Gdb

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the recording is set up for x86-64")


@pytest.fixture
def bank(dea):
    Gdb().require()
    return build(dea.project, "gdb", "bank.c")


def test_a_reverse_continue_finds_the_last_write_across_printf_and_strlen(dea, bank):
    stop = dea.session_start(**bank.start, options=["record"], breakpoints=[bank.at("late")])
    assert stop["out"].endswith("has 7\n")
    dea.breakpoint_set(at="watch:account.balance")
    stop = dea.run_continue(reverse=True)
    assert (stop["reason"], stop["by"], stop["vars"]["fee"]) == ("watch", bank.at("charge"), "90")
    assert stop["changed"] == {"account.balance": ["7", "97"]}
    dea.breakpoint_remove(id="all")
    assert dea.run_continue(reverse=True)["message"] == "This is the start of the recording"


def test_steps_go_backwards_and_forwards_again(dea, bank):
    dea.session_start(**bank.start, options=["record"], breakpoints=[bank.at("count")])
    stop = dea.run_step(reverse=True)
    assert bank.is_at(stop, "charge")
    assert stop["changed"] == {"account->balance": ["97", "100"]}
    assert bank.is_at(dea.run_step(kind="out", reverse=True), "open")
    assert dea.run_step(kind="instruction", reverse=True)["regs"]
    assert bank.is_at(dea.run_continue(), "count")


def test_the_recording_stops_short_of_the_exit(dea, bank):
    assert "about to exit" in dea.session_start(**bank.start, options=["record"])["message"]
    assert bank.is_at(dea.run_continue(reverse=True, to=bank.at("audit")), "audit")
    assert dea.run_continue()["message"] == "This is the end of the recording; going on drops it"
    assert dea.run_continue()["exit_code"] == 0


def test_what_cannot_be_recorded_is_named(dea, bank):
    program = build(dea.project, "gdb", "unrecordable.c")
    stop = dea.session_start(**program.start, options=["record"], breakpoints=[program.at("after")])
    assert stop["message"].startswith("GDB cannot record")
    assert program.is_at(dea.run_continue(), "after")
    assert "dropped" in dea.refuses("unsupported", "run_step", reverse=True)["message"]


def test_reverse_needs_a_recording(dea, bank):
    dea.session_start(**bank.start, breakpoints=[bank.at("late")])
    assert "record" in dea.refuses("unsupported", "run_continue", reverse=True)["hint"]
    assert bank.is_at(dea.run_step(), "end")
