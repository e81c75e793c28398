"""Remembers the calls that were made on each session, and what a replay can expect of their replies."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dea.api import Feature
from dea.plans.replies import unpacked
from dea.plans.traits import Traits
from dea.sessions.process import DebuggedProcess
from dea.wire.calls import Call
from dea.wire.masks import MASKED
from dea.wire.previews import ELLIPSIS
from dea.wire.reply import Entries, Field, Pairs

MAX_CALLS = 400
MAX_SESSIONS = 64
MAX_VALUES = 12
MAX_TEXT = 400
PATIENCE = 20

_STEADY = ("reason", "exception", "signal", "state", "exit_code")
_FINDINGS = ("at", "returned", "value", "len", "total", "same", "text", "call")
_VARYING = re.compile(rf"0x[0-9a-fA-F]{{6}}|{ELLIPSIS}|{MASKED}")
"""An address; a value that is cut, and could be cut elsewhere; or a digest whose key ends with the server."""
_MOVES = ("continue", "step", "pause")
_UNDER_WAY = ("building", "starting", "running")


@dataclass(frozen=True)
class LoggedCall:
    order: int
    sid: str
    tool: str
    traits: Traits
    arguments: dict[str, Any]
    expect: dict[str, Any]
    gave: dict[str, Any]
    """The fields of its reply that a later call may give back."""

    @property
    def compared(self) -> list[str]:
        """The sessions that it compares. Recorded calls, which hold a `#`, are of its own session."""
        return [it for name in ("a", "b") if (it := self.arguments.get(name)) and "#" not in it]


@dataclass
class SessionLog:
    """The calls that were made on one session."""

    calls: list[LoggedCall] = field(default_factory=list)
    previous: "SessionLog | None" = None
    """That of the session which this one restarted."""
    inherited: Mapping[int, str] = field(default_factory=dict)
    """The breakpoints that it took over from there, each with where it is now."""
    complete: bool = True
    running: bool = False
    paused_by_chance: bool = False
    """Whether it was paused wherever it happened to be, so that its values will differ next time."""


class Journal:
    def __init__(self) -> None:
        self.logs: dict[str, SessionLog] = {}
        self.latest: str | None = None
        self.secrets: dict[Path | None, dict[str, str]] = {}
        """By each plan that was exported, what it takes from the environment."""
        self._order = 0

    def add(self, call: Call, traits: Traits, asked: DebuggedProcess | None, answering: DebuggedProcess) -> None:
        """`asked` is the session that the call meant, and `answering` the one that its reply is about."""
        if answering.sid not in self.logs:
            previous = self.logs.get(asked.sid) if asked and traits.effect == "restart" else None
            if traits.effect != "start" and not previous:
                return
            requests = answering.session.breakpoints.initial if previous else {}
            inherited = {id: request.where for id, request in requests.items()}
            self.logs[answering.sid] = SessionLog(previous=previous, inherited=inherited)
            if len(self.logs) > MAX_SESSIONS:
                del self.logs[next(iter(self.logs))]
        log, self.latest = self.logs[answering.sid], answering.sid
        log.complete = len(log.calls) < MAX_CALLS
        if log.complete:
            self._order += 1
            log.calls.append(_logged(self._order, log, call, traits, answering))


def _logged(order: int, log: SessionLog, call: Call, traits: Traits, main: DebuggedProcess) -> LoggedCall:
    assert call.answer.whole
    reply, tool, arguments = call.answer.whole, call.tool, dict(call.arguments)
    fields = reply.fields
    is_report = "sid" in fields and ("stop" in fields or "state" in fields)
    # A stop that came after its call had timed out may come sooner next time. Waiting is right in either case.
    late = (
        is_report
        and log.running
        and traits.effect != "pause"
        and not arguments.keys() & {"input", "eof", "to", "until"}
    )
    if (late and traits.effect == "continue") or (fields.get("pending") and traits.effect in _MOVES):
        tool, arguments = "session_wait", {name: arguments[name] for name in ("wait_for",) if name in arguments}
    if is_report:
        log.running = fields.get("state") in _UNDER_WAY
        if not log.running and arguments.get("timeout", PATIENCE) < PATIENCE:  # it was enough only this time
            del arguments["timeout"]
        log.paused_by_chance = fields.get("reason") == "pause" or (
            log.paused_by_chance and fields.get("reason") == "step"
        )
    expect = {} if is_report and log.running else dict(_values(fields, _STEADY))
    if traits.marks == "windows" and not is_report:  # a window that has settled is steady, though its program runs
        expect |= _variables(fields, ["changed"], late=False)
        expect |= _listed(fields, traits.listing)
    elif not (log.running or log.paused_by_chance or (traits.is_timed and traits.is_timed(arguments))):
        expect |= _values(fields, tuple(name for name in _FINDINGS if name not in reply.gaps))
        # At a stop in machine code, the locals that are not assigned yet hold whatever was on the stack.
        unassigned = Feature.MEMORY in main.session.backend.features and "path" not in arguments
        expect |= _variables(fields, ["changed"] if unassigned else ["vars", "new", "changed"], late=late)
        expect |= _listed(fields, traits.listing) | _origin(fields)
    gave: dict[str, Any] = {name: fields[name] for name in ("bp", "mark") if name in fields}
    return LoggedCall(order, main.sid, tool, traits, arguments, expect, gave)


def _listed(fields: dict[str, Any], name: str) -> dict[str, Any]:
    items = unpacked(part.items[:MAX_VALUES]) if isinstance(part := fields.get(name), Entries) else []
    # Which element has the focus is up to the window manager.
    steady = [it.removesuffix(" focused") if isinstance(it, str) else it for it in items if _is_steady(it)]
    return {name: {"contains": steady}} if steady else {}


def _origin(fields: dict[str, Any]) -> dict[str, Any]:
    """Expects the line that made a value. The rest of `why` is ranked and worded for a reader, and may change."""
    first = unpacked(part.items[:1]) if isinstance(part := fields.get("why"), Entries) else []
    place = first and re.match(r".+?:\d+ ", first[0])
    return {"why.0": {"contains": place[0]}} if place else {}


def _values(fields: dict[str, Any], names: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    for name in names:
        part = fields.get(name)
        if (
            part is not None
            and not (isinstance(part, Field) and part.size > MAX_TEXT)
            and _is_steady(it := unpacked(part))
        ):
            yield name, it


def _variables(fields: dict[str, Any], names: list[str], *, late: bool) -> Iterator[tuple[str, Any]]:
    for name in names:
        if isinstance(part := fields.get(name), Pairs) and (name == "vars" or not late):
            for path, value in unpacked(dict(part.items[:MAX_VALUES])).items():
                path, value = (f"{path}.1", value[-1]) if name == "changed" else (path, value)
                if _is_steady([path, value]):
                    yield f"{name}.{path}", value


def _is_steady(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(_is_steady, value))
    return isinstance(value, int) or (isinstance(value, str) and not _VARYING.search(value))
