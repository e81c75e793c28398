"""Each debugger by itself, with nothing in between: a step is the step, the stack and the locals."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

import psutil

HERE = Path(__file__).parent


class Raw:
    def __init__(self, workload, command, **settings):
        self.workload, self.replies = workload, []
        self.spawned = time.perf_counter()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        self.process = subprocess.Popen(command, cwd=workload.program.parent, **pipes | settings)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        family = [psutil.Process(self.process.pid), *psutil.Process(self.process.pid).children(recursive=True)]
        for member in family:
            member.kill()
        self.process.communicate()

    def end(self):
        pass


class Prompted(Raw):
    prompt = b"(dbg) "

    def say(self, *commands):
        """All are sent at once, so that the debugger never waits for its driver."""
        self.process.stdin.write("".join(f"{command}\n" for command in commands).encode())
        self.process.stdin.flush()
        self.replies.append(self.hear(len(commands)))
        return self.replies[-1]

    def hear(self, prompts):
        heard = b""
        while heard.count(self.prompt) < prompts:
            heard += (more := os.read(self.process.stdout.fileno(), 1 << 20))
            assert more, heard
        return heard.replace(self.prompt, b"").decode(errors="replace")


class Pdb(Prompted):
    prompt = b"(Pdb) "

    def __init__(self, workload, *args, python=sys.executable):
        super().__init__(workload, [python, "-m", "pdb", workload.program.name, *args])
        self.hear(1)

    def start(self):
        work = self.workload
        return self.say(f"break {work.source}:{work.line}, {work.condition}", "continue", "p locals()")

    def evaluate(self, expression):
        return self.say(f"p {expression}")

    def step(self):
        return self.say("next", "p locals()")


class Gdb(Prompted):
    def __init__(self, workload, *args):
        settings = ("-ex", "set prompt (dbg) ", "-ex", "set debuginfod enabled off")
        super().__init__(workload, ["gdb", "-nx", "-quiet", *settings, "--args", workload.program, *args])
        self.hear(1)

    def start(self):
        work = self.workload
        return self.say(
            f"break {work.source.name}:{work.line}" + f" if {work.condition}" * bool(work.condition),
            "run",
            "info locals",
        )

    def evaluate(self, expression):
        return self.say(f"print {expression}")

    def step(self):
        return self.say("next", "backtrace", "info locals")


class Jdb(Prompted):
    """It has no conditions, and neither workload needs its own: the first hit is the one that is wanted."""

    prompt = b"> "

    def __init__(self, workload):
        super().__init__(workload, ["jdb", "-classpath", workload.program, workload.source.stem.title()])
        self.hear(1)

    def start(self):
        self.say(f"stop at {self.workload.source.stem.title()}:{self.workload.line}")
        self.prompt = b"main[1] "
        return self.say("run") + self.say("locals")

    def evaluate(self, expression):
        return self.say(f"print {expression}")

    def step(self):
        """A command that is sent before the step has ended would be refused."""
        return self.say("next") + self.say("where", "locals")


class Scripted(Prompted):
    """A script that uses the debugger's own API, and answers as a prompt does."""

    def start(self):
        work = self.workload
        return self.say(json.dumps(["start", str(work.source), work.line, work.condition]))

    def evaluate(self, expression):
        return self.say(json.dumps(["evaluate", expression]))

    def step(self):
        return self.say('["step"]')


class Lldb(Scripted):
    def __init__(self, workload, *args):
        lldb = next(filter(None, map(shutil.which, ["lldb", *(f"lldb-{number}" for number in range(30, 14, -1))])))
        command = [lldb, "--batch", "--no-lldbinit", "-o", f"command script import {HERE / 'programs/raw_lldb.py'}"]
        super().__init__(workload, command, env=os.environ | {"PROGRAM": json.dumps([str(workload.program), *args])})
        self.hear(1)


class Node(Scripted):
    def __init__(self, workload):
        super().__init__(workload, ["node", HERE / "programs/raw_node.mjs", workload.program])
        self.hear(1)


class Dap(Raw):
    def __init__(self, workload, command, **configuration):
        super().__init__(workload, command, stderr=subprocess.DEVNULL)
        self.incoming, self.outgoing = self.process.stdout, self.process.stdin
        self._configuration = {"program": str(workload.program), "cwd": str(workload.program.parent), **configuration}
        self._numbers, self._early = count(1), []

    def start(self):
        work = self.workload
        self._ask("initialize", adapterID="raw", linesStartAt1=True, columnsStartAt1=True, pathFormat="path")
        self._send("launch", **self._configuration)
        self._await(event="initialized")
        point = {"line": work.line, "condition": work.condition}
        self._ask("setBreakpoints", source={"path": str(work.source)}, breakpoints=[point])
        self._ask("configurationDone")
        return self._look()

    def evaluate(self, expression):
        return self._ask("evaluate", expression=expression, frameId=self._frame, context="watch")

    def step(self):
        self._send("next", threadId=self._thread)
        return self._look()

    def run_to(self, line, condition):
        point = {"line": line, "condition": condition}
        self._ask("setBreakpoints", source={"path": str(self.workload.source)}, breakpoints=[point])
        self._send("continue", threadId=self._thread)
        return self._look()

    def _look(self):
        self._thread = self._await(event="stopped")["threadId"]
        self._frame = self._ask("stackTrace", threadId=self._thread)["stackFrames"][0]["id"]
        scope = self._ask("scopes", frameId=self._frame)["scopes"][0]
        return json.dumps(self._ask("variables", variablesReference=scope["variablesReference"]))

    def _ask(self, command, **arguments):
        return self._await(request_seq=self._send(command, **arguments))

    def _send(self, command, **arguments):
        request = {"seq": next(self._numbers), "type": "request", "command": command, "arguments": arguments}
        body = json.dumps(request).encode()
        self.outgoing.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.outgoing.flush()
        return request["seq"]

    def _await(self, **fields):
        while not (found := [message for message in self._early if fields.items() <= message.items()]):
            length = int(self.incoming.readline().split()[1])
            self._early.append(json.loads(self.incoming.read(length + 2)))
        self._early = [it for it in self._early if it is not found[0] and it.get("event") in ("stopped", "initialized")]
        self.replies.append(json.dumps(body := found[0].get("body") or {}, separators=(",", ":")))
        return body


class Debugpy(Dap):
    def __init__(self, workload):
        super().__init__(workload, [sys.executable, "-m", "debugpy.adapter"], python=[sys.executable], subProcess=False)

    def start(self):
        """As dea does, it turns on TCP_NODELAY in the program. Else each reply waits 40 ms for an acknowledgement."""
        seen = super().start()
        self.evaluate("__import__('pydevd').get_global_debugger().writer.sock.setsockopt(6, 1, 1)")
        self.replies.pop()
        return seen


def netcoredbg(workload):
    return Dap(workload, [os.environ["NETCOREDBG_PATH"], "--interpreter=vscode"])


def delve(workload):
    path = workload.program.with_name("delve.socket")
    path.unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(path))
        listener.listen()
        raw = Dap(workload, ["dlv", "dap", "--check-go-version=false", f"--client-addr=unix:{path}"], mode="exec")
        raw.incoming = raw.outgoing = listener.accept()[0].makefile("rwb")
    return raw


RAW = {
    "pdb": Pdb,
    "debugpy": Debugpy,
    "gdb": Gdb,
    "lldb": Lldb,
    "netcoredbg": netcoredbg,
    "delve": delve,
    "node": Node,
    "java": Jdb,
}
