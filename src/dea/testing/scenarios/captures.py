"""Breakpoints that record and go on, and the questions that are put to their traces."""

from typing import Any

import pytest

from dea.testing.client import Dea
from dea.testing.scenarios.questions import PATIENCE, off_by_one
from dea.testing.subject import Load, Needs, Subject


def table(dea: Dea, **query: Any) -> list[dict[str, Any]]:
    reply = dea.whole(dea.trace_query(**query))
    return [dict(zip(reply["columns"], row, strict=True)) for row in reply["rows"]]


def test_a_query_and_a_diff_each_find_the_off_by_one(dea: Dea, subject: Subject) -> None:
    (demo, wrong), (fixed, _) = off_by_one(dea, subject), off_by_one(dea, subject, fixed=True)
    bad = dea.session_start(**demo.start, breakpoints=[f"{demo.source}:10 capture index, item"], timeout=PATIENCE)
    found = dea.trace_query(where="item != index")
    assert (bad["exit_code"], bad["captured"]) == (0, subject.rounds)
    assert (found["columns"], found["rows"]) == (["hit", "index", "item"], [[wrong + 1, str(wrong), str(wrong - 1)]])
    assert dea.trace_query(where="index == hit - 1", tail=0)["total"] == subject.rounds

    good = dea.session_start(**fixed.start, breakpoints=[f"{fixed.source}:11 capture index, item"], timeout=PATIENCE)
    diff = dea.trace_diff()
    assert (diff["same"], diff["changed"]) == (wrong, {"item": [str(wrong - 1), str(wrong)]})
    assert diff["at"].startswith(f"{demo.source}:10")
    assert bad.tokens + good.tokens + diff.tokens <= 250


def test_adjacent_captures_lose_nothing_to_steps_pauses_and_breakpoints(dea: Dea, load: Load) -> None:
    loop = load("loop")
    rules = [f"{loop.at('double')} capture index if index >= 40", f"{loop.at('add')} capture item if index >= 40"]
    dea.session_start(**loop.start, breakpoints=[*rules, f"{loop.at('add')} if index == 42"])
    assert dea.run_step(count=7)["reason"] == "step"
    reply = dea.run_continue(timeout=0)
    while reply.get("state") != "exited":
        reply = dea.call("run_pause")
        reply = dea.call("run_continue", timeout=0.02) if "stop" in reply else dea.session_wait()
    rows = [(row["bp"], row["index"] or row["item"]) for row in table(dea)]
    assert rows == [row for index in range(40, 60) for row in ((1, str(index)), (2, str(2 * index)))]
    assert [entry["hits"] for entry in dea.breakpoint_list()["breakpoints"]] == [20, 20, 1]


@pytest.mark.parametrize("rule", ["if ticks < 0", "capture ticks"])
def test_pauses_amid_frequent_hits_all_arrive_and_lose_none(dea: Dea, load: Load, rule: str) -> None:
    spin = load("spin")
    dea.session_start(**spin.start, breakpoints=[f"{spin.at('loop')} {rule}"], wait_for="spinning")
    for _ in range(15):
        assert dea.run_pause()["reason"] == "pause"
        dea.run_continue(timeout=0.003)
    assert dea.run_continue(to=spin.at("tick"))["reason"] == "until"
    if "capture" in rule:
        assert dea.trace_query(where="ticks != hit - 1")["total"] == 0


def test_a_capture_that_fails_stops_and_says_why(dea: Dea, load: Load) -> None:
    loop = load("loop")
    stop = dea.session_start(**loop.start, breakpoints=[f"{loop.at('add')} capture index, nonesuch"])
    assert (stop["reason"], stop["bp"], loop.is_at(stop, "add")) == ("condition_error", 1, True)
    assert "nonesuch" in stop["message"]
    dea.breakpoint_remove(id=1)
    dea.breakpoint_set(at=loop.at("add"), capture=["*"], hits="%25")
    assert dea.run_continue()["captured"] == 2
    assert [(row["hit"], row["count"], row["index"]) for row in table(dea)] == [(25, "60", "25"), (50, "60", "50")]


def test_captured_calls_read_as_a_tree(dea: Dea, load: Load, needs: Needs, subject: Subject) -> None:
    calls = load("calls")
    dea.session_start(**calls.start, breakpoints=[calls.at("side")])
    needs("call_capture")
    dea.breakpoint_set(at="square capture n + 1")
    dea.run_step()
    assert "square" in dea.run_step(kind="into")["at"].lower()
    dea.breakpoint_set(at="descend capture * if level < 3")
    assert dea.run_continue(timeout=PATIENCE)["exit_code"] == 0

    squares, descents = table(dea, bp=2), table(dea, bp=3)
    assert sorted((row["n"], row["n + 1"], row["depth"]) for row in squares) == [
        ("2", "3", 0),
        ("3", "4", 0),
        ("5", "6", 0),
    ]
    assert [(row["level"], row["depth"]) for row in descents] == [("2", 0), ("1", 1), ("0", 2)]
    callers = [(row["caller"].partition(" ")[0], row["count"]) for row in table(dea, bp=2, group="caller")]
    assert callers == [(calls.at("both"), 2), (calls.at("area"), 1)]
    if "test_out_gives_the_return_value" not in subject.lacks:
        assert sorted(row["returned"] for row in squares) == ["25", "4", "9"]
        assert [row["returned"] for row in descents] == ["2", "1", "0"]


def test_each_thread_is_captured(dea: Dea, load: Load) -> None:
    threads = load("threads")
    assert dea.session_start(**threads.start, breakpoints=[f"{threads.at('meet')} capture share"])["exit_code"] == 0
    assert sorted(row["share"] for row in table(dea)) == ["10", "20", "30"]
    assert len({row["thread"] for row in table(dea)}) == 3


def test_calls_that_overlap_in_threads_are_all_captured(dea: Dea, load: Load, needs: Needs) -> None:
    threads = load("threads")
    dea.session_start(**threads.start, stop_on_entry=True)
    needs("call_capture")
    dea.breakpoint_set(at="work capture *")
    assert dea.run_continue()["exit_code"] == 0
    rows = table(dea)
    assert [row["depth"] for row in rows] == [0, 0, 0]
    assert len({row["thread"] for row in rows}) == 3
    assert all(row.get("returned") != "" for row in rows)  # which would say that it never ended
