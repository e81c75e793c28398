"""The prompts: short ways of working, which a person picks in the client."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from mcp import MCPError, types
from mcp.server.context import ServerRequestContext

CALL = re.compile(r"\b(?P<tool>[a-z]+_[a-z]+)\((?P<arguments>[^()]*)\)")
"""How a prompt names a tool, and its arguments."""


@dataclass(frozen=True)
class Prompt:
    description: str
    argument: tuple[str, str]
    """Its name and its description. It is optional, and is added to the text as it is."""
    text: str


_PROBLEM = ("problem", "What goes wrong")

PROMPTS = {
    "debug": Prompt(
        "Find the cause of a fault, fix it and prove the fix",
        _PROBLEM,
        """Find the cause with the debugger before you edit.
1. Say what should be true, and where. code_search(query=NAME) finds the line.
2. session_start(program=..., breakpoints=["FILE:LINE if CONDITION"]) stops where it first is not. For a test, use \
session_start(module="pytest", args=[TEST]).
3. Test one idea at a time with state_eval(expr=...). run_continue(until=EXPR) and \
breakpoint_set(at="watch:NAME") find the line that does the damage.
4. Fix it, then session_restart(), and see the right value.
5. plan_run(action="export") keeps that as a check. End with session_terminate().""",
    ),
    "debug-gui": Prompt(
        "Operate a desktop program, and stop in the code behind a control",
        _PROBLEM,
        """Debug a desktop program through its window.
1. session_start(program=..., timeout=2), then ui_inspect(wait="appears", selector=...). Each element starts with \
its selector.
2. Find the handler with code_search(query=NAME), and breakpoint_set(at=...).
3. ui_act(action="set_value", selector=..., value=...) and ui_act(action="invoke", selector=...) leave the user's \
mouse alone. If the breakpoint is hit, that reply is the stop.
4. A stopped program does not repaint or take input: look with state_eval(expr=...), then run_continue(timeout=0).
After outcome_unknown, look before you repeat an action.""",
    ),
    "debug-exception": Prompt(
        "Trace an exception or a crash back to the value that caused it",
        ("exception", "Its type or its message"),
        """Find where the bad value came from, and not only where it was noticed.
1. session_start(program=...) stops at an uncaught exception or a fatal signal, with its frames alive.
2. If something catches it, use session_start(program=..., breakpoints=["throw:TYPE"]); for an HTTP 500, \
breakpoint_set(at="throw:escaping").
3. Read exception, vars and callers. state_stack() and state_inspect(frame=N) show what each caller passed.
4. Start again with a breakpoint where that value is made, on the condition that it is bad.
Fix that place. Do not hide the fault with a handler.""",
    ),
    "debug-visual": Prompt(
        "Find why a window looks wrong",
        _PROBLEM,
        """Compare what the window shows with what the program holds.
1. While it runs, ui_screenshot(annotate=true) numbers the elements: #7 is then a selector.
2. ui_inspect(selector=..., fields=["bounds", "state", "value"]) gives exact figures. Prefer them to pixels.
3. Try another size with ui_act(action="resize", value="800x600").
4. If the data is wrong, breakpoint_set(at=...) where it is set. If it is right, look at the layout or the binding.
5. After the fix, session_restart(timeout=2), and keep ui_screenshot(evidence=true) as the proof.""",
    ),
    "debug-mistakes": Prompt(
        "The habits that waste a debugging session",
        _PROBLEM,
        """Check the session for these mistakes.
- Stepping through a loop: use run_continue(until=EXPR), or breakpoint_set(at=..., capture=[EXPR]) and \
trace_query(where=...).
- Polling: calls wait for the stop. After a timeout, use session_wait(); for a hang, run_pause().
- Reading src as done: a stop comes before its line runs.
- Asking for all variables again: what changed does not list is unchanged, except unknown.
- Passing over warn: a breakpoint may be unbound, or the build stale.
- Editing without session_restart(): the old code still runs.
- Paging through a large value: ask state_eval(expr=...) or state_inspect(path=..., stats=true).""",
    ),
    "investigate": Prompt(
        "Choose the calls that suit a symptom",
        ("symptom", "What you see"),
        """Start from the symptom.
- A crash: session_start(program=...) stops at it.
- A hang: run_pause(), then state_stack(thread="all").
- A value changes and nobody knows where: breakpoint_set(at="watch:NAME").
- A wrong result from a loop: run_continue(until=EXPR), where EXPR says that the invariant is broken.
- One input works and another does not: run both with the same captures, then trace_diff(a=SID, b=SID).
- A breakpoint is never hit: breakpoint_list() shows whether it is bound.
- Something in the log: state_output(search=REGEX).
State a guess, make the one call that could refute it, and report the line and the values that prove the cause.""",
    ),
    "debug-scenario": Prompt(
        "Write a plan that fails on the fault and passes on the fix",
        ("scenario", "What the program should do"),
        """Turn the expected behaviour into a plan: tool calls, with what their replies must hold.
{"version":1,"steps":[{"call":"session_start","with":{"program":"app.py","breakpoints":["app.py:/return total/"]},\
"expect":{"reason":"breakpoint","vars.total":{"min":0}}},{"call":"run_continue","expect":{"exit_code":0}}]}
The tests are equals, contains, lacks, pattern, min, max, length, absent and not. Paths start at the plan's folder.
1. Save it, and plan_run(plan=FILE). It must fail, and for the reason that you expect.
2. Fix the code, and run it again. For a long run, plan_run(action="status", timeout=60).
3. Report the verdict and the evidence page. In CI, use dea check FILE.""",
    ),
    "dap-escape-hatch": Prompt(
        "Send the debugger a raw command, for what no tool does",
        ("goal", "What you need of the debugger"),
        """Look first at session_capabilities(), and at state_machine(what="modules") and its kin for registers, \
memory and disassembly.
If no tool does it, and raw_command is listed:
- GDB or LLDB: debugger_command(command="info frame").
- A DAP backend: debugger_command(command="exceptionInfo", arguments=JSON). The current threadId and frameId are \
filled in.
Leave breakpoints, launching and ending to dea's own tools. If a command resumes the program, session_wait() \
delivers the stop. Long text goes on in state_page(cursor=...).""",
    ),
}


class Prompts:
    def __init__(self, tools: Collection[str]) -> None:
        """Offers those whose tools are all there."""
        self._prompts = {
            name: prompt
            for name, prompt in PROMPTS.items()
            if all(call["tool"] in tools for call in CALL.finditer(prompt.text))
        }

    async def list(self, context: ServerRequestContext, params: object) -> types.ListPromptsResult:
        listed = [
            types.Prompt(
                name=name,
                description=it.description,
                arguments=[types.PromptArgument(name=it.argument[0], description=it.argument[1], required=False)],
            )
            for name, it in self._prompts.items()
        ]
        return types.ListPromptsResult(prompts=listed)

    async def get(self, context: ServerRequestContext, params: types.GetPromptRequestParams) -> types.GetPromptResult:
        if not (prompt := self._prompts.get(params.name)):
            raise MCPError(types.INVALID_PARAMS, f"No such prompt. There are {', '.join(self._prompts) or 'none'}")
        given = "".join(f"\n\nThe {name}: {value}" for name, value in (params.arguments or {}).items() if value)
        message = types.PromptMessage(role="user", content=types.TextContent(type="text", text=prompt.text + given))
        return types.GetPromptResult(description=prompt.description, messages=[message])
