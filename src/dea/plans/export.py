"""Writes the calls of a session as a plan."""

import itertools
import json
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from dea.api import DeaError
from dea.plans import documents, paths
from dea.plans.journal import MAX_CALLS, Journal, LoggedCall, SessionLog
from dea.plans.plan import MAX_STEPS
from dea.plans.traits import Traits
from dea.source import locations
from dea.wire.credentials import Credential
from dea.wire.redaction import Redaction
from dea.wire.reply import Reply, entries

_SESSION_ARGUMENTS = ("sid", "a", "b")


def export(journal: Journal, sid: str | None, root: Path, path: str | None) -> Reply:
    if not (sid := sid or journal.latest) or sid not in journal.logs:
        hint = f"Sessions that can be exported: {', '.join(journal.logs) or 'none yet'}"
        raise DeaError("no_session", f"No session {sid or 'has started'}", hint)
    script = _Script(journal, sid)
    file = Path(os.path.abspath(root / os.path.expanduser(path))) if path else _free_name(root, script.title)
    plan: dict[str, Any] = {"version": 1}
    if file.parent != root:
        same_drive = file.drive.lower() == root.drive.lower()
        plan["root"] = Path(os.path.relpath(root, os.path.realpath(file.parent)) if same_drive else root).as_posix()
    steps = script.steps()
    if script.secrets:
        plan["secrets"] = list(script.secrets)
        script.warnings.append(f"It holds no credential. For dea check, set {', '.join(script.secrets)}")
    plan["steps"] = steps
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("x", encoding="utf-8", errors="backslashreplace", newline="\n") as out:
            out.write(documents.dump(plan, is_json=file.suffix.lower() == ".json"))
    except OSError as error:
        raise DeaError("bad_argument", f"Cannot write {path or file}: {error.strerror}", "Give a new file") from None
    journal.secrets[file] = script.secrets
    name = (file.relative_to(root) if file.is_relative_to(root) else file).as_posix()
    return Reply.of(path=name, steps=len(plan["steps"]), warn=entries(script.warnings))


class _Script:
    """The calls of one session, and of those that it was compared with."""

    def __init__(self, journal: Journal, sid: str) -> None:
        self.warnings: list[str] = []
        self.secrets: dict[str, str] = {}
        """The credentials in their arguments, by the variable that the plan takes each from."""
        self._members = _compared(journal, sid)
        calls = [call for it in self._members for call in self._calls_of(journal.logs[it])]
        self._calls = sorted(calls, key=lambda call: call.order)
        self._steps: list[tuple[LoggedCall, dict[str, Any]]] = []
        self._text = json.dumps(Redaction().data([call.arguments for call in calls]))
        start = self._calls[0].arguments
        self.title = Path(start.get("program") or start.get("module") or "session").stem

    def steps(self) -> list[dict[str, Any]]:
        for call in self._calls:
            if all(it in self._members for it in call.compared):
                self._steps.append((call, self._step(call)))
            else:
                self.warnings.append(f"{call.tool} is left out: a replay cannot run the code from before the restart")
            if call.arguments.keys() & {"attach", "connect"}:
                self.warnings.append("The plan does not start the program: check what it attaches to")
        if len(self._steps) > MAX_STEPS:
            self.warnings.append(f"Only the first {MAX_STEPS} calls are kept")
        return [step for _, step in self._steps[:MAX_STEPS]]

    def _calls_of(self, log: SessionLog) -> Iterator[LoggedCall]:
        if not log.complete:
            self.warnings.append(f"Only the first {MAX_CALLS} calls of a session are kept")
        return _as_if_started(log) if log.previous else iter(log.calls)

    def _step(self, call: LoggedCall) -> dict[str, Any]:
        safe = Redaction(stand_in=self._variable).data(call.arguments)
        arguments = {name: paths.escape(value) for name, value in safe.items() if name != "sid"}
        if len(self._members) > 1 and call.traits.effect != "start" and not call.compared:
            arguments["sid"] = call.sid
        for name, value in arguments.items():
            if name in _SESSION_ARGUMENTS:
                arguments[name] = self._reference(value, "sid", value)
            elif name in ("since", "id", "bp"):
                arguments[name] = self._reference(call.sid, "mark" if name == "since" else "bp", value, call.traits)
        masked = Redaction().data({"with": call.arguments, "expect": call.expect})["expect"]
        expect = paths.escape({path: value for path, value in call.expect.items() if masked.get(path) == value})
        return {name: part for name, part in {"call": call.tool, "with": arguments, "expect": expect}.items() if part}

    def _variable(self, credential: Credential, text: str) -> str:
        """Puts a variable of the environment in a credential's place, under a name that stands for nothing else."""
        stem = re.sub(r"[^A-Z0-9]+", "_", credential.name.upper()).strip("_") or "SECRET"
        names = (f"{stem}_{number}" if number > 1 else stem for number in itertools.count(1))
        free = (it for it in names if it not in self.secrets and f"${{{it}}}" not in self._text)
        name = next(itertools.chain((it for it in self.secrets if self.secrets[it] == credential.secret), free))
        self.secrets[name] = credential.secret
        return f"${{{name}}}".join(text.rsplit(credential.secret, 1) if credential.secret in text else ("", ""))

    def _reference(self, sid: str, field: str, value: Any, taker: Traits | None = None) -> Any:
        """Refers to the step that gave a value which will be another next time."""
        for number, (call, step) in enumerate(self._steps, 1):
            giver = (
                call.traits.effect == "set breakpoint" if field == "bp" else taker and call.traits.marks == taker.marks
            )
            if call.sid == sid and (field == "sid" or (giver and str(call.gave.get(field)) == str(value))):
                return f"${{{step.setdefault('name', f'step{number}')}.{field}}}"
        return value


