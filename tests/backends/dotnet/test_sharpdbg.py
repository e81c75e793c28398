"""SharpDbg's quirks, on a peer that is scripted from its source."""

import json
import subprocess

import psutil
import pytest

from subjects.netcoredbg import dotnet_root


@pytest.fixture
def loop(dea, load):
    loop = load("loop")
    loop.start["backend"] = "sharpdbg"
    (dea.project / "requests.jsonl").write_text("")
    return loop


def sent(dea, command):
    requests = map(json.loads, (dea.project / "requests.jsonl").read_text().splitlines())
    return [request["arguments"] for request in requests if request["command"] == command]


def test_a_misspelt_condition_is_caught_at_the_first_hit(dea, loop):
    stop = dea.session_start(**loop.start, breakpoints=[f"{loop.at('add')} if indx == 3"])
    assert (stop["reason"], "indx" in stop["message"]) == ("condition_error", True)


def test_a_condition_that_has_worked_is_left_to_the_adapter(dea, loop):
    stop = dea.session_start(**loop.start, breakpoints=[f"{loop.at('add')} if index == 30"])
    assert (stop["bp"], stop["at"], stop["vars"]["index"]) == (1, "loop.cs:10 Loop.checksum", "30")
    assert [it["breakpoints"][0].get("condition") for it in sent(dea, "setBreakpoints")] == [None, "index == 30"]
    assert len(sent(dea, "evaluate")) == 1


def test_a_condition_that_may_throw_is_never_left_to_the_adapter(dea, loop):
    stop = dea.session_start(**loop.start, breakpoints=[f"{loop.at('add')} if 9 / (index - 5) > 99"])
    assert (stop["reason"], stop["vars"]["index"]) == ("condition_error", "5")


def test_ids_and_hit_counts_outlive_a_list_being_sent_again(dea, loop):
    dea.session_start(**loop.start, breakpoints=[f"{loop.at('add')} hits %3"])
    dea.breakpoint_set(at=loop.at("return"))
    stop = dea.run_continue()
    assert (stop["bp"], stop["vars"]["index"]) == (1, "5")


def test_stop_on_entry_is_emulated_and_dea_owns_the_program(dea, loop):
    stop = dea.session_start(**loop.start, stop_on_entry=True, env=["DEA_SAMPLE=1"])
    assert (stop["reason"], stop["at"].split()[0]) == ("entry", "loop.cs:16")
    assert sent(dea, "setBreakpoints")[-1]["breakpoints"] == []
    program = psutil.Process(dea.session_list()["sessions"][0]["pid"])
    assert program.environ().items() >= {"DEA_SAMPLE": "1", "DOTNET_DefaultDiagnosticPortSuspend": "1"}.items()
    program.kill()
    while (end := dea.session_wait()).get("state") != "exited":
        pass
    assert end["signal"] == "SIGKILL"


def test_a_pause_is_reported_without_an_event(dea, loop):
    dea.session_start(**loop.start, breakpoints=[loop.at("return")])
    dea.run_continue(timeout=0.1)
    assert dea.run_pause()["reason"] == "pause"


def test_lists_read_through_the_raw_view_and_its_groups(dea, loop):
    stop = dea.session_start(**loop.start, breakpoints=[loop.at("add")])
    assert stop["vars"]["squares"].startswith("[0, 1, 4, ")
    assert stop["vars"]["squares"].endswith("(len 150)")
    parts = dea.whole(dea.state_inspect(path="squares", start=98))["vars"]
    assert parts == {f"squares[{n}]": str(n * n) for n in range(98, 150)}


def test_what_it_cannot_do_is_refused(dea, loop):
    dea.session_start(**loop.start, breakpoints=[loop.at("add")])
    assert "CS0103" in dea.refuses("eval_failed", "state_eval", expr="nonesuch")["message"]
    dea.refuses("unsupported", "state_eval", expr="index", assign="1")
    assert dea.state_machine(what="modules")["modules"]["loop.dll"] == "symbols"


def test_an_attach_that_fails_in_silence_is_an_error(dea, loop, load):
    load("spin")
    with subprocess.Popen([dotnet_root() / "dotnet", dea.project / "spin.dll"], stdout=subprocess.DEVNULL) as process:
        try:
            arguments = {"attach": str(process.pid), "backend": "sharpdbg", "stop_on_entry": True}
            assert "could not attach" in dea.refuses("launch_failed", "session_start", **arguments)["message"]
            assert process.poll() is None
        finally:
            process.kill()
