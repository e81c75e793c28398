import shutil

import psutil

from backends.native import builds
from dea.testing import need
from subjects.gdb import Gdb


def test_only_a_simple_condition_brings_gdbserver_in_and_a_bad_pointer_still_stops(dea):
    Gdb().require()
    need(shutil.which("gdbserver"), "gdbserver")
    crash = Gdb().program(dea.project, "crash")

    def parent_at(*conditions):
        stop = dea.session_start(**crash.start, breakpoints=[f"{crash.at('fault')} if {it}" for it in conditions])
        parent = psutil.Process(dea.session_list()["sessions"][0]["pid"]).parent().name()
        dea.session_terminate()
        return parent, stop["reason"]

    assert parent_at("table[slot] == 12345") == ("gdb", "condition_error")
    assert parent_at("slot == 5", "table[slot] == 12345") == ("gdbserver", "condition_error")


def test_a_monitor_command_answers_with_what_the_stub_prints(dea):
    Gdb().require()
    bank = builds.build(dea.project, "gdb", "bank.c")
    with builds.gdbserver(dea.project / "bank") as address:
        dea.session_start(**bank.start, connect=address, breakpoints=[bank.at("open")])
        assert "monitor commands are supported" in dea.whole(dea.debugger_command(command="monitor help"))["text"]
        dea.session_terminate()
