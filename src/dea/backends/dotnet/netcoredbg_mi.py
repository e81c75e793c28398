"""Answers DAP requests as netcoredbg would, over its other protocol, MI. Only there does it apply edits."""

import asyncio
import contextlib
import logging
import re
from collections.abc import Callable, Mapping
from typing import Any

from dea.api import DEADLINE, DeaError, Process, Requests
from dea.dap import Body, Client, RefusedError

log = logging.getLogger(__name__)

MAX_FRAMES = 32767
MAX_CAUSES = 4
_FIELD = re.compile(r'([\w-]+)="((?:[^"\\]|\\.)*)"')
_ESCAPES = dict(zip("0abfnrtv", "\0\a\b\f\n\r\t\v", strict=True))
_MOVES = {"continue": "continue", "next": "next", "stepIn": "step", "stepOut": "finish"}
_REASONS = {
    "breakpoint-hit": "breakpoint",
    "end-stepping-range": "step",
    "exception-received": "exception",
    "signal-received": "pause",
    "entry-point-hit": "entry",
}
_FILTERS = {"all": "throw", "user-unhandled": "user-unhandled"}
_BREAK_MODES = {"throw": "always", "user-unhandled": "userUnhandled", "unhandled": "unhandled"}
_CAPABILITIES = {
    "supportsConfigurationDoneRequest": True,
    "supportsExceptionInfoRequest": True,
    "exceptionBreakpointFilters": [{"filter": name} for name in _FILTERS],
}

Record = dict[str, str]


