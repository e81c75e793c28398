import platform

import pytest

from backends.native.builds import build
from dea.testing import serve
from subjects.gdb import Gdb

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the recording is set up for x86-64")


@pytest.fixture
def stock(dea):
    Gdb().require()
    return build(dea.project, "gdb", "stock.c")


def writes(dea, program, expr):
    """Gives the mark of each entry's line, with what follows the arrow."""
    found = dea.whole(dea.trace_why(expr=expr))["why"]
    lines = (program.text.splitlines()[int(entry.split()[0].partition(":")[2]) - 1] for entry in found)
    return [(line.partition("@")[2], entry.rpartition(" → ")[2]) for line, entry in zip(lines, found, strict=True)]


def standing(dea):
    stop = dea.whole(dea.session_wait())
    return stop["stop"], stop["vars"], dea.whole(dea.state_machine(what="registers")), dea.whole(dea.breakpoint_list())


def test_the_last_writer_is_first_and_then_the_rarest(dea, stock):
    dea.session_start(**stock.start, record=True, breakpoints=[stock.at("later"), stock.at("null")])
    assert dea.trace_why(expr="fresh") == {
        "why": [f"{stock.at('fresh')} later int fresh = 5; // @fresh → 5"],
        "message": "Nothing else has changed it since its function was called",
    }
    dea.run_continue()
    assert writes(dea, stock, "*price")[0] == ("price", "250")
    assert dea.run_continue()["signal"] == "SIGSEGV"
    assert writes(dea, stock, "sold[2]") == [("double", "70"), ("return", "14"), ("sell", "35 ×12")]
    assert writes(dea, stock, "sold")[0] == ("double", "sold[2]=70")
    assert writes(dea, stock, "item.count")[0] == ("restock", "88 ×12")
    assert writes(dea, stock, "restocks") == [("restocked", "112 ×12"), ("first", "100")]
    assert [(mark, value[-2:]) for mark, value in writes(dea, stock, "spare")[:2]] == [("fill", "×2"), ("copy", "×2")]
    assert writes(dea, stock, "label")[0][1].endswith('"sold out"')
    untouched = dea.trace_why(expr="tally")
    assert untouched["why"] == []
    assert "start of the recording" in untouched["message"]
    for code, expr in (("not_found", "nobody"), ("unsupported", "tally + 1"), ("bad_argument", "tally = 1")):
        dea.refuses(code, "trace_why", expr=expr)
    assert dea.run_continue()["signal"] == "SIGSEGV"
    assert "exited" in dea.refuses("wrong_state", "trace_why", expr="tally")["message"]


def test_the_program_stays_at_its_stop_with_its_counts_captures_and_baseline(dea, stock):
    rules = [f"{stock.at('sell')} hits 9", f"{stock.at('restocked')} capture restocks"]
    dea.session_start(**stock.start, record=True, breakpoints=rules)
    dea.debugger_command(command="break restock if amount == 2")
    dea.breakpoint_set(at="watch:item.count", hits="2")
    before = standing(dea)
    assert writes(dea, stock, "item.count")[0] == ("restock", "46 ×8")
    assert standing(dea) == before
    step = dea.run_step()
    assert (step["stop"], step["base"], step["reason"]) == (2, 1, "step")
    assert dea.run_continue()["changed"]["item.count"] == ["55", "65"]
    assert [row[-1] for row in dea.whole(dea.trace_query())["rows"]] == [str(n) for n in range(100, 110)]


def test_a_replay_goes_on_from_where_it_was(dea, stock):
    dea.session_start(**stock.start, record=True, breakpoints=[stock.at("later")])
    dea.run_continue(reverse=True, to=stock.at("return"))
    before = standing(dea)
    assert writes(dea, stock, "sold[2]") == [("sell", "15 ×5")]
    assert standing(dea) == before
    assert "start of the recording" in dea.run_continue(reverse=True)["message"]
    assert writes(dea, stock, "sold[2]") == []
    assert stock.is_at(dea.run_continue(), "later")
    assert dea.value("sold[2]") == "70"


def test_the_end_of_the_recording_is_still_the_end(dea, stock):
    bank = build(dea.project, "gdb", "bank.c")
    assert "about to exit" in dea.session_start(**bank.start, record=True)["message"]
    assert writes(dea, bank, "transfers") == [("count", "2 ×2")]
    assert dea.run_continue()["exit_code"] == 0


def test_a_command_is_recorded(dea, stock):
    assert dea.session_start(command="true && ./stock", backend="gdb", record=True)["signal"] == "SIGSEGV"
    assert writes(dea, stock, "price")[0] == ("null", "0x0")
    assert writes(dea, stock, "spare.id")[0][0] == "fill"


def test_a_limit_or_a_cancellation_leaves_the_program_where_it_was(tmp_path):
    Gdb().require()
    stock = build(tmp_path, "gdb", "stock.c")
    with serve(tmp_path, env={"DEA_MAX_REVERSE_WRITES": "40"}) as dea:
        dea.session_start(**stock.start, args=["100"], record=True, timeout=100)
        before, reply = standing(dea), dea.trace_why(expr="tally")
        assert reply["why"][0].endswith("→ 5050 ×40")
        assert "last 40 writes" in reply["message"]
        for expr in ("tally", "restocks"):
            search = dea.begin("trace_why", expr=expr)
            dea.session_list()
            search.cancel()
            assert standing(dea) == before
        search = dea.begin("trace_why", expr="restocks")
        dea.session_list()
        assert dea.run_pause()["stop"] == 1
        assert "run_pause" in search.result()["message"] or len(search.result()["why"]) == 2
        assert standing(dea) == before
        assert dea.run_continue()["state"] == "exited"


def test_other_questions_name_the_one_that_is_answered_and_start_nothing(dea, stock):
    assert "trace_why(expr=" in dea.refuses("unsupported", "session_start", **stock.start, why="70")["hint"]
    assert dea.session_list()["sessions"] == []
    dea.session_start(**stock.start, breakpoints=[stock.at("price")])
    assert "record=true" in dea.refuses("wrong_state", "trace_why", expr="restocks")["hint"]
    dea.session_start(**stock.start, options=["record"], breakpoints=[stock.at("price")])
    questions = [{}, {"value": "1"}, {"output": "x"}, {"line": stock.at("first")}, {"expr": "tally", "expected": "1"}]
    for tool, arguments in (
        *(("trace_why", it) for it in questions),
        ("trace_calls", {}),
        ("trace_diff", {"a": "f#1"}),
    ):
        assert "trace_why(expr=" in dea.refuses("unsupported", tool, **arguments)["hint"]


@pytest.mark.parametrize("asked", [{"record": True}, {"options": ["record"]}, {"why": "70"}])
def test_a_backend_that_cannot_record_names_one_that_can(dea, asked):
    (dea.project / "empty.py").touch()
    hint = dea.refuses("unsupported", "session_start", program="empty.py", backend="debugpy", **asked)["hint"]
    assert "watch:NAME" in hint
    assert 'backend="pdb"' in hint
    assert dea.session_list()["sessions"] == []
