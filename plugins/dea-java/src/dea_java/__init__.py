"""Defines the `java` backend: which targets it suits, and how it starts or reaches a JVM."""

import asyncio
import contextlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from types import MappingProxyType

from dea.api import (
    Availability,
    Backend,
    Command,
    DeaError,
    Debuggee,
    Feature,
    Host,
    Launcher,
    Option,
    Target,
    hookimpl,
)
from dea_java.build_tools import compiler_errors
from dea_java.commands import Programs
from dea_java.debuggee import JavaDebuggee
from dea_java.jdk import find_java, find_jdk, helper_command
from dea_java.programs import PROGRAMS, agent_flag, arguments_for

DEA_API = 1

USUAL_PORT = 5005


class Java(Backend):
    name = "java"
    suffixes = (".java", ".kt")
    commands = ("java", "kotlin", "mvn", "mvnw", "gradle", "gradlew")
    markers = ("pom.xml", "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
    command_process = "JVM but those of build tools"
    addresses = r"@[0-9]+"
    sample = Path(__file__).with_name("buggy.java")
    options = MappingProxyType({"follow": Option("For a command: debug the JVMs that its JVMs start; on by default")})
    features = frozenset(
        {
            *(Feature.COMMAND, Feature.RUNTIME, Feature.TTY, Feature.ATTACH, Feature.CONNECT),
            *(Feature.CONDITIONS, Feature.FUNCTION_BREAKPOINTS, Feature.THROW, Feature.THROW_ESCAPING),
            *(Feature.WATCH, Feature.CAPTURE, Feature.ASSIGN, Feature.DELTAS, Feature.TRACK),
            *(Feature.PROCEED, Feature.TASKS, Feature.RELOAD, Feature.STATS),
        }
    )

    async def check(self, launcher: Launcher) -> Availability:
        return Availability(available=True, version=f"JDK {find_jdk().version}")

    def suits(self, target: Target) -> int:
        if target.attach:
            return 30 if _runs_jvm(target.attach) else 0
        if target.connect and not target.program:
            is_marked = any((target.root / it).exists() for it in self.markers)
            return 30 if target.connect[1] == USUAL_PORT else 5 if is_marked else 1
        return 20 if target.program and target.program.suffix in PROGRAMS and not target.core else 0

    async def start(self, target: Target, host: Host) -> Debuggee:
        if target.flag("follow"):
            raise DeaError("unsupported", "The java backend follows children only in a command", "Pass command")
        if not target.launches:
            debuggee = await JavaDebuggee.start(target, host)
            debuggee.pid = target.attach
            address, port = target.connect or (None, None)
            return await debuggee.open(host=address, port=port, pid=target.attach)
        assert target.program
        java, arguments = find_java(target.runtime, target.env), arguments_for(target.program)
        debuggee = await JavaDebuggee.start(target, host)
        argv = [java, agent_flag(await debuggee.listen()), *arguments, *target.args]
        process = await host.launcher.start_program(Command(argv, target.cwd, target.env))
        debuggee.pid, debuggee.wait_for_exit = process.pid, process.wait
        opened, ended = asyncio.create_task(debuggee.open()), asyncio.create_task(process.wait())
        try:
            await asyncio.wait([opened, ended], return_when=asyncio.FIRST_COMPLETED)
        finally:
            ended.cancel()
            opened.cancel()
        if opened.done():
            return opened.result()
        raise DeaError("launch_failed", "The JVM ended before the program began", "state_output has what it printed")

    async def prepare(self, target: Target, host: Host) -> Target:
        if os.name == "nt":
            raise DeaError("unsupported", "The java backend debugs no commands on Windows", "Pass program, or connect")
        await helper_command(host.launcher)  # so that it is built once, and a failure comes before the command runs
        return await Programs(target, host).prepare()

    def find_build_errors(self, target: Target, output: str) -> Sequence[str]:
        return compiler_errors(output, target.root)


def _runs_jvm(pid: int) -> bool:
    import psutil  # slow to import, and only an attach needs it

    with contextlib.suppress(psutil.Error):
        return Path(psutil.Process(pid).exe()).stem in ("java", "javaw")
    return False


@hookimpl
def dea_backends() -> Iterable[Backend]:
    return [Java()]
