"""The calls that were made on each session, with what a replay can expect of their replies."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from dea.api import Feature
from dea.sessions.session import Session
from dea.wire.masks import MASKED
from dea.wire.previews import ELLIPSIS
from dea.wire.records import Call, unpacked
from dea.wire.reply import Entries, Field, Pairs

MAX_CALLS = 400
MAX_SESSIONS = 64
MAX_VALUES = 12
MAX_TEXT = 400
PATIENCE = 20

_STEADY = ("reason", "exception", "signal", "state", "exit_code")
_FINDINGS = ("at", "returned", "value", "len", "total", "same", "text")
_VARYING = re.compile(rf"0x[0-9a-fA-F]{{6}}|{ELLIPSIS}|{MASKED}")
"""An address; a value that is cut, and could be cut elsewhere; or a digest whose key ends with the server."""
_UNDER_WAY = ("building", "starting", "running")


@dataclass(frozen=True)
class Note:
    order: int
    sid: str
    tool: str
    arguments: dict[str, Any]
    expect: dict[str, Any]
    gave: dict[str, Any]
    """The fields of its reply that a later call may give back."""


@dataclass
class Conversation:
    """About one session."""

    notes: list[Note] = field(default_factory=list)
    previous: "Conversation | None" = None
    """That of the session which this one restarted."""
    inherited: frozenset[int] = frozenset()
    """The breakpoints that it took over from there."""
    complete: bool = True
    running: bool = False
    adrift: bool = False
    """Whether it was paused wherever it happened to be, so that its values will differ next time."""


class Journal:
    def __init__(self) -> None:
        self.conversations: dict[str, Conversation] = {}
        self.latest: str | None = None
        self._order = 0

    def add(self, call: Call, asked: Session | None, answering: Session | None) -> None:
        """`asked` is the session that the call meant, and `answering` the one that its reply is about."""
        if call.reply.error or not answering:
            return
        if answering.sid not in self.conversations:
            previous = self.conversations.get(asked.sid) if asked and call.tool == "session_restart" else None
            if call.tool != "session_start" and not previous:
                return
            inherited = frozenset(asked.breakpoints.requests() if asked and previous else ())
            self.conversations[answering.sid] = Conversation(previous=previous, inherited=inherited)
            if len(self.conversations) > MAX_SESSIONS:
                del self.conversations[next(iter(self.conversations))]
        conversation, self.latest = self.conversations[answering.sid], answering.sid
        conversation.complete = len(conversation.notes) < MAX_CALLS
        if conversation.complete:
            self._order += 1
            conversation.notes.append(_note(self._order, conversation, call, answering))


def _note(order: int, conversation: Conversation, call: Call, session: Session) -> Note:
    fields, tool, arguments = call.reply.fields, call.tool, dict(call.arguments)
    is_report = "sid" in fields and ("stop" in fields or "state" in fields)
    # A stop that came after its call had timed out may come sooner next time. Waiting is right in either case.
    late = (
        is_report
        and conversation.running
        and tool != "run_pause"
        and not arguments.keys() & {"input", "eof", "to", "until"}
    )
    if (late and tool == "run_continue") or (fields.get("pending") and tool.startswith("run_")):
        tool, arguments = "session_wait", {name: arguments[name] for name in ("wait_for",) if name in arguments}
    if is_report:
        conversation.running = fields.get("state") in _UNDER_WAY
        if not conversation.running and arguments.get("timeout", PATIENCE) < PATIENCE:  # it was enough only this time
            del arguments["timeout"]
        conversation.adrift = fields.get("reason") == "pause" or (
            conversation.adrift and fields.get("reason") == "step"
        )
    expect = {} if is_report and conversation.running else dict(_values(fields, _STEADY))
    if tool.startswith("ui_") and not is_report:  # a window that has settled is steady, though its program runs
        expect |= _variables(fields, ["changed"], late=False)
        expect |= _listed(fields, "elements") if tool == "ui_inspect" else {}
    elif not (conversation.running or conversation.adrift):
        expect |= _values(fields, _FINDINGS)
        # At a stop in machine code, the locals that are not assigned yet hold whatever was on the stack.
        unassigned = Feature.MEMORY in session.backend.features and "path" not in arguments
        expect |= _variables(fields, ["changed"] if unassigned else ["vars", "new", "changed"], late=late)
        expect |= _listed(fields, "rows")
    return Note(order, session.sid, tool, arguments, expect, {it: fields[it] for it in ("bp", "mark") if it in fields})


def _listed(fields: dict[str, Any], name: str) -> dict[str, Any]:
    items = unpacked(part.items[:MAX_VALUES]) if isinstance(part := fields.get(name), Entries) else []
    # Which element has the focus is up to the window manager.
    steady = [it.removesuffix(" focused") if isinstance(it, str) else it for it in items if _is_steady(it)]
    return {name: {"contains": steady}} if steady else {}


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
                if _is_steady(value):
                    yield f"{name}.{path}", value


def _is_steady(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(_is_steady, value))
    return isinstance(value, int) or (isinstance(value, str) and not _VARYING.search(value))
