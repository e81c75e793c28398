"""Setting breakpoints, and what stops at them."""

import pytest

from dea.testing.client import Dea
from dea.testing.subject import Load, Needs, Subject


def test_a_stop_says_where_and_why(dea: Dea, load: Load) -> None:
    loop = load("loop")
    stop = dea.session_start(**loop.start, breakpoints=[loop.at("add")])
    assert (stop["stop"], stop["reason"], stop["bp"]) == (1, "breakpoint", 1)
    assert loop.is_at(stop, "add")
    assert stop["at"].lower().endswith("checksum")
    assert stop["src"].startswith("total += item")
    assert stop["vars"] == {"count": "60", "total": "0", "index": "0", "item": "0"}
    assert "warn" not in stop


def test_by_the_text_of_a_line(dea: Dea, load: Load) -> None:
    loop = load("loop")
    assert loop.is_at(dea.session_start(**loop.start, breakpoints=[f"{loop.source}:/total += item/"]), "add")


def test_by_function(dea: Dea, load: Load, needs: Needs) -> None:
    loop = load("loop")
    dea.session_start(**loop.start, breakpoints=[loop.at("call")])
    needs("function_breakpoints")
    dea.breakpoint_set(at="checksum")
    stop = dea.run_continue()
    assert (stop["bp"], stop["vars"]["count"]) == (2, "60")
    assert dea.run_continue()["state"] == "exited"


def test_at_is_accepted_back(dea: Dea, load: Load) -> None:
    loop = load("loop")
    at = dea.session_start(**loop.start, breakpoints=[loop.at("add")])["at"]
    dea.breakpoint_remove(id=1)
    added = dea.breakpoint_set(at=f"{at} if index == 3")
    assert (added["bp"], added["status"]) == (2, "bound")
    assert dea.run_continue()["at"] == at
    assert dea.value("index") == "3"


@pytest.mark.parametrize(
    ("rule", "indices"),
    [("hits 5", [4]), ("hits >=58", [57, 58, 59]), ("hits %25", [24, 49]), ("hits 2 if index > 10", [12])],
)
def test_hit_rules(dea: Dea, load: Load, rule: str, indices: list[int]) -> None:
    loop = load("loop")
    reply, seen = dea.session_start(**loop.start, breakpoints=[f"{loop.at('add')} {rule}"]), []
    while "stop" in reply:
        seen.append(int(dea.value("index")))
        reply = dea.run_continue()
    assert seen == indices
    assert dea.breakpoint_list()["breakpoints"][0]["hits"] == (49 if " if " in rule else 60)


def test_a_hit_that_is_skipped_does_not_end_a_step(dea: Dea, load: Load) -> None:
    loop = load("loop")
    dea.session_start(**loop.start, breakpoints=[loop.at("call"), f"{loop.at('add')} hits 1000"])
    stop = dea.run_step()
    assert stop["reason"] == "step"
    assert loop.is_at(stop, "print")


def test_two_on_one_line_keep_their_own_conditions(dea: Dea, load: Load) -> None:
    loop = load("loop")
    stop = dea.session_start(**loop.start, breakpoints=[f"{loop.at('add')} if index == {n}" for n in (9, 4)])
    assert (stop["bp"], dea.value("index")) == (2, "4")
    assert (dea.run_continue()["bp"], dea.value("index")) == (1, "9")


def test_once(dea: Dea, load: Load) -> None:
    loop = load("loop")
    dea.session_start(**loop.start, breakpoints=[loop.at("call")])
    dea.breakpoint_set(at=loop.at("add"), once=True)
    assert dea.run_continue()["bp"] == 2
    assert [entry["bp"] for entry in dea.breakpoint_list()["breakpoints"]] == [1]
    assert dea.run_continue()["state"] == "exited"


def test_groups_and_ids_that_never_change(dea: Dea, load: Load) -> None:
    loop = load("loop")
    dea.session_start(**loop.start, breakpoints=[loop.at("call")])
    dea.breakpoint_set(at=loop.at("double"), group="body")
    dea.breakpoint_set(at=loop.at("return"))
    dea.breakpoint_set(at=loop.at("add"), group="body")
    assert dea.breakpoint_remove(id="body") == {"removed": [2, 4]}
    assert dea.run_continue()["bp"] == 3
    assert dea.breakpoint_set(at=loop.at("print"))["bp"] == 5
    assert dea.breakpoint_remove(id="all") == {"removed": [1, 3, 5]}
    assert dea.run_continue()["state"] == "exited"


