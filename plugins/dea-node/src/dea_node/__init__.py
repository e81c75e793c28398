"""Defines the `node` backend: which programs it suits, and how it starts them."""

import os
import re
import shlex
from collections.abc import Iterable
from pathlib import Path
from types import MappingProxyType

from dea.api import Availability, Backend, Debuggee, Feature, Host, Launcher, Option, Target, hookimpl
from dea_node import attaching
from dea_node.joining import Family
from dea_node.runtimes import FIX, OLDEST, find_node, typescript_flags, version_of
from dea_node.syntax import TYPESCRIPT

DEA_API = 1

JAVASCRIPT = (".js", ".mjs", ".cjs")


class Node(Backend):
    name = "node"
    commands = ("node", "npm", "npx", "pnpm", "yarn", "tsx", "ts-node", "nodemon", "jest", "vitest", "mocha")
    markers = ("package.json",)
    suffixes = (*JAVASCRIPT, ".jsx", *TYPESCRIPT)
    command_process = "Node process but package managers and compilers"
    sample = Path(__file__).with_name("buggy.js")
    options = MappingProxyType({"follow": Option("Debug Node child processes too; on for a command")})
    features = frozenset(
        {
            *(Feature.COMMAND, Feature.RUNTIME, Feature.TTY, Feature.ATTACH, Feature.CONNECT, Feature.SOURCE_MAP),
            *(Feature.CONDITIONS, Feature.FUNCTION_BREAKPOINTS, Feature.CALL_CAPTURE),
            *(Feature.THROW, Feature.THROW_ESCAPING, Feature.ASSIGN, Feature.DELTAS, Feature.TRACK),
        }
    )

    async def check(self, launcher: Launcher) -> Availability:
        version = await version_of(find_node(None, os.environ), launcher)
        spelled = f"Node.js {'.'.join(map(str, version))}"
        if version[0] < OLDEST:
            return Availability(available=False, cause=f"{spelled} is too old", fix=FIX)
        return Availability(available=True, version=spelled)

    def suits(self, target: Target) -> int:
        if target.attach:
            return 30 if attaching.runs_node(target.attach) else 0
        if target.connect and not target.program:
            return 30 if target.connect[1] == attaching.USUAL_PORT else 1
        if target.core or not target.program:
            return 0
        by_name = target.program.suffix in (*JAVASCRIPT, *TYPESCRIPT)
        return 20 if by_name or re.match(rb"#!.*\bnode(js)?\b", target.head()) else 0

    async def start(self, target: Target, host: Host) -> Debuggee:
        if not target.launches:
            return await (attaching.attach if target.attach else attaching.connect)(target, host)
        assert target.program
        node = [find_node(target.runtime, target.env)]
        if target.program.suffix in TYPESCRIPT:
            node += await typescript_flags(target.program, node[0], host.launcher)
        return await Family(target, host, follow=target.flag("follow")).launch(node)

    async def prepare(self, target: Target, host: Host) -> Target:
        return await Family(target, host, follow=target.options.get("follow") != "false").prepare()

    def command_for(self, target: Target) -> str | None:
        if not target.program or target.program.suffix in TYPESCRIPT:
            return None
        return shlex.join([target.runtime or "node", target.invocation or str(target.program), *target.args])


@hookimpl
def dea_backends() -> Iterable[Backend]:
    return [Node()]
