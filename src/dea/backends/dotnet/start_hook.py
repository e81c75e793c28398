"""Has a program that dea starts run the start-up hook `cs/Start`."""

import os
from dataclasses import replace
from pathlib import Path

from dea.api import DeaError, Host, Notice, Target
from dea.backends.dotnet import csharp, runtimes
from dea.backends.dotnet.metadata.assembly import read_assembly

ASSEMBLY = "Dea.Start.dll"
_VARIABLE = "DOTNET_STARTUP_HOOKS"


def has_async_methods(program: Path) -> bool:
    """Says whether an assembly with symbols, this one or one beside it, has any."""
    assemblies = (read_assembly(it) for it in program.parent.glob("*.dll") if _may_use(program, it))
    return any(it and it.symbols and it.symbols.has_async_methods for it in assemblies)


def _may_use(program: Path, other: Path) -> bool:
    """Leaves out other programs, and libraries with no symbols beside them, which may be many."""
    is_program = other.with_suffix(".runtimeconfig.json").exists()
    return other == program or (other.with_suffix(".pdb").exists() and not is_program)


async def with_start_hook(target: Target, host: Host) -> Target:
    """Puts it first among the target's hooks. The program runs without it where there is no SDK to compile it."""
    try:
        runtime = runtimes.oldest(csharp.find_sdk().dotnet)
        hook = await csharp.compiled(csharp.SOURCES / "Start", host.launcher, also=[csharp.HANDLERS], runtime=runtime)
    except DeaError as error:
        host.emit(Notice(f"Stacks will lack async callers: {error.message}"))
        return target
    hooks = os.pathsep.join(filter(None, (str(hook), target.env.get(_VARIABLE))))
    return replace(target, env={**target.env, _VARIABLE: hooks})
