"""Writing the calls of a session as a plan."""

import itertools
import json
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from dea.api import DeaError
from dea.plans import paths
from dea.plans.journal import MAX_CALLS, Conversation, Journal, Note
from dea.plans.plan import MAX_STEPS
from dea.wire.masks import mask
from dea.wire.reply import Reply, entries

_SESSION_ARGUMENTS = ("sid", "a", "b")


def export(journal: Journal, sid: str | None, root: Path, path: str | None) -> Reply:
    if not (sid := sid or journal.latest) or sid not in journal.conversations:
        hint = f"Sessions that can be exported: {', '.join(journal.conversations) or 'none yet'}"
        raise DeaError("no_session", f"No session {sid or 'has started'}", hint)
    script = _Script(journal, sid)
    file = Path(os.path.abspath(root / os.path.expanduser(path))) if path else _free_name(root, script.title)
    plan: dict[str, Any] = {"version": 1}
    if file.parent != root:
        same_drive = file.drive.lower() == root.drive.lower()
        plan["root"] = Path(os.path.relpath(root, os.path.realpath(file.parent)) if same_drive else root).as_posix()
    plan["steps"] = script.steps()
    if mask().data(plan) != plan:
        script.warnings.append("The plan seems to hold a credential: look before you share it")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("x", encoding="utf-8", errors="backslashreplace", newline="\n") as out:
            out.write(_as_json(plan) if file.suffix.lower() == ".json" else _as_yaml(plan))
    except OSError as error:
        raise DeaError("bad_argument", f"Cannot write {path or file}: {error.strerror}", "Give a new file") from None
    name = (file.relative_to(root) if file.is_relative_to(root) else file).as_posix()
    return Reply.of(path=name, steps=len(plan["steps"]), warn=entries(script.warnings))


class _Script:
    """The calls of one session, and of those that it was compared with."""

    def __init__(self, journal: Journal, sid: str) -> None:
        self.warnings: list[str] = []
        self._members = _compared(journal, sid)
        notes = [note for it in self._members for note in self._notes_of(journal.conversations[it])]
        self._notes = sorted(notes, key=lambda note: note.order)
        self._steps: list[tuple[Note, dict[str, Any]]] = []
        start = self._notes[0].arguments
        self.title = Path(start.get("program") or start.get("module") or "session").stem

    def steps(self) -> list[dict[str, Any]]:
        for note in self._notes:
            if all(note.arguments[name] in self._members for name in ("a", "b") if name in note.arguments):
                self._steps.append((note, self._step(note)))
            else:
                self.warnings.append(f"{note.tool} is left out: a replay cannot run the code from before the restart")
            if note.arguments.keys() & {"attach", "connect"}:
                self.warnings.append("The plan does not start the program: check what it attaches to")
        if len(self._steps) > MAX_STEPS:
            self.warnings.append(f"Only the first {MAX_STEPS} calls are kept")
        return [step for _, step in self._steps[:MAX_STEPS]]

    def _notes_of(self, conversation: Conversation) -> Iterator[Note]:
        if not conversation.complete:
            self.warnings.append(f"Only the first {MAX_CALLS} calls of a session are kept")
        return _as_if_started(conversation) if conversation.previous else iter(conversation.notes)

    def _step(self, note: Note) -> dict[str, Any]:
        arguments = {name: paths.escape(value) for name, value in note.arguments.items() if name != "sid"}
        if len(self._members) > 1 and note.tool not in ("session_start", "trace_diff"):
            arguments["sid"] = note.sid
        for name, value in arguments.items():
            if name in _SESSION_ARGUMENTS:
                arguments[name] = self._reference(value, "sid", value)
            elif name in ("since", "id", "bp"):
                arguments[name] = self._reference(note.sid, "mark" if name == "since" else "bp", value, note.tool)
        expect = paths.escape(note.expect)
        return {name: part for name, part in {"call": note.tool, "with": arguments, "expect": expect}.items() if part}

    def _reference(self, sid: str, field: str, value: Any, tool: str = "") -> Any:
        """To the step that gave a value which will be another next time."""
        for number, (note, step) in enumerate(self._steps, 1):
            family = "breakpoint_set" if field == "bp" else "ui_" if tool.startswith("ui_") else tool
            giver = note.tool.startswith(family)
            if note.sid == sid and (field == "sid" or (giver and str(note.gave.get(field)) == str(value))):
                return f"${{{step.setdefault('name', f'step{number}')}.{field}}}"
        return value


def _compared(journal: Journal, sid: str) -> list[str]:
    """Not those that were restarted into one of the others: the code has changed since."""
    members = [sid]
    for conversation in journal.conversations.values():
        for note in conversation.notes:
            pair = [note.arguments.get(name, "") for name in ("a", "b")]
            if sid in pair:
                members += (it for it in pair if it in journal.conversations and it not in members)
    earlier = [conversation for it in members for conversation in _ancestors(journal.conversations[it])]
    return [
        it
        for it in members
        if it == sid or not any(journal.conversations[it] is conversation for conversation in earlier)
    ]


def _ancestors(conversation: Conversation) -> list[Conversation]:
    found: list[Conversation] = []
    while conversation.previous:
        found.insert(0, conversation := conversation.previous)
    return found


def _as_if_started(conversation: Conversation) -> Iterator[Note]:
    """A restarted session, without the runs before it, which were of the code as it was then."""
    start, *before = (note for earlier in _ancestors(conversation) for note in earlier.notes)
    restart, *rest = conversation.notes
    waits = {name: value for name, value in restart.arguments.items() if name in ("wait_for", "timeout")}
    arguments = {name: value for name, value in start.arguments.items() if name != "wait_for"}
    initial = range(1, len(arguments.get("breakpoints", [])) + 1)
    removals = (replace(start, tool="breakpoint_remove", arguments={"id": id}, gave={"bp": id}) for id in initial)
    changes = [it for it in removals if it.gave["bp"] not in conversation.inherited]
    changes += (it for it in before if it.tool == "breakpoint_set" and it.gave["bp"] in conversation.inherited)
    held = bool(changes) and not arguments.get("stop_on_entry")
    if held:  # at its entry, until it has the breakpoints that were set later
        yield replace(restart, tool="session_start", arguments=arguments | {"stop_on_entry": True}, expect={})
    else:
        yield replace(restart, tool="session_start", arguments=arguments | waits)
    yield from (replace(it, order=restart.order, sid=restart.sid, expect={}) for it in changes)
    if held:
        expect = {path: value for path, value in restart.expect.items() if paths.field_of(path) != "vars"}
        yield replace(restart, tool="run_continue", arguments=waits, expect=expect)
    for note in rest:
        stops = ("stop", "since") if held and note.tool == "state_inspect" else ()
        yield replace(note, arguments={name: it + 1 if name in stops else it for name, it in note.arguments.items()})


def _free_name(root: Path, title: str) -> Path:
    names = (root / f"{title}{f'-{number}' if number > 1 else ''}.plan.json" for number in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


def _as_json(plan: dict[str, Any]) -> str:
    return json.dumps(plan, indent=2, ensure_ascii=False) + "\n"


def _as_yaml(plan: dict[str, Any]) -> str:
    plain = json.loads(json.dumps(plan))  # the dumper knows no subclass of str
    return yaml.safe_dump(plain, sort_keys=False, allow_unicode=True, width=120)