def _compared(journal: Journal, sid: str) -> list[str]:
    """Not those that were restarted into one of the others: the code has changed since."""
    members = [sid]
    for log in journal.logs.values():
        for call in log.calls:
            if sid in call.compared:
                members += (it for it in call.compared if it in journal.logs and it not in members)
    earlier = [log for it in members for log in _ancestors(journal.logs[it])]
    return [it for it in members if it == sid or not any(journal.logs[it] is log for log in earlier)]


def _ancestors(log: SessionLog) -> list[SessionLog]:
    found: list[SessionLog] = []
    while log.previous:
        found.insert(0, log := log.previous)
    return found


def _as_if_started(log: SessionLog) -> Iterator[LoggedCall]:
    """A restarted session, without the runs before it, which were of the code as it was then."""
    start, *before = (call for earlier in _ancestors(log) for call in earlier.calls)
    restart, *rest = log.calls
    waits = {name: value for name, value in restart.arguments.items() if name in ("wait_for", "timeout")}
    arguments = {name: value for name, value in start.arguments.items() if name != "wait_for"}
    for again in (it for it in (*before, restart) if it.traits.effect == "restart"):
        arguments |= {name: again.arguments[name] for name in ("args", "env") if name in again.arguments}
    initial = range(1, len(arguments.get("breakpoints", [])) + 1)
    if initial:
        arguments["breakpoints"] = [_as_inherited(log, id, arguments["breakpoints"][id - 1]) for id in initial]
    removals = (
        replace(start, tool="breakpoint_remove", traits=Traits(), arguments={"id": id}, gave={"bp": id})
        for id in initial
    )
    changes = [it for it in removals if it.gave["bp"] not in log.inherited]
    changes += (
        replace(it, arguments=it.arguments | {"at": _as_inherited(log, it.gave["bp"], it.arguments["at"])})
        for it in before
        if it.traits.effect == "set breakpoint" and it.gave["bp"] in log.inherited
    )
    held = bool(changes) and not arguments.get("stop_on_entry")
    started = replace(restart, tool=start.tool, traits=start.traits, arguments=arguments | waits)
    # It is held at its entry until it has the breakpoints that were set later.
    yield replace(started, arguments=arguments | {"stop_on_entry": True}, expect={}) if held else started
    yield from (replace(it, order=restart.order, sid=restart.sid, expect={}) for it in changes)
    if held:
        expect = {path: value for path, value in restart.expect.items() if paths.field_of(path) != "vars"}
        yield replace(restart, tool="run_continue", arguments=waits, expect=expect)
    for call in rest:
        stops = ("stop", "since") if held and call.traits.marks == "stops" else ()
        yield replace(call, arguments={name: it + 1 if name in stops else it for name, it in call.arguments.items()})


def _as_inherited(log: SessionLog, id: int, location: str) -> str:
    """Moves a location to where edits had taken its breakpoint by the restart."""
    where = locations.parse(location).where
    return location.replace(where, log.inherited.get(id, where), 1)


def _free_name(root: Path, title: str) -> Path:
    names = (root / f"{title}{f'-{number}' if number > 1 else ''}.plan.json" for number in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))
