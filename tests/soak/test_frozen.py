"""A debugger that stays frozen past its deadline, which takes too long for every run."""

import pytest

from dea.testing import survivors
from dea.testing.scenarios.faults import start_spinning
from harness.soak import FULL
from harness.subjects import with_plugins


@pytest.mark.skipif(not FULL, reason="it waits out a deadline")
@pytest.mark.parametrize("subject", with_plugins(), indirect=True, ids=lambda subject: subject.id)
def test_a_resume_with_no_answer_ends_the_session_and_no_other(dea, subject):
    spin = subject.program(dea.project, "spin")
    started, debuggers = start_spinning(dea, spin)
    frozen = dea.session_wait()["sid"]
    for debugger in debuggers:
        debugger.suspend()
    resuming = dea.begin("run_continue", sid=frozen, timeout=100)
    other = dea.session_start(**spin.start, breakpoints=[spin.at("loop")])["sid"]
    assert dea.run_continue(sid=other)["stop"] == 2
    assert resuming.result()["error"] == "outcome_unknown"
    assert not survivors(started)
    assert dea.output(sid=frozen) == "spinning\n"
    assert dea.value("ticks", sid=other) == "1"