def test_set_while_running(dea: Dea, load: Load) -> None:
    spin = load("spin")
    assert dea.session_start(**spin.start, wait_for="spinning")["state"] == "running"
    dea.breakpoint_set(at=spin.at("loop"))
    assert spin.is_at(dea.session_wait(), "loop")


def test_a_line_with_no_code_moves_and_says_so(dea: Dea, load: Load) -> None:
    loop = load("loop")
    stop = dea.session_start(**loop.start, breakpoints=[loop.at("comment")])
    assert loop.is_at(stop, "add")
    assert f"moved to line {loop.line('add')}" in stop["warn"][0]


def test_a_location_that_cannot_bind_is_refused(dea: Dea, load: Load, subject: Subject) -> None:
    loop = load("loop")
    dea.session_start(**loop.start, breakpoints=[loop.at("call")])
    for at, code in (
        (f"{loop.source}:9999", "not_found"),
        (f"nowhere{subject.suffix}:3", "not_found"),
        (f"{loop.source}:/no such text/", "not_found"),
        (f"{loop.source}:/total/", "ambiguous"),
        (f"{loop.source}:0", "bad_argument"),
        (f"{loop.at('add')} hits often", "bad_argument"),
    ):
        dea.refuses(code, "breakpoint_set", at=at)
    assert len(dea.breakpoint_list()["breakpoints"]) == 1
    assert dea.run_continue()["exit_code"] == 0


def test_an_unknown_function_is_pending_and_warned_of(dea: Dea, load: Load, needs: Needs) -> None:
    loop = load("loop")
    dea.session_start(**loop.start, breakpoints=[loop.at("call")])
    needs("function_breakpoints")
    added = dea.breakpoint_set(at="chekcsum")
    assert added["status"] == "pending"
    assert "bp 2 is pending" in added["warn"][0]
    assert "bp 2 never bound" in dea.run_continue()["warn"][0]


@pytest.mark.parametrize("condition", ["indx == 3", "index ==", "index = 3"])
def test_a_broken_condition_is_never_run_past(dea: Dea, load: Load, condition: str) -> None:
    loop = load("loop")
    reply = dea.call("session_start", **loop.start, breakpoints=[f"{loop.at('add')} if {condition}"])
    assert reply.get("error") == "bad_argument" or reply.get("reason") == "condition_error", reply
    assert "indx" in reply["message"] or "indx" not in condition


def test_a_condition_that_fails_later_stops_there(dea: Dea, load: Load, subject: Subject) -> None:
    loop = load("loop")
    stop = dea.session_start(**loop.start, breakpoints=[f"{loop.at('add')} if {subject.dividing_by_zero}"])
    assert (stop["reason"], stop["bp"], stop["vars"]["index"]) == ("condition_error", 1, "5")
    assert "zero" in stop["message"].lower()


def test_run_to_a_location(dea: Dea, load: Load) -> None:
    loop = load("loop")
    dea.session_start(**loop.start, breakpoints=[loop.at("call")])
    stop = dea.run_continue(to=f"{loop.at('add')} if index == 7")
    assert (stop["reason"], stop["vars"]["index"]) == ("until", "7")
    assert "bp" not in stop
    assert "never reached" in dea.run_continue(to=loop.at("first"))["warn"][0]


def test_a_destination_is_dropped_by_an_earlier_stop(dea: Dea, load: Load) -> None:
    loop = load("loop")
    dea.session_start(**loop.start, breakpoints=[loop.at("call"), loop.at("first")])
    assert dea.run_continue(to=loop.at("print"))["bp"] == 2
    assert dea.run_continue()["state"] == "exited"


def test_each_thread_hits(dea: Dea, load: Load) -> None:
    threads = load("threads")
    reply, seen = dea.session_start(**threads.start, breakpoints=[threads.at("work")]), {}
    while "stop" in reply:
        seen[reply["thread"]] = dea.value("worker")
        reply = dea.run_continue()
    assert sorted(seen.values()) == ["1", "2", "3"]
    assert reply["exit_code"] == 0
