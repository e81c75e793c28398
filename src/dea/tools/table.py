"""Lists every tool, in the order in which clients see them, and tells an agent how to use them."""

from dea.tools import breakpoint, machine, plan, run, search, session, start, state, trace, ui

TOOLS = (
    start.session_start,
    session.session_wait,
    session.session_list,
    session.session_capabilities,
    session.session_reload,
    start.session_restart,
    session.session_terminate,
    *(breakpoint.breakpoint_set, breakpoint.breakpoint_list, breakpoint.breakpoint_remove),
    *(run.run_continue, run.run_step, run.run_pause),
    *(state.state_stack, state.state_inspect, state.state_eval, state.state_output, state.state_page),
    *(machine.state_machine, machine.debugger_command),
    *(trace.trace_why, trace.trace_calls, trace.trace_query, trace.trace_diff),
    search.code_search,
    *(ui.ui_inspect, ui.ui_act, ui.ui_screenshot),
    plan.plan_run,
)

INSTRUCTIONS = """\
dea runs programs under real debuggers. Use it in place of adding prints, unless the traceback or a few lines \
already show the cause.
1. session_start(command=the shell line that shows the bug) stops at a failing test or a crash, in any process. \
For Python, add why=THE_WRONG_VALUE (and expected), or why="?" for a failure: it lists the lines that made the value, \
rarest first, and needs no location. Go on with trace_why and trace_calls. \
Else add breakpoints where you suspect the fault.
2. Ask, do not step: a condition ("app.py:42 if total < 0"), run_continue(until=BROKEN_INVARIANT), watch:NAME, \
or "app.py:42 capture i, total" and then trace_query or trace_diff. Test an idea with state_eval.
3. After an edit, session_reload keeps the state; session_restart starts anew. When done, session_terminate.
Calls that run the program wait for its next stop, so never poll. A stop comes before its src line runs. The \
first stop in a function has vars; later ones have only changed (path: [before, after]), new and gone since \
stop base. The rest is unchanged, except names in unknown. Values cut with … are whole in state_eval.
For a server or a prompt, pass wait_for (a regex for its output). If a call times out the program runs on: \
a stop that comes then is held, and the next run_* or session_wait returns it as pending, without resuming.
sid is optional while one session is live. With omitted comes a cursor for state_page. Read warn and hint."""