class MiClient(Client):
    """Stands in for the DAP client. A frame has two more fields: its code's `version`, and whether that is `stale`."""

    def __init__(self, peer: str, process: Process) -> None:
        super().__init__(peer, process.reader, process.writer)
        self.running = False
        self._process = process
        self._replies: Requests[str] = Requests(peer)
        self._receive: Callable[[str, Body], None] = lambda event, body: None
        self._start = "-exec-run"
        self._stops_at_entry = self._pausing = False
        self._breakpoints: dict[str, dict[str, tuple[Body, str]]] = {}
        """By file or kind, and then by location: each one's state and condition."""
        self._stages: dict[int, str] = {}
        """How far each thread's last exception had come."""
        self._frames: dict[tuple[int, int], int] = {}
        """The ids of this stop's frames, by thread and level."""
        self._holders: list[tuple[str, str] | int] = []
        """What each `variablesReference` stands for: a variable's name in MI and its expression, or a frame."""

    async def request(
        self, command: str, arguments: Mapping[str, Any] | None = None, timeout: float = DEADLINE
    ) -> Body:
        try:
            return await self._translate(command, dict(arguments or {}), timeout)
        except RefusedError as refusal:
            code = refusal.reason.removeprefix("Error: ")
            prefix = "error: " if command in ("evaluate", "setExpression") else f"Failed command '{command}' : "
            raise RefusedError(self.peer, command, code if code == refusal.reason else prefix + code) from None
        except (LookupError, TypeError):
            raise RefusedError(self.peer, command, "an argument is missing or out of date") from None

    def tell(self, command: str, **arguments: object) -> None:
        """Does nothing: MI takes no command while it evaluates."""

    async def send(self, *words: object, timeout: float = DEADLINE) -> str:
        """Sends one MI command, and returns its result."""
        line = " ".join(map(str, words))
        reply = await self._replies.ask(lambda token: self._write(f"{token}{line}"), timeout)
        if reply.startswith("error"):
            raise RefusedError(self.peer, str(words[0]), _fields(reply).get("msg", "").strip())
        return reply

    async def hold(self) -> bool:
        """Stops the program with no event, and says whether it was running. A step under way survives that.

        netcoredbg stops it before it looks for an edit's files, and does not resume it if they are missing.
        """
        if self.running:
            with contextlib.suppress(RefusedError):
                await self.send("-apply-deltas", *["/no/such/edit"] * 5)
        was_running, self.running = self.running, False
        return was_running

    async def listen(self, receive: Callable[[str, Body], None]) -> str | None:
        self._receive = receive
        with contextlib.suppress(ConnectionError):
            while data := await self._process.reader.readline():
                log.debug("from %s: %.2000s", self.peer, data)
                line = data.decode(errors="replace")
                if reply := re.match(r"(\d+)\^(.*)", line):
                    self._replies.answer(int(reply[1]), reply[2])
                elif event := re.match(r"[*=]([\w-]+),", line):
                    self._notice(event[1], _fields(line))
        return None

    def close(self, error: DeaError) -> None:
        self._replies.close(error)
        super().close(error)

    def _write(self, line: str) -> None:
        log.debug("to %s: %.2000s", self.peer, line)
        if not self._process.writer.is_closing():
            self._process.writer.write(re.sub("[\r\n]", " ", line).encode(errors="replace") + b"\n")

    def _notice(self, kind: str, fields: Record) -> None:
        match kind, fields.get("reason"):
            case "stopped", "exited":
                self._receive("exited", {"exitCode": int(fields["exit-code"])})
                self._receive("terminated", {})
            case "stopped", "entry-point-hit" if not (self._stops_at_entry or self._pausing):
                self._write("-exec-continue")  # MI always stops there
            case "stopped", str(reason):
                reason = "pause" if reason == "entry-point-hit" and self._pausing else _REASONS[reason]
                self._stages[thread := int(fields["thread-id"])] = fields.get("exception-stage", "")
                self._stopped(reason, thread)
            case "breakpoint-modified", _:
                state = _breakpoint(fields)
                for known, _ in (it for group in self._breakpoints.values() for it in group.values()):
                    known.update(state if known["id"] == state["id"] else {})
                self._receive("breakpoint", {"reason": "changed", "breakpoint": state})
            case "library-loaded", _:
                status = "Symbols loaded." if fields["symbols-loaded"] == "1" else "Symbols not found."
                path = fields["target-name"]
                module = {"id": fields["id"].strip("{}"), "name": path, "path": path, "symbolStatus": status}
                self._receive("module", {"reason": "new", "module": module})
            case "message", _:
                self._receive("output", {"category": "stdout", "output": fields["text"]})

    def _stopped(self, reason: str, thread: int) -> None:
        self.running = self._pausing = False
        self._receive("stopped", {"reason": reason, "threadId": thread, "allThreadsStopped": True})

    async def _translate(self, command: str, asked: Body, timeout: float) -> Body:
        match command:
            case "initialize":
                return dict(_CAPABILITIES)
            case "launch" | "attach":
                self._start = f"-target-attach {asked['processId']}" if command == "attach" else self._start
                self._stops_at_entry = asked.get("stopAtEntry", False)
                await self.send("-gdb-set just-my-code", int(asked.get("justMyCode", True)))
                self._receive("initialized", {})
            case "configurationDone":
                await self._begin(timeout)
            case "disconnect":
                await self.send("-exec-abort" if asked.get("terminateDebuggee") else "-target-detach", timeout=timeout)
            case "setBreakpoints":
                path = asked["source"]["path"]  # before a `!` comes the name of an assembly
                wanted = {f"!{path}:{it['line']}": it.get("condition", "") for it in asked["breakpoints"]}
                return await self._set_breakpoints(path, wanted)
            case "setFunctionBreakpoints":
                wanted = {it["name"]: it.get("condition", "") for it in asked["breakpoints"]}
                return await self._set_breakpoints("functions", wanted)
            case "setExceptionBreakpoints":
                await self._set_breakpoints("exceptions", {_FILTERS[it]: "" for it in asked["filters"]})
            case "continue" | "next" | "stepIn" | "stepOut":
                await self._move(f"-exec-{_MOVES[command]} --thread {asked['threadId']}")
            case "pause":
                await self._pause(asked["threadId"])
            case _:
                return await self._inspect(command, asked, timeout)
        return {}

    async def _inspect(self, command: str, asked: Body, timeout: float) -> Body:
        match command:
            case "threads":
                threads = _records(await self.send("-thread-info"), "id")
                return {"threads": [{"id": int(it["id"]), "name": it["name"]} for it in threads]}
            case "stackTrace":
                return await self._stack(asked["threadId"], asked.get("startFrame", 0), asked.get("levels"))
            case "scopes":
                return {"scopes": [{"name": "Locals", "variablesReference": self._reference(asked["frameId"])}]}
            case "variables":
                return {"variables": await self._variables(asked)}
            case "evaluate":
                found = await self._create(asked["expression"], self._place(asked["frameId"]), timeout)
                return self._variable(found, "", asked["expression"]) | {"result": found["value"]}
            case "setExpression":
                found = await self._create(asked["expression"], self._place(asked["frameId"]), timeout)
                return _fields(await self.send("-var-assign", found["name"], f'"{asked["value"]}"', timeout=timeout))
            case "exceptionInfo":
                mode = _BREAK_MODES[self._stages[asked["threadId"]]]
                details = await self._exception("$exception", (asked["threadId"], 0))
                return {"breakMode": mode, "exceptionId": f"CLR/{details['fullTypeName']}", "details": details}
        raise RefusedError(self.peer, command, "it has no such request with the option reload")

    async def _begin(self, timeout: float) -> None:
        import psutil

        self.running = True
        await self.send(self._start, timeout=timeout)
        with contextlib.suppress(psutil.Error):
            for child in psutil.Process(self._process.pid).children()[:1]:
                self._receive("process", {"systemProcessId": child.pid})

    async def _move(self, command: str) -> None:
        before = self.running, self._frames, self._holders
        self.running, self._frames, self._holders = True, {}, []  # the next stop may overtake the reply
        try:
            await self.send(command)
        except RefusedError:
            self.running, self._frames, self._holders = before
            raise

    async def _pause(self, thread: int) -> None:
        self._pausing = self.running
        try:
            await self.send("-exec-interrupt")
        except RefusedError:  # no thread is in the user's code, as in an idle server
            if await self.hold():
                self._stopped("pause", thread)

    async def _set_breakpoints(self, group: str, wanted: Mapping[str, str]) -> Body:
        """Changes only what differs, so that no hit is missed meanwhile."""
        known, is_filter = self._breakpoints.setdefault(group, {}), group == "exceptions"
        for location in [it for it in known if it not in wanted]:
            await self.send("-break-exception-delete" if is_filter else "-break-delete", known.pop(location)[0]["id"])
        for location, condition in wanted.items():
            if location not in known:
                line = f"-break-insert -f {f'-c {quote(condition)} ' * bool(condition)}{quote(location)}"
                reply = await self.send(f"-break-exception-insert {location} *" if is_filter else line)
                known[location] = _breakpoint(_fields(reply)), condition
            elif known[location][1] != condition:
                await self.send("-break-condition", known[location][0]["id"], condition)
                known[location] = known[location][0], condition
        return {"breakpoints": [dict(known[location][0]) for location in wanted]}

    async def _stack(self, thread: int, start: int, levels: int | None) -> Body:
        end = start + levels if levels else MAX_FRAMES
        frames = []
        for it in _records(await self.send("-stack-list-frames --hot-reload --thread", thread, start, end), "level"):
            id = self._frames.setdefault((thread, int(it["level"])), len(self._frames))
            frame: Body = {"id": id, "name": it["func"], "moduleId": it.get("module-id", "").strip("{}")}
            frame |= {"line": int(it.get("line", 0)), "column": int(it.get("col", 0))}
            frame |= {"version": int(it.get("method-version", 1)), "stale": "Stale" in it["active-statement-flags"]}
            frames.append(frame | ({"source": {"path": it["fullname"]}} if "fullname" in it else {}))
        return {"stackFrames": frames}

    def _place(self, frame: int) -> tuple[int, int]:
        return list(self._frames)[frame]

    def _reference(self, holder: tuple[str, str] | int) -> int:
        self._holders.append(holder)
        return len(self._holders)

    async def _create(self, expression: str, place: tuple[int, int], timeout: float = DEADLINE) -> Record:
        words = ("-var-create -", quote(expression or " "), "--thread", place[0], "--frame", place[1])
        return _fields(await self.send(*words, timeout=timeout))

    async def _variables(self, asked: Body) -> list[Body]:
        holder = self._holders[asked["variablesReference"] - 1]
        if isinstance(holder, int):
            thread, level = place = self._place(holder)
            listed = _records(await self.send("-stack-list-variables --thread", thread, "--frame", level), "name")
            return await asyncio.gather(*(self._local(it, place) for it in listed))
        name, code = holder
        start = asked.get("start", 0)
        window = (start, start + asked["count"]) if asked.get("count") else (start, (1 << 31) - 1)
        children = _records(await self.send("-var-list-children --all-values", name, *window), "name")
        return [self._variable(it, it["exp"], code + "." * (it["exp"][:1] != "[") + it["exp"]) for it in children]

    async def _local(self, listed: Record, place: tuple[int, int]) -> Body:
        """Evaluates a variable, since MI lists only its name and its text."""
        name = listed["name"]
        with contextlib.suppress(RefusedError):
            listed = await self._create(name if name in ("this", "$exception") else f"@{name}", place)
        return self._variable(listed, name, name)

    def _variable(self, found: Record, name: str, code: str) -> Body:
        parts = int(found.get("numchild", 0))
        variable: Body = {"name": name, "value": found["value"], "type": found.get("type", "")}
        variable |= {"variablesReference": parts and self._reference((found["name"], code)), "namedVariables": parts}
        return variable | ({"evaluateName": code} if name and "(" not in name else {})

    async def _exception(self, code: str, place: tuple[int, int]) -> Body:
        details: Body = {"fullTypeName": (await self._create(code, place))["type"]}
        for field, member in (("message", "_message"), ("stackTrace", "StackTrace")):
            with contextlib.suppress(RefusedError):
                if (text := (await self._create(f"{code}.{member}", place))["value"]).startswith('"'):
                    details[field] = _unescape(text[1:-1])
        inner = f"{code}._innerException"
        if code.count(".") < MAX_CAUSES and (await self._create(inner, place))["value"] != "null":
            details["innerException"] = [await self._exception(inner, place)]
        return details


def quote(text: object) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", str(text)) + '"'


def _unescape(text: str) -> str:
    return re.sub(r"\\(.)", lambda it: _ESCAPES.get(it[1], it[1]), text)


def _fields(text: str) -> Record:
    """Reads a line's fields, at whatever depth. netcoredbg leaves some texts unquoted, so it is not parsed strictly."""
    return {name: _unescape(value) for name, value in reversed(_FIELD.findall(text))}


def _records(text: str, first: str) -> list[Record]:
    """Reads a list, whose entries each begin with the same field."""
    records: list[Record] = []
    for name, value in _FIELD.findall(text):
        records += [{}] * (name == first)
        if records:
            records[-1][name] = _unescape(value)
    return records


def _breakpoint(fields: Record) -> Body:
    state: Body = {"id": int(fields["number"]), "verified": "line" in fields, "message": fields.get("warning")}
    where = {"line": int(fields["line"]), "source": {"path": fields["fullname"]}} if fields.get("fullname") else {}
    return state | where
