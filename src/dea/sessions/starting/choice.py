"""Chooses the backend for a command, and tells when a `program` is really a command."""

import os
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path, PurePath

from dea.api import Backend, DeaError, Feature, Target, programs_in
from dea.sessions.starting.catalog import Catalog, score
from dea.sessions.starting.missing_plugins import require_plugin
from dea.source.folders import files_under
from dea.source.locations import Request, file_of

RUNTIMES = ("ruby", "bundle", "php", "perl")
"""They tell a command's language, even if no backend for that is installed."""
LAUNCHERS = ("make", "gmake", "just", "sh", "bash", "dash", "zsh", "env", *RUNTIMES)
"""Programs that run other code, and that no backend knows as its own."""


async def choose(
    catalog: Catalog, target: Target, name: str | None, program: str | None, requests: Sequence[Request]
) -> tuple[Backend, Target]:
    """`name` and `program` are as the call gave them. The target may come back as a command."""
    named = catalog.named(name) if name else None
    if not named:
        require_plugin(catalog.backends.values(), target, requests)
    if program and not (named and (score(named, target) > 0 or Feature.COMMAND not in named.features)):
        target = _as_command(catalog, target, program, () if named else requests) or target
    return named or await (
        _for_command(catalog, target, requests) if target.command else catalog.choose(target)
    ), target


async def _for_command(catalog: Catalog, target: Target, requests: Iterable[Request]) -> Backend:
    """Goes by the breakpoints' files, else by the command's programs, else by the project's files."""
    assert target.command
    backends, names = list(catalog.backends.values()), [it.text for it in programs_in(target.command)]
    clues: Sequence[Callable[[], list[Backend]]] = (
        lambda: _for_breakpoints(backends, requests),
        lambda: [it for it in backends if any(_knows(it, name, target) for name in names)],
        lambda: [it for it in backends if any(_is_marked(folder, it) for folder in (target.cwd, target.root))],
        lambda: _for_sources(backends, target.root),
    )
    if (runtime := next((it for it in map(os.path.basename, names) if it in RUNTIMES), None)) and not (
        clues[0]() or clues[1]()
    ):
        hint = "dea doctor lists the backends; a plugin can add one"
        raise DeaError("unsupported", f"No installed backend debugs what {runtime} runs", hint)
    fitting: Sequence[Backend] = ()
    for clue in clues:
        found = [it for it in clue() if not fitting or it in fitting]
        fitting = found or fitting
        if len(_by_language(fitting)) == 1:
            return await catalog.first_available(_debugging_commands(fitting, target))
    if fitting:
        named = " or ".join(f'backend="{group[0].name}"' for group in _by_language(fitting))
        raise DeaError("ambiguous", "The command may run code in several languages", f"Pass {named}, or a breakpoint")
    hint = f"Pass a breakpoint, or a backend: {', '.join(it.name for it in backends if Feature.COMMAND in it.features)}"
    raise DeaError("unsupported", "No backend knows the language that this command runs", hint)


def _as_command(catalog: Catalog, target: Target, spelled: str, requests: Iterable[Request]) -> Target | None:
    """Returns the command that was meant, if the program is an interpreter, a build tool or a shell script."""
    if not (target.program and target.launches) or target.build or target.runtime or os.name == "nt":
        return None
    backends, name = list(catalog.backends.values()), target.program.name
    suited = [it for it in backends if score(it, target) > 0]
    if b"\0" in target.head():
        is_tool = name in LAUNCHERS or any(_names(it, name) for it in backends)
        # With breakpoints in C, it is the interpreter itself that is meant, or an extension of it.
        is_meant = name not in LAUNCHERS and any(not _names(it, name) for it in _for_breakpoints(suited, requests))
        if not is_tool or is_meant or _is_built_here(target.program, target.root):
            return None
    elif suited or not target.head().startswith(b"#!"):
        return None
    word = spelled if target.invocation is None and not os.path.dirname(spelled) else str(target.program)
    return replace(target, command=shlex.join([word, *target.args]), program=None, invocation=None, args=())


def _for_breakpoints(backends: Iterable[Backend], requests: Iterable[Request]) -> list[Backend]:
    suffixes = {PurePath(file).suffix.lower() for request in requests if (file := file_of(request.where))}
    return [it for it in backends if not suffixes.isdisjoint(it.suffixes)]


def _for_sources(backends: Iterable[Backend], root: Path) -> list[Backend]:
    suffixes = {os.path.splitext(name)[1].lower() for _, names in files_under(root) for name in names}
    return [it for it in backends if not suffixes.isdisjoint(it.suffixes)]


def _knows(backend: Backend, word: str, target: Target) -> bool:
    """Of the programs that it could debug, only the project's own count: `make` and `cat` are native code too."""
    if _names(backend, os.path.basename(word)):
        return True
    file = Path(os.path.normpath(target.cwd / word))
    if not (os.path.dirname(word) and file.is_file()):
        return False
    as_program = replace(target, command=None, program=file)
    return (_is_built_here(file, target.root) or b"\0" not in as_program.head()) and score(backend, as_program) > 0


def _is_built_here(file: Path, root: Path) -> bool:
    return file.resolve().is_relative_to(root.resolve()) and not (file.parent.parent / "pyvenv.cfg").exists()


def _names(backend: Backend, name: str) -> bool:
    return any(fnmatch(name, pattern) for pattern in backend.commands)


def _is_marked(folder: Path, backend: Backend) -> bool:
    return any(next(folder.glob(marker), None) for marker in backend.markers)


def _by_language(backends: Iterable[Backend]) -> list[list[Backend]]:
    groups: dict[frozenset[str] | str, list[Backend]] = {}
    for backend in backends:
        groups.setdefault(frozenset(backend.suffixes) or backend.name, []).append(backend)
    return list(groups.values())


def _debugging_commands(backends: Sequence[Backend], target: Target) -> list[Backend]:
    if able := [it for it in backends if Feature.COMMAND in it.features]:
        return able
    scripts = (word for word in (target.command or "").split() if PurePath(word).suffix in backends[0].suffixes)
    hint = f'Pass program="{script}", and its arguments in args' if (script := next(scripts, None)) else "Pass program"
    raise DeaError("unsupported", f"The {backends[0].name} backend does not debug commands", hint)
