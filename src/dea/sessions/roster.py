"""The sessions of one server, and which of them a call means."""

import asyncio
from collections.abc import Iterator, Mapping

from dea.api import Backend, DeaError, Target
from dea.sessions.locations import Request
from dea.sessions.session import Session
from dea.sessions.states import State
from dea.wire import ids


class Roster:
    def __init__(self) -> None:
        self._sessions: dict[str, Session] = {}
        self._used: set[str] = set()
        self.selected: Session | None = None

    def __iter__(self) -> Iterator[Session]:
        return iter(self._sessions.values())

    def start(self, backend: Backend, target: Target, requests: Mapping[int, Request]) -> Session:
        session = self._create(backend, target)
        for request in requests.values():
            session.breakpoints.locate(request)
        session.launch(requests, strict=True)
        self._sessions[session.sid] = session
        return session

    async def restart(self, old: Session) -> Session:
        await old.end()
        old.news = False
        session = self._create(old.backend, old.target)
        session.breakpoints.last_id = old.breakpoints.last_id
        session.launch(old.breakpoints.requests(), strict=False)
        self._sessions[session.sid] = session
        return session

    def find(self, sid: str | None) -> Session:
        if sid is not None:
            if sid not in self._sessions:
                hint = "session_list shows them" if self._sessions else "session_start starts one"
                raise DeaError("no_session", f"No session {sid}", hint)
            return self._sessions[sid]
        live = [session for session in self if session.state is not State.EXITED]
        if len(live) > 1:
            if self.selected:
                return self.selected
            message = f"Several sessions are live: {', '.join(session.sid for session in live)}"
            raise DeaError("ambiguous", message, "Pass sid, or choose one with session_list(select=SID)")
        if not self._sessions:
            raise DeaError("no_session", "There is no session", "session_start starts one")
        return (live or list(self))[-1]

    async def terminate(self, session: Session) -> None:
        self._sessions.pop(session.sid, None)
        if self.selected is session:
            self.selected = None
        await session.end()

    async def close(self) -> None:
        await asyncio.gather(*map(self.terminate, list(self)), return_exceptions=True)

    def _create(self, backend: Backend, target: Target) -> Session:
        self._used.add(sid := ids.fresh(self._used))
        return Session(sid, backend, target)
