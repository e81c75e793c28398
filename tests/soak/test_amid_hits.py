"""Calls of every kind, while a breakpoint is hit as often as its debugger allows."""

import random

import pytest

from harness.soak import FULL
from harness.subjects import with_plugins

CALLS = 1000


@pytest.mark.skipif(not FULL, reason="the conformance suite makes a few such calls")
@pytest.mark.parametrize("subject", with_plugins(), indirect=True, ids=lambda subject: subject.id)
def test_no_call_loses_or_doubles_a_hit(dea, subject, figures):
    spin = subject.program(dea.project, "spin")
    tick = spin.at("tick")
    calls = [
        ("run_pause", {}),
        ("run_continue", {"timeout": 0}),
        ("run_continue", {"timeout": 0.004}),
        ("run_continue", {"to": tick}),
        ("run_step", {"count": 3, "timeout": 0}),
        ("run_step", {"kind": "into"}),
        ("state_eval", {"expr": "1 + 1"}),
        ("breakpoint_set", {"at": f"{tick} if ticks < 0", "group": "extra"}),
        ("breakpoint_set", {"at": tick, "once": True, "group": "extra"}),
        ("breakpoint_remove", {"id": "extra"}),
    ]
    dea.session_start(**spin.start, breakpoints=[f"{spin.at('loop')} capture ticks"], wait_for="spinning")
    for tool, arguments in random.Random(1).choices(calls, k=CALLS):
        reply = dea.call(tool, **arguments)
        assert reply.get("error") in (None, "wrong_state", "not_found"), reply
        assert "stop" in reply or "error" in reply or "timeout" in arguments or not tool.startswith("run_"), reply
    wrong = dea.trace_query(where="ticks != hit - 1")
    assert (wrong["total"], wrong["mark"] > CALLS / 20) == (0, True)
    figures(f"{wrong['mark']} hits amid {CALLS} calls")
