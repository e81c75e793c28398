"""Programs that close their streams, replace themselves, or never finish describing a value."""

import pytest

from harness.subjects import named
from harness.systems import posix_only

on_python = pytest.mark.parametrize("subject", named("pdb", "debugpy"), indirect=True, ids=lambda it: it.backend)


@pytest.fixture
def misfit(dea, subject):
    return subject.program(dea.project, "misfit")


def test_a_program_that_closes_its_streams_is_still_debugged(dea, misfit):
    stop = dea.session_start(**misfit.start, args=["close"], breakpoints=[misfit.at("tick")])
    assert (stop["vars"]["ticks"], stop["out"]) == ("0", "begun\n")
    assert dea.run_continue(input="nobody reads this\n")["stop"] == 2
    assert dea.value("ticks") == "1"


@posix_only
@pytest.mark.parametrize("subject", named("gdb", "lldb"), indirect=True, ids=lambda it: it.backend)
def test_a_native_program_is_followed_through_exec(dea, misfit):
    stop = dea.session_start(**misfit.start, args=["exec"], breakpoints=[misfit.at("tick")])
    assert misfit.is_at(stop, "tick")
    assert dea.value("how").endswith('"again"')


@posix_only
@on_python
def test_a_python_program_that_has_called_exec_is_said_to_be_out_of_reach(dea, misfit):
    assert dea.session_start(**misfit.start, args=["exec"], wait_for="again")["state"] == "running"
    for tool, arguments in [("state_eval", {"expr": "1"}), ("run_pause", {}), ("breakpoint_set", {"at": "main"})]:
        assert "no longer debugged" in dea.refuses("unsupported", tool, **arguments)["message"]
    assert dea.output() == "begun\nbegun\nagain\n"
    assert dea.session_terminate() == {"state": "ended"}


@on_python
def test_a_repr_that_hangs_holds_up_only_the_call_that_asks_for_it(dea, misfit):
    stop = dea.session_start(**misfit.start, args=["stay"], breakpoints=[misfit.at("begun")])
    assert "Stubborn" in stop["vars"]["stubborn"]
    dea.refuses("timeout", "state_eval", expr="repr(stubborn)", timeout=0.25)
    assert dea.run_step()["out"] == "begun\n"
