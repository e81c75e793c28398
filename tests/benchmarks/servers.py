"""dea and its peers, each asked for the same things in the fewest calls that it allows."""

import json
import os
import shutil
import sys
from pathlib import Path

from benchmarks.pipe import Pipe
from dea_java.jdk import find_jdk

PEERS = Path(os.environ.get("DEA_BENCH_PEERS", ""))
"""Where `nox -s bench` has installed them."""


class Dea(Pipe):
    def __init__(self, workload, backend):
        super().__init__([sys.executable, "-m", "dea", "serve", "--project", str(workload.program.parent)])
        self.workload, self.backend = workload, backend

    def start(self, **more):
        work = self.workload
        at = f"{work.source.name}:{work.line}" + f" if {work.condition}" * bool(work.condition)
        python = {"runtime": sys.executable} if work.program.suffix == ".py" else {}
        arguments = {"program": work.program.name, "breakpoints": [at], "timeout": 300, **python, **more}
        return self.call("session_start", backend=self.backend, **arguments)

    def evaluate(self, expression):
        return self.call("state_eval", expr=expression)

    def step(self):
        return self.call("run_step")

    def end(self):
        self.call("session_terminate")


class DapMcp(Pipe):
    def __init__(self, workload):
        python, folder = str(PEERS / "python/bin/python"), workload.program.parent
        settings = {
            "type": "debugpy",
            "debuggerPath": python,
            "debuggerArgs": ["-m", "debugpy.adapter"],
            "sourceDirs": [str(folder)],
            "program": str(workload.program),
            "python": [python],
            "cwd": str(folder),
        }
        (folder / "dap-mcp.json").write_text(json.dumps(settings))
        super().__init__([PEERS / "python/bin/dap-mcp", "--config", folder / "dap-mcp.json"])
        self.workload = workload

    def start(self):
        work = self.workload
        self.call("set_breakpoint", path=str(work.source), line=work.line, condition=work.condition)
        return self.call("launch")

    def evaluate(self, expression):
        return self.call("evaluate", expression=expression)

    def step(self):
        return self.call("next")

    def end(self):
        self.call("terminate")


class McpDebugger(Pipe):
    def __init__(self, workload, env=None):
        super().__init__([node(), PEERS / "node_modules/.bin/mcp-debugger", "stdio"], workload.program.parent, env)
        self.workload = workload

    def start(self):
        created = self.call("create_debug_session", language="python", executablePath=str(PEERS / "python/bin/python"))
        self._session, work = {"sessionId": json.loads(created)["sessionId"]}, self.workload
        self.call("set_breakpoint", **self._session, file=str(work.source), line=work.line, condition=work.condition)
        self.call("start_debugging", **self._session, scriptPath=str(work.program))
        return self.call("get_local_variables", **self._session)

    def evaluate(self, expression):
        return self.call("evaluate_expression", **self._session, expression=expression)

    def step(self):
        return self.call("step_over", **self._session) + self.call("get_local_variables", **self._session)

    def end(self):
        self.call("close_debug_session", **self._session)


class McpDebuggerOnJava(McpDebugger):
    def __init__(self, workload):
        super().__init__(workload, os.environ | {"JAVA_HOME": str(find_jdk(21).home)})  # its adapter needs that

    def start(self):
        created = self.call("create_debug_session", language="java")
        self._session, work = {"sessionId": json.loads(created)["sessionId"]}, self.workload
        named = shutil.copy(work.source, work.source.with_stem(work.source.stem.title()))  # as its class is
        self.call("set_breakpoint", **self._session, file=str(named), line=work.line, condition=work.condition)
        launch = {"classpath": str(work.program), "stopOnEntry": False}
        self.call("start_debugging", **self._session, scriptPath=str(named), dapLaunchArgs=launch)
        return self.call("get_local_variables", **self._session)


def node():
    """Version 22 or later, which that peer needs, and which has a WebSocket client."""
    return shutil.which("node", path=PEERS / "node_modules/.bin") or shutil.which("node")
