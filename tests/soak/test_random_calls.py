"""Random calls against real sessions. The client checks each reply's budget; this checks states and stop numbers."""

from dataclasses import dataclass

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from dea.sessions.states import ALLOWED, State
from harness.soak import size

timeouts = st.sampled_from([0, 0.002, 0.05])
marks = st.sampled_from(["read", "count"])


@dataclass
class Model:
    sid: str
    told: int = 0
    """The last stop that a reply has told of."""
    settled: State | None = None
    """Its state, while that cannot change by itself and there is no news."""
    exited: bool = False
    framed: bool = True
    """A pause may come before any of the program has run."""


class Calls(RuleBasedStateMachine):
    def __init__(self, dea, program):
        super().__init__()
        self.dea, self.program, self.models = dea, program, []

    def teardown(self):
        self.dea.end_sessions()

    @initialize(timeout=timeouts)
    def start(self, timeout):
        self.adopt(self.dea.session_start(**self.program.start, breakpoints=[self.program.at("read")], timeout=timeout))
        self.call(self.models[-1], None, "session_wait")

    @precondition(lambda self: len(self.models) < 3)
    @rule(timeout=timeouts)
    def start_another(self, timeout):
        self.adopt(self.dea.session_start(**self.program.start, stop_on_entry=True, timeout=timeout))

    @rule(which=st.runner().flatmap(lambda self: st.sampled_from(self.models)), how=st.data())
    def anything(self, which, how):
        action, tool, arguments = how.draw(CALLS)
        if "at" in arguments or "to" in arguments:
            arguments = {name: self.program.at(it) if name in ("at", "to") else it for name, it in arguments.items()}
        self.call(which, action, tool, **arguments)

    @precondition(lambda self: any(model.exited for model in self.models))
    @rule(timeout=timeouts)
    def restart(self, timeout):
        old = next(model for model in self.models if model.exited)
        self.adopt(self.dea.session_restart(sid=old.sid, timeout=timeout))
        self.dea.session_terminate(sid=old.sid)
        self.models.remove(old)

    @invariant()
    def the_list_agrees(self):
        listed = {it["sid"]: it["state"] for it in self.dea.whole(self.dea.session_list())["sessions"]}
        assert list(listed) == [model.sid for model in self.models]
        assert all(model.settled in (None, listed[model.sid]) for model in self.models)

    def adopt(self, reply):
        self.models.append(Model(reply["sid"]))
        self.hear(self.models[-1], "session_start", reply)

    def call(self, model, action, tool, **arguments):
        reply = self.dea.call(tool, sid=model.sid, **arguments)
        assert reply.get("error") in (None, "wrong_state", "eval_failed", "not_found"), reply
        if model.settled and model.framed and action and "input" not in arguments:
            assert (reply.get("error") == "wrong_state") == (model.settled not in ALLOWED[action]), reply
        if "error" not in reply:
            self.hear(model, tool, reply)

    def hear(self, model, tool, reply):
        if "stop" in reply:
            assert not model.exited
            repeats = model.settled and tool in ("session_wait", "run_pause")
            assert reply["stop"] == model.told + (not repeats), reply
            assert reply.get("base", 0) < reply["stop"]
            assert not (model.settled and "pending" in reply)
            model.told, model.settled, model.framed = reply["stop"], State.STOPPED, "at" in reply
        elif reply.get("state") == "exited":
            model.settled, model.exited = State.EXITED, True
        elif "state" in reply:
            assert not model.exited
            assert not model.settled or tool in ("run_continue", "run_step"), reply
            model.settled = None


def call(action, tool, **arguments):
    return st.tuples(st.just(action), st.just(tool), st.fixed_dictionaries(arguments))


CALLS = st.one_of(
    call("continue", "run_continue", timeout=timeouts),
    call("continue", "run_continue", timeout=timeouts, input=st.sampled_from(["Ada\n", "x" * 900 + "\nAlan\n"])),
    call("continue", "run_continue", timeout=timeouts, to=marks, eof=st.booleans()),
    call("step", "run_step", timeout=timeouts, kind=st.sampled_from(["over", "into"]), count=st.integers(1, 3)),
    call("pause", "run_pause"),
    call(None, "session_wait", timeout=timeouts),
    call("inspect", "state_inspect"),
    call("inspect", "state_stack"),
    call("evaluate", "state_eval", expr=st.sampled_from(["lines", "line", "nonesuch"])),
    call("set a breakpoint", "breakpoint_set", at=marks, once=st.booleans()),
    call(None, "breakpoint_remove", id=st.sampled_from(["1", "all"])),
    call(None, "state_output", tail=st.integers(1, 50)),
)


def test_random_calls_keep_the_state_table_and_the_stop_numbers(dea, subject):
    program = subject.program(dea.project, "console")
    limits = settings(max_examples=size(3, 20), stateful_step_count=size(30, 60), phases=[Phase.generate])
    run_state_machine_as_test(lambda: Calls(dea, program), settings=limits)
