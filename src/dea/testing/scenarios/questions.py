"""When did it change, and where does it first go wrong: watches, `until`, history and summaries."""

import re

from dea.testing.client import Dea
from dea.testing.subject import Load, Needs, Program, Subject

PATIENCE = 600
"""Seconds for a run that dea may have to step through."""


def off_by_one(dea: Dea, subject: Subject, *, fixed: bool = False) -> tuple[Program, int]:
    """The demo with a loop of the subject's length, and the index at which it goes wrong. The fix moves each line."""
    demo, wrong = subject.demo(dea.project), subject.rounds * 2 // 3
    text = re.sub("10_?000", str(subject.rounds), demo.text).replace("4096", str(wrong))
    file = dea.project / f"{'mended' if fixed else 'short'}{subject.suffix}"
    if not file.exists():
        file.write_text("\n" + text.replace("index - 1", "index") if fixed else text)
    return subject.prepare(dea.project, file), wrong


def test_until_finds_the_line_at_which_an_invariant_breaks(dea: Dea, subject: Subject) -> None:
    demo, wrong = off_by_one(dea, subject)
    start = dea.session_start(**demo.start, breakpoints=[f"{demo.source}:10 hits 1"])
    stop = dea.run_continue(until="2 * total < index * (index - 1)", timeout=PATIENCE)
    assert (stop["reason"], stop["base"], dea.value("index")) == ("until", 1, str(wrong + 1))
    assert start.tokens + stop.tokens <= 250


def test_until_keeps_to_its_call_and_says_when_that_ends(dea: Dea, load: Load) -> None:
    calls = load("calls")
    dea.session_start(**calls.start, breakpoints=[calls.at("side")])
    assert calls.is_at(dea.run_continue(until="area == 9"), "both")
    dea.run_step(kind="into")
    stop = dea.run_continue(until="n > 100")
    assert (stop["reason"], calls.is_at(stop, "both") or calls.is_at(stop, "square")) == (
        "step",
        True,
    )  # or in the line's next call
    assert "never true" in stop["warn"][0]


def test_until_reports_a_name_that_is_never_bound_and_with_to_is_tested_only_there(dea: Dea, load: Load) -> None:
    loop = load("loop")
    dea.session_start(**loop.start, breakpoints=[f"{loop.at('first')}"])
    stop = dea.run_continue(to=loop.at("add"), until="index == 58")
    assert (loop.is_at(stop, "add"), stop["reason"], dea.value("item")) == (True, "until", "116")
    stop = dea.run_continue(to="watch:total")
    assert (stop["by"], "bp" in stop) == (loop.at("add"), False)
    stop = dea.run_continue(until="totl > 0")
    assert "main" in stop["at"].lower()
    assert "totl" in stop["warn"][0]


def test_a_watch_tells_what_changed_and_which_line_did_it(dea: Dea, load: Load) -> None:
    loop = load("loop")
    dea.session_start(**loop.start, breakpoints=[f"{loop.at('double')} if index == 58"])
    dea.breakpoint_set(at="watch:total")
    stop = dea.run_continue()
    assert (stop["reason"], stop["bp"], stop["by"]) == ("watch", 2, loop.at("add"))
    assert stop["changed"]["total"] == ["3306", "3422"]
    assert dea.run_continue()["changed"]["total"] == ["3422", "3540"]
    stop = dea.run_continue()
    assert (stop["reason"], stop["message"]) == ("watch", "total is gone with its frame")
    assert [entry["bp"] for entry in dea.breakpoint_list()["breakpoints"]] == [1]
    assert dea.run_continue()["out"] == "3540\n"


def test_a_watch_does_not_report_an_assignment_as_the_programs(dea: Dea, load: Load, needs: Needs) -> None:
    loop = load("loop")
    dea.session_start(**loop.start, breakpoints=[f"{loop.at('double')} if index == 59"])
    needs("assign")
    dea.breakpoint_set(at="watch:total")
    dea.state_eval(expr="total", assign="0")
    assert dea.run_continue()["changed"]["total"] == ["0", "118"]


def test_a_watch_sees_inside_a_value_and_history_outlives_the_program(dea: Dea, load: Load, subject: Subject) -> None:
    data, last = load("data"), subject.large - 1
    first = dea.whole(dea.session_start(**data.start, args=[str(last)], breakpoints=[data.at("element")]))
    stats = dea.whole(dea.state_inspect(path="numbers", stats=True))
    assert (stats["len"], stats["stats"]["max"]) == (100_000, str(stats["stats"]["count"] - 1))
    assert "first_out_of_order" not in stats["stats"]
    dea.breakpoint_set(at="watch:numbers")
    dea.breakpoint_set(at="watch:order")
    stop = dea.whole(dea.run_continue())
    assert (stop["by"], stop["changed"][f"numbers[{last}]"]) == (data.at("element"), [str(last), "-1"])
    stats = dea.whole(dea.state_inspect(path="numbers", stats=True))["stats"]
    assert (stats["min"], stats["order"], stats["first_out_of_order"]) == ("-1", "ascending", last)
    stop = dea.whole(dea.run_step())
    assert (stop["by"], stop["changed"]["order.customer.address.zip"]) == (data.at("field"), ["1000", "2000"])
    dea.breakpoint_remove(id="all")
    assert dea.run_continue()["state"] == "exited"

    assert dea.whole(dea.state_inspect(stop=1))["vars"].keys() == first["vars"].keys()
    assert dea.whole(dea.state_inspect(since=1))["changed"] == {
        f"numbers[{last}]": [str(last), "-1"],
        "order.customer.address.zip": ["1000", "2000"],
    }
    assert list(dea.whole(dea.state_inspect(since=1, stop=2))["changed"]) == [f"numbers[{last}]"]
    dea.refuses("not_found", "state_inspect", stop=4)


def test_an_until_that_takes_long_shows_that_it_runs_and_can_be_paused(dea: Dea, load: Load) -> None:
    spin = load("spin")
    dea.session_start(**spin.start, breakpoints=[f"{spin.at('loop')} hits 1"])
    emulated = "until" in dea.whole(dea.session_capabilities())["capabilities"]["emulated"]
    reply = dea.run_continue(until="ticks < 0", timeout=0.05)
    while emulated and "steps" not in reply and "state" in reply:
        reply = dea.session_wait(timeout=0.05)
    assert reply["state"] == "running"
    assert dea.run_pause()["reason"] == "pause"
    assert dea.run_continue(to=spin.at("tick"))["reason"] == "until"
