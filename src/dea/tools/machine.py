"""Defines the tools of the `machine` set."""

import json

from pydantic import Field

from dea.api import DeaError
from dea.sessions.inspection import machine
from dea.tools.arguments import Index, SessionArguments
from dea.tools.sets import ToolSet
from dea.tools.tool import Workspace, tool
from dea.wire.reply import Reply


class Machine(SessionArguments):
    what: machine.Subject
    at: str | None = Field(None, description="Address, expression or function; for lists, a filter")
    count: int | None = Field(None, ge=1, le=65_536, description="Bytes or instructions")
    write: str | None = Field(None, description="Hex bytes to store in memory")
    frame: Index | None = None
    thread: int | None = None


@tool(ToolSet.MACHINE)
async def state_machine(workspace: Workspace, args: Machine) -> Reply:
    """Registers, memory, disassembly, loaded modules or source files."""
    try:
        data = None if args.write is None else bytes.fromhex(args.write.removeprefix("0x"))
    except ValueError:
        raise DeaError("bad_argument", "write is not hex", "Give two digits a byte, in memory order: 2a00") from None
    if data is not None and args.what != "memory":
        raise DeaError(
            "bad_argument", "Only memory can be written", "Set a register with state_eval(expr=REGISTER, assign=VALUE)"
        )
    query = machine.Query(args.what, args.at, args.count, data, args.frame, args.thread)
    return await machine.examine(workspace.sessions.find(args.sid), query)


class Raw(SessionArguments):
    command: str = Field(pattern=r"\S")
    arguments: str | None = Field(None, description="For DAP: a JSON object")


@tool(ToolSet.MACHINE)
async def debugger_command(workspace: Workspace, args: Raw) -> Reply:
    """A raw GDB or LLDB command, or a DAP request, for what no other tool does."""
    try:
        arguments = json.loads(args.arguments or "null")
    except (ValueError, RecursionError):
        arguments = args.arguments
    if not isinstance(arguments, dict | None):
        raise DeaError("bad_argument", "arguments is not a JSON object", "Put a GDB or LLDB command whole in command")
    return await machine.command(workspace.sessions.find(args.sid), args.command.strip(), arguments)
