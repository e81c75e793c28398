"""`dea demo`: finds an off-by-one through a real server, as an agent would."""

import json
import shutil
import tempfile
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.text import Text

import dea
from dea.api import Command, DeaError, Feature, Target
from dea.cli.client import connect, text_of
from dea.process.launcher import SessionLauncher
from dea.sessions.starting.catalog import Catalog
from dea.wire import tokens

READY = (("buggy.py", "buggy.py"), ("buggy.cs", "buggy.csproj"))
"""The source and the program of each version of the demo that dea need not compile first."""
COMPILERS = ("cc", "gcc", "clang")
MAX_CALLS = 12
WRONG_TOTAL = "49994999"
FAULTY_LINE = 9
CULPRIT = ("item", ["4096", "4095"])


@dataclass(frozen=True)
class Exchange:
    tool: str
    arguments: dict[str, Any]
    reply: str


async def demo(backend: str) -> int:
    console = Console(highlight=False, soft_wrap=True)
    counts = []
    async for exchange in exchanges(backend, by_value=Feature.RECORDING in Catalog().named(backend).features):
        counts.append(tokens.count(exchange.reply))
        console.print(Text.assemble(("→ " + exchange.tool, "bold cyan"), " ", _compact(exchange.arguments)))
        console.print(Text.assemble("← ", exchange.reply, (f"  [{counts[-1]} tokens]\n", "dim")))
    calls = f"{len(counts)} call{'s' * (len(counts) > 1)}"
    console.print(f"Line {FAULTY_LINE} turns 4096 into 4095. That took {calls} and {sum(counts)} reply tokens.")
    return 0


async def exchanges(backend: str, *, by_value: bool = False) -> AsyncIterator[Exchange]:
    """Yields each call of the demo with its reply. Raises if one fails, or if the replies do not show the fault.

    `by_value` asks a recording about the wrong total. Otherwise a breakpoint stops at the faulty line.
    """
    with tempfile.TemporaryDirectory(prefix="dea-demo-") as folder:
        source, program = await _prepare(Path(folder), backend)
        fault = f"{source}:{FAULTY_LINE} "
        clue = {"why": WRONG_TOTAL} if by_value else {"breakpoints": [f"{fault}if index == 4096"]}
        start = {"program": program, **clue, **({} if backend == "pdb" else {"backend": backend})}
        calls: list[tuple[str, dict[str, Any]]] = [("session_start", start)]
        if not by_value:
            calls += [("state_eval", {"expr": "index - 1"}), ("run_step", {}), ("session_terminate", {})]
        replies = []
        async with connect(Path(folder)) as client:
            while calls:
                tool, arguments = calls.pop(0)
                reply = text_of(await client.call_tool(tool, arguments))
                yield Exchange(tool, arguments, reply)
                replies.append(json.loads(reply))
                if "error" in replies[-1] or len(replies) > MAX_CALLS:
                    break
                if replies[-1].get("state") in ("building", "starting", "running"):
                    calls.insert(0, ("session_wait", {}))
    if "error" in replies[-1]:
        raise DeaError(replies[-1]["error"], replies[-1]["message"], replies[-1]["hint"])
    named = any(entry.startswith(fault) for entry in replies[-1].get("why", ()))
    if not (named or any(CULPRIT in reply.get("changed", {}).items() for reply in replies)):
        raise DeaError("internal", "No reply showed the faulty assignment", "Run dea doctor")


async def _prepare(folder: Path, name: str) -> tuple[str, str]:
    """Puts the version of the demo that suits the backend in the folder. Returns its source and its program."""
    backend = Catalog().named(name)
    if backend.sample:
        shutil.copy(backend.sample, folder)
        return backend.sample.name, backend.sample.name
    for file in sorted(_demos().glob("*_offbyone/buggy.*")):
        shutil.copy(file, folder)
    for source, program in READY:
        if backend.suits(Target(root=folder, cwd=folder, program=folder / program)):
            return source, program
    compiler = next(filter(None, map(shutil.which, COMPILERS)), None)
    if not compiler:
        raise DeaError("unavailable", "There is no C compiler to build the demo with", "Install gcc or clang")
    built = await SessionLauncher().run(Command([compiler, "-g", "-O0", "-o", "buggy", "buggy.c"], folder), timeout=60)
    if built.code != 0:
        raise DeaError("build_failed", f"The demo did not compile: {built.output.strip()}", f"Check {compiler}")
    if not backend.suits(Target(root=folder, cwd=folder, program=folder / "buggy")):
        raise DeaError("unsupported", f"No demo is in a language that {name} debugs", "Choose another backend")
    return "buggy.c", "buggy"


def _demos() -> Path:
    """Returns the folder of demos, which is inside the package once that is built, and beside `src` in a checkout."""
    package = Path(dea.__file__).parent
    return package / "demos" if (package / "demos").is_dir() else package.parents[1] / "demos"


def _compact(arguments: dict[str, Any]) -> str:
    return json.dumps(arguments, separators=(",", ":"))
