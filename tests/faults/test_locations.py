"""Fuzzing locations through `breakpoint_set`, so that the debugger gets whatever the grammar lets by."""

from hypothesis import example, given, settings
from hypothesis import strategies as st

from harness.soak import size

PIECES = [
    *("spin", "tick", "throw", "watch", "ticks", "escaping", "5", "0", "9" * 30, "²", "0x10", "x" * 300, ".py", ".c"),
    *(" if ", " hits ", " capture ", " ", "\n", "\t", "\0", "\x1b", "é", "-force", "../"),
    *":/\\*%,()[]<>\"'`$#~?",
]
REFUSALS = {"bad_argument", "not_found", "ambiguous", "unsupported", "eval_failed"}


def test_any_location_is_set_or_refused_and_the_session_goes_on(dea, subject):
    spin = subject.program(dea.project, "spin")
    dea.session_start(**spin.start, breakpoints=[spin.at("loop")])

    @settings(max_examples=size(25, 3000))
    @given(st.lists(st.sampled_from([*PIECES, spin.source, spin.at("tick")]), min_size=1, max_size=6).map("".join))
    @example("~\0")
    def check(text):
        reply = dea.call("breakpoint_set", at=text)
        if "error" in reply:
            assert reply["error"] in REFUSALS, reply
        else:
            dea.breakpoint_remove(id=reply["bp"])

    check()
    assert dea.run_continue()["bp"] == 1
    assert dea.value("ticks") == "1"
