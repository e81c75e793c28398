"""Asks `Dea.Escapes`, in the start-up hook, about the exception at a stop."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from dea.api import Frame
from dea.backends.dotnet.start_hook import ASSEMBLY
from dea.dap import DapDebuggee, RefusedError

Question = Literal["IsNew", "WillLeave"]


async def ask(debuggee: DapDebuggee, question: Question, frames: Sequence[Frame], *, by_roslyn: bool) -> bool | None:
    """Returns None if the program has no such hook, or cannot run it now."""
    user = next((frame for frame in frames if frame.user), None)
    if not (user and any(Path(module.path).name == ASSEMBLY for module in debuggee.loaded.values())):
        return None
    type = "" if by_roslyn else "<$exception>"  # netcoredbg infers none, and takes a value for its type
    asked = {"expression": f"Dea.Escapes.{question}{type}($exception)", "frameId": await debuggee.frame_id(user)}
    try:
        said = await debuggee.request("evaluate", asked | {"context": "watch"})
    except RefusedError:
        return None
    return {"true": True, "false": False}.get(said["result"])
