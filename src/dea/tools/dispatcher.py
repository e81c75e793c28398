"""The tool table, and the one way from a call to its answer."""

import logging
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Any

from dea.api import DeaError
from dea.tools import breakpoint, machine, run, session, start, state, trace, ui
from dea.tools.tool import Tool, Workspace
from dea.wire.guard import Answer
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
    "trace": trace.TOOLS,
    "ui": ui.TOOLS,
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


class Dispatcher:
    def __init__(self, workspace: Workspace, sets: Collection[str] = SETS) -> None:
        self.workspace = workspace
        self.tools = {tool.name: tool for name, tools in SETS.items() if name in sets for tool in tools}

    async def call(self, name: str, arguments: Mapping[str, Any]) -> Answer:
        try:
            tool = self._find(name)
            result = await tool.handler(self.workspace, tool.arguments.read(arguments))
            answer = result if isinstance(result, Answer) else self.workspace.guard.release(result)
        except DeaError as error:
            answer = self.workspace.guard.release(Reply.failure(error))
        except Exception as error:
            log.exception("%s failed", name)
            failure = DeaError("internal", repr(error), "This is a fault in dea; dea serve --log FILE records it")
            answer = self.workspace.guard.release(Reply.failure(failure))
        log.info("%s %.500r -> %s", name, arguments, answer.text)
        return answer

    def _find(self, name: str) -> Tool:
        if name not in self.tools:
            nearest = get_close_matches(name[:64], self.tools, n=3, cutoff=0)
            raise DeaError("not_found", f"Unknown tool {name}", f"The nearest are {', '.join(nearest)}")
        return self.tools[name]
