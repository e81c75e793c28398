"""Defines the tool of the `plan` set. What runs plans is imported only when one is asked for."""

import asyncio
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from dea.api import DeaError
from dea.plans.traits import Traits
from dea.tools.arguments import DEFAULT_TIMEOUT, Seconds, SessionArguments
from dea.tools.dispatcher import Dispatcher
from dea.tools.sets import ToolSet
from dea.tools.tool import Workspace, tool
from dea.wire.reply import Reply

if TYPE_CHECKING:
    from dea.plans.caller import Dependencies

_TAKES = {"run": {"plan"}, "validate": {"plan"}, "status": {"run"}, "stop": {"run"}, "export": {"plan", "sid"}}


class Run(SessionArguments):
    plan: str | None = Field(None, description='A file, or {"steps":[{"call":TOOL,"with":{},"expect":{"vars.x":"1"}}]}')
    action: Literal["run", "validate", "status", "stop", "export"] | None = None
    run: str | None = None
    timeout: Seconds | None = None


@tool(ToolSet.PLAN, Traits(not_in_plans="a plan cannot run plans"), about_session=False)
async def plan_run(workspace: Workspace, args: Run) -> Reply:
    """Replay calls with expectations, to prove a fix. export saves a session as a plan."""
    from dea.plans.export import export
    from dea.plans.plan import SHAPE, load

    action = args.action or ("status" if args.run and not args.plan else "run")
    for name in {name for name in ("plan", "run", "sid") if getattr(args, name)} - _TAKES[action]:
        raise DeaError("bad_argument", f"{name} does not go with action {action}", "Leave it out")
    if action == "export":
        named = workspace.sessions.named(args.sid or "")  # a stop in a command has the sid of a child
        return export(workspace.journal, named.main.sid if named else args.sid, workspace.root, args.plan)
    runs, timeout = workspace.runs, DEFAULT_TIMEOUT if args.timeout is None else args.timeout
    if action in ("status", "stop"):
        id = runs.find(args.run)
        if action == "stop":
            runs.stop(id)
        return await runs.status(id, workspace.root, timeout if action == "stop" else args.timeout or 0)
    if not args.plan:
        raise DeaError("bad_argument", f"Action {action} needs a plan", SHAPE)
    given = dependencies(workspace)
    plan = await asyncio.to_thread(load, args.plan, workspace.root, given.caller, workspace.journal.secrets)
    if action == "validate":
        return Reply.of(verdict="valid", steps=len(plan.script.steps))
    return await runs.status(runs.start(plan, given, workspace.root), workspace.root, timeout, brief=True)


def dependencies(workspace: Workspace) -> "Dependencies":
    """Gives plans what they need of the layers above them."""
    from dea.plans.caller import Dependencies
    from dea.ui import provenance

    return Dependencies(
        lambda root: Dispatcher(workspace.for_plan(root)), provenance.watch_input, provenance.forbid_global_input
    )
