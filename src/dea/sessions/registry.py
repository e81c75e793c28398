"""Keeps the sessions of one server: starts, restarts and ends them, and finds the process that a call means."""

import asyncio
from collections.abc import Iterator, Mapping

from dea.api import Backend, DeaError, Target
from dea.sessions.process import DebuggedProcess
from dea.sessions.session import Session
from dea.sessions.starting.catalog import Catalog
from dea.sessions.starting.launch import launch
from dea.sessions.states import State
from dea.settings import settings
from dea.source.locations import Request
from dea.wire import ids

_START = "session_start(command=LINE) starts one"


class SessionRegistry:
    """Holds each session by its main process."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._mains: dict[str, DebuggedProcess] = {}
        self._used: set[str] = set()
        self.selected: DebuggedProcess | None = None
        self.selects_newest = False
        """Whether a call without a sid means the latest session, live or exited, as it does from a shell."""

    def __iter__(self) -> Iterator[DebuggedProcess]:
        return iter(self._mains.values())

    def start(self, backend: Backend, target: Target, requests: Mapping[int, Request]) -> DebuggedProcess:
        self._require_room()
        session = self._new_session(backend, target, requests)
        for request in requests.values():
            session.breakpoints.locate(request)
        return self._launch(session, strict=True)

    async def restart(self, old: DebuggedProcess, target: Target) -> DebuggedProcess:
        """Starts a session with the breakpoints of another, under the same ids."""
        main, requested = old.main, old.session.breakpoints
        if main.state is State.EXITED:
            self._require_room()
        await main.end()
        main.status.deliver()  # nobody needs to hear of an exit that they asked for
        moved: list[str] = []
        session = self._new_session(old.session.backend, target, requested.after_edits(moved.append))
        session.breakpoints.last_id = requested.last_id
        for warning in moved:
            session.warnings.add(warning)
        new = self._launch(session, strict=False)
        if self.selected and self.selected.main is main:
            self.selected = new
        return new

    def attached_to(self, pid: int | None) -> DebuggedProcess | None:
        live = (process for main in self for process in main.family)
        return next((it for it in live if pid and pid in (it.is_main and it.session.target.attach, it.pid)), None)

    def named(self, sid: str) -> DebuggedProcess | None:
        children = (it for main in self for it in (*main.children, *main.ended) if it.is_named and it.sid == sid)
        return self._mains.get(sid) or next(children, None)

    def find(self, sid: str | None) -> DebuggedProcess:
        """Returns the process that a call acts on. A command's own sid stands for the current one of its children."""
        if sid is None:
            chosen = self._default()
            return chosen.current if chosen.is_main or chosen.state is State.EXITED else chosen
        if not (process := self.named(sid)):
            hint = "session_list shows them" if self._mains else _START
            raise DeaError("no_session", f"No session {sid}", hint)
        return process.current if process.is_main and process.session.is_supervised else process

    def find_recorded(self, sid: str | None) -> DebuggedProcess:
        """Does the same for a question about a recording, which by default means the latest session that has one."""
        recorded = [it for it in self if it.session.target.flag("record")]
        return self.find(sid) if sid or self.selects_newest or not recorded else recorded[-1].current

    async def terminate(self, process: DebuggedProcess, *, kill: bool = False) -> None:
        if process.is_main:
            self._forget(process)
        try:
            await process.end(kill=kill)
        finally:
            if process.is_main:
                process.session.forget()

    async def close(self) -> None:
        await asyncio.gather(*map(self.terminate, list(self)), return_exceptions=True)

    def _default(self) -> DebuggedProcess:
        live = [main for main in self if main.state is not State.EXITED]
        if self.selects_newest and self._mains:
            return self.selected or list(self)[-1]
        if self.selected and (len(live) > 1 or self.selected.main in live):
            return self.selected
        if len(live) > 1:
            message = f"Several sessions are live: {', '.join(main.sid for main in live)}"
            raise DeaError("ambiguous", message, f'Pass sid, or choose one: session_list(select="{live[-1].sid}")')
        if not self._mains:
            raise DeaError("no_session", "There is no session", _START)
        return (live or list(self))[-1]

    def _new_session(self, backend: Backend, target: Target, requests: Mapping[int, Request]) -> Session:
        return Session(backend, self._catalog.backends.values(), target, requests, self._new_sid)

    def _new_sid(self) -> str:
        self._used.add(sid := ids.fresh(self._used))
        return sid

    def _launch(self, session: Session, *, strict: bool) -> DebuggedProcess:
        exited, most = [it for it in self if it.state is State.EXITED], settings().max_exited
        for oldest in exited[: max(0, len(exited) - most)]:
            self._forget(oldest)
            oldest.session.forget()
            session.warnings.add(f"Session {oldest.sid} is forgotten: {most} exited ones are kept")
        main = launch(session, strict=strict)
        self._mains[main.sid] = main
        if self.selects_newest:
            self.selected = None
        return main

    def _require_room(self) -> None:
        if sum(main.state is not State.EXITED for main in self) >= (most := settings().max_sessions):
            hint = "End one with session_terminate, or raise DEA_MAX_SESSIONS"
            raise DeaError("limit", f"There are {most} live sessions, which is the limit", hint)

    def _forget(self, main: DebuggedProcess) -> None:
        self._mains.pop(main.sid, None)
        if self.selected and self.selected.main is main:
            self.selected = None
