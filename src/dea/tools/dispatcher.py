"""The tool table, and the one way from a call to its answer."""

import contextlib
import json
import logging
from collections.abc import Mapping
from difflib import get_close_matches
from functools import partial
from typing import Any

from dea.api import DeaError
from dea.sessions.roster import Roster
from dea.sessions.session import Session
from dea.source import locations
from dea.source.files import without_source
from dea.source.patterns import Pattern
from dea.tools import breakpoint, machine, plan, run, search, session, start, state, trace, ui
from dea.tools.arguments import Arguments, SessionArguments
from dea.tools.tool import Tool, Workspace
from dea.wire.guard import Answer
from dea.wire.records import Call
from dea.wire.reply import Reply

log = logging.getLogger(__name__)

SETS: dict[str, list[Tool]] = {
    "core": [
        start.session_start,
        session.session_wait,
        session.session_list,
        session.session_capabilities,
        start.session_restart,
        session.session_terminate,
        breakpoint.breakpoint_set,
        breakpoint.breakpoint_list,
        breakpoint.breakpoint_remove,
        run.run_continue,
        run.run_step,
        run.run_pause,
        state.state_stack,
        state.state_inspect,
        state.state_eval,
        state.state_output,
        state.state_page,
    ],
    "machine": [machine.state_machine, machine.debugger_command],
    "trace": [trace.trace_query, trace.trace_diff],
    "search": [search.code_search],
    "ui": [ui.ui_inspect, ui.ui_act, ui.ui_screenshot],
    "plan": [plan.plan_run],
}

INSTRUCTIONS = """\
dea runs programs under real debuggers. Use it in place of adding prints.
1. session_start with breakpoints where you suspect the fault. With none, it stops at a crash, or at a \
failing test (module pytest).
2. Ask, do not step: a condition ("app.py:42 if total < 0"), run_continue(until=BROKEN_INVARIANT), watch:NAME, \
or "app.py:42 capture i, total" and then trace_query or trace_diff. Test an idea with state_eval.
3. After an edit or a rebuild, session_restart. When done, session_terminate.
Calls that run the program wait for its next stop, so never poll. A stop comes before its src line runs. The \
first stop in a function has vars; later ones have only changed (path: [before, after]), new and gone since \
stop base. The rest is unchanged, except names in unknown. Values cut with … are whole in state_eval.
For a server or a prompt, pass wait_for (a regex for its output). If a call times out the program runs on: \
a stop that comes then is held, and the next run_* or session_wait returns it as pending, without resuming.
sid is optional while one session is live. With omitted comes a cursor for state_page. Read warn and hint."""


_LOCATIONS = {"session_start": "breakpoints", "breakpoint_set": "at", "run_continue": "to"}
_PATTERNS = ("wait_for", "search")
_ABOUT_NO_SESSION = ("plan_run", "session_capabilities", "state_page")


class Dispatcher:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        sets = SETS if workspace.sets is None else workspace.sets
        self.tools = {tool.name: tool for name, tools in SETS.items() if name in sets for tool in tools}

    @property
    def sessions(self) -> Roster:
        return self.workspace.sessions

    async def call(self, name: str, arguments: Mapping[str, Any]) -> Answer:
        return (await self.exchange(name, arguments)).answer

    async def exchange(self, name: str, arguments: Mapping[str, Any]) -> Call:
        guard, asked = self.workspace.guard, None
        try:
            tool, args = self._read(name, arguments)
            arguments = args.model_dump(exclude_unset=True)
            if isinstance(args, SessionArguments) and name not in _ABOUT_NO_SESSION:
                asked = self._session(args.sid)
            elif isinstance(args, trace.Diff):  # an export has to know both
                first, asked = args.pair(self.sessions)
                arguments = {**arguments, "a": first.sid, "b": asked.sid}
            result = await tool.handler(self.workspace, args)
            answer = result if isinstance(result, Answer) else guard.release(result)
            reply = result if isinstance(result, Reply) else Reply(json.loads(answer.text), answer.error)
        except DeaError as error:
            answer = guard.release(reply := Reply.failure(error))
        except Exception as error:
            log.exception("%s failed", name)
            failure = DeaError("internal", repr(error), "This is a fault in dea; dea serve --log FILE records it")
            answer = guard.release(reply := Reply.failure(failure))
        answering = self._session(reply.fields["sid"]) if "sid" in reply.fields else asked
        call = Call(name, dict(arguments), reply, answer, answering.sid if answering else None)
        self.workspace.journal.add(call, asked, answering)
        if log.isEnabledFor(logging.INFO):
            log.info("%s", call.line())
        return call

    def check(self, name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments as the tool would read them. Raises what can be told without making the call."""
        _, args = self._read(name, arguments)
        if isinstance(args, start.Start):
            args.check_combination()
        read = args.model_dump(exclude_unset=True)
        places = read.get(_LOCATIONS.get(name, ""), [])
        for place in [places] if isinstance(places, str) else places:
            locations.parse(place)
        for argument in read.keys() & _PATTERNS:
            Pattern(read[argument], argument)
        return read

    def _read(self, name: str, arguments: Mapping[str, Any]) -> tuple[Tool, Arguments]:
        tool = self._find(name)
        args = tool.arguments.read(arguments)
        if name in _LOCATIONS and (given := getattr(args, _LOCATIONS[name])):
            bare = partial(without_source, root=self.workspace.root)
            args = args.model_copy(
                update={_LOCATIONS[name]: bare(given) if isinstance(given, str) else list(map(bare, given))}
            )
        return tool, args

    def _session(self, sid: str | None) -> Session | None:
        with contextlib.suppress(DeaError):
            return self.sessions.find(sid)
        return None

    def _find(self, name: str) -> Tool:
        if name not in self.tools:
            nearest = get_close_matches(name[:64], self.tools, n=3, cutoff=0)
            raise DeaError("not_found", f"Unknown tool {name}", f"The nearest are {', '.join(nearest)}")
        return self.tools[name]
