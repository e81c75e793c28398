"""Defines the `pdb` backend: which targets it suits, and how it starts a program."""

import json
import os
import shlex
import sys
from collections.abc import Iterable
from pathlib import Path
from types import MappingProxyType

from dea.api import (
    Availability,
    Backend,
    Command,
    Crash,
    DeaError,
    Debuggee,
    Feature,
    Host,
    Launcher,
    Notice,
    Option,
    RemoteCommand,
    Target,
    hookimpl,
)
from dea.backends.python.interpreters import find_interpreter, is_notebook, is_python, python_arguments
from dea.backends.python.pdb import commands, crashes, recording
from dea.backends.python.pdb.debuggee import PdbDebuggee
from dea.backends.python.pdb.messages import Settings

NOTEBOOK_MAIN = Path(__file__).with_name("inside") / "notebook" / "main.py"


class Pdb(Backend):
    name = "pdb"
    suffixes = (".py", ".pyw")
    commands = (
        *("python", "python[23]*", "pytest", "py.test", "uv", "uvx", "poetry", "pipenv", "pdm", "hatch", "tox", "nox"),
        *("coverage", "django-admin", "flask", "fastapi", "uvicorn", "gunicorn", "celery"),
    )
    markers = ("pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "manage.py", "tox.ini", "Pipfile")
    command_process = "Python that ran the project's code and heeded PYTHONPATH"
    features = frozenset(
        {
            Feature.COMMAND,
            Feature.VIA,
            Feature.SOURCE_MAP,
            Feature.MODULE,
            Feature.RUNTIME,
            Feature.TTY,
            Feature.ATTACH,
            Feature.CONDITIONS,
            Feature.HIT_COUNTS,
            Feature.FUNCTION_BREAKPOINTS,
            Feature.THROW,
            Feature.THROW_ESCAPING,
            Feature.OUTPUT_BREAKPOINTS,
            Feature.WATCH,
            Feature.UNTIL,
            Feature.CAPTURE,
            Feature.CALL_CAPTURE,
            Feature.STATS,
            Feature.SAMPLE,
            Feature.HEAP,
            Feature.ASSIGN,
            Feature.DELTAS,
            Feature.ACTIVATIONS,
            Feature.PROCEED,
            Feature.RELOAD,
            Feature.ENTER,
            Feature.TASKS,
            Feature.RECORDING,
        }
    )
    options = MappingProxyType(
        {
            "libraries": Option("Step into installed packages, and stop at throw in them"),
            "follow": Option("Debug Python child processes too; on for a command"),
            **recording.OPTIONS,
        }
    )

    async def check(self, launcher: Launcher) -> Availability:
        return Availability(available=True, version=f"Python {sys.version.split()[0]}")

    def suits(self, target: Target) -> int:
        if target.attach:
            from dea.backends.python.pdb import attaching  # it needs psutil, which is slow to import

            return 40 if "source_map" not in target.options and attaching.is_within_reach(target.attach) else 0
        return 20 if target.launches and (is_python(target) or is_notebook(target)) else 0

    async def start(self, target: Target, host: Host) -> Debuggee:
        """Has the interpreter run the program as it would without dea, and import the agent as `sitecustomize`.

        So argv, `__main__`, `sys.path`, tracebacks and the exit code need no imitating.
        """
        _refuse_source_map(target)
        follow = target.flag("follow")
        settings: Settings = {
            "program": str(target.program) if target.program else None,
            "module": target.module,
            "stop_on_entry": target.stop_on_entry,
            "libraries": target.flag("libraries"),
            "follow": follow,
            "as_typed": follow,
            "record": recording.record_settings(target, host),
        }
        if target.attach:
            from dea.backends.python.pdb import attaching

            return await attaching.attach(target, host, {**settings, "program": None, "stop_on_entry": False})
        python = await find_interpreter(target, host.launcher)
        if python.isolated:
            message = f"{python.path} runs Python with -I, -E or -S, which keeps the agent out"
            raise DeaError("unsupported", message, "Pass backend=debugpy")
        arguments, env = ["-u", *python_arguments(target)], dict(target.env)
        site, cwd = commands.SITE, target.cwd
        if target.program and is_notebook(target):  # as in Jupyter, it runs in its own folder, and opens no window
            arguments, cwd = (
                ["-u", str(NOTEBOOK_MAIN), *target.args],
                cwd if target.cwd_given else target.program.parent,
            )
            env.setdefault("MPLBACKEND", "agg")
        if follow:
            site = await _listen(target, host, follow=True)
            env.setdefault("PYTHONUNBUFFERED", "1")
        if python.wrapped and os.name != "nt":
            arguments = [str(commands.SITE.with_name("relaunch.py")), str(site), json.dumps(settings), *arguments]
        else:
            env |= {"PYTHONPATH": commands.first_on(env.get("PYTHONPATH"), site), "DEA_AGENT": json.dumps(settings)}
        process = await host.launcher.start_program(Command([python.path, *arguments], cwd, env), channel=True)
        debuggee = PdbDebuggee(process, host)
        await debuggee.start()
        return debuggee

    async def prepare(self, target: Target, host: Host) -> Target:
        """Has each Python of the command import a `sitecustomize`, which connects to the session."""
        _refuse_source_map(target)
        if flag := commands.isolating_flag(target.command or ""):
            host.emit(Notice(commands.kept_out(flag)))
        if host.recording and commands.has_inline_code(target.command or ""):
            host.emit(Notice("Code after -c or on the input is not recorded, but the modules that it imports are"))
        site = await _listen(target, host, follow=target.options.get("follow") != "false")
        return commands.with_site(target, site)

    async def start_via(self, target: Target, host: Host) -> RemoteCommand:
        from dea.backends.python.pdb.via import command

        if flag := commands.isolating_flag(target.command or ""):
            host.emit(Notice(commands.kept_out(flag)))
        return await command.start(target, host)

    def command_for(self, target: Target) -> str | None:
        return None if is_notebook(target) else shlex.join([target.runtime or "python3", *python_arguments(target)])

    def find_crash(self, target: Target, output: str) -> Crash | None:
        if target.via:  # the paths in its report are not the project's
            return None
        return crashes.find_crash(target, target.command or self.command_for(target), output)


def _refuse_source_map(target: Target) -> None:
    if target.source_map():
        raise DeaError("bad_argument", "On pdb, source_map is only for via", "Leave it out")


async def _listen(target: Target, host: Host, *, follow: bool) -> Path:
    from dea.backends.python.pdb.children import Children  # it needs psutil, which is slow to import

    return await Children(target, host, follow=follow).listen()


@hookimpl
def dea_backends() -> Iterable[Backend]:
    return [Pdb()]
