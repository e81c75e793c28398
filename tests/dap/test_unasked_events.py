"""What an adapter does by itself: it lets the program go on, and it removes breakpoints."""

import asyncio
import contextlib
import socket
from pathlib import Path

import pytest

from dea.api import Breakpoint, Host, Line, Move, Rebound, Resumed, Stopped, Target
from dea.dap import Adapter, Client, DapDebuggee, framing

pytestmark = pytest.mark.anyio
FILE = str(Path("p.c").resolve())


@pytest.fixture
def anyio_backend():
    return "asyncio"


class Peer:
    """Answers every request at once, and sends the events that the test gives it."""

    line = 3

    def __init__(self, reader, writer):
        self.reader, self.writer, self.events = reader, writer, asyncio.Queue()

    async def answer(self):
        while request := await framing.read(self.reader):
            body = {
                "threads": [{"id": 1}, {"id": 2}],
                "stackFrames": [{"id": 1, "name": "main", "line": self.line, "source": {"path": FILE}}],
                "breakpoints": [{"id": 7, "verified": True, "line": 3}],
            }
            self.writer.write(
                framing.encode({"type": "response", "request_seq": request["seq"], "success": True, "body": body})
            )
            if request["command"] == "launch":
                self.tell("initialized")

    def tell(self, event, **body):
        self.writer.write(framing.encode({"type": "event", "event": event, "body": body}))

    async def reported(self):
        return await asyncio.wait_for(self.events.get(), 20)


@pytest.fixture
async def peer():
    """Has a program stopped at the breakpoint on line 3."""
    near, far = socket.socketpair()
    peer = Peer(*await asyncio.open_connection(sock=far))
    answering = asyncio.create_task(peer.answer())
    adapter = Adapter(Client("peer", *await asyncio.open_connection(sock=near)), Host(None, peer.events.put_nowait))
    with contextlib.closing(adapter), contextlib.closing(peer.writer):
        peer.debuggee = DapDebuggee(adapter, Target(root=Path.cwd(), cwd=Path.cwd()))
        await peer.debuggee.open("launch", {})
        await peer.debuggee.add_breakpoint(Breakpoint(1, Line(FILE, 3)))
        await peer.debuggee.resume(Move("continue"))
        peer.tell("stopped", reason="breakpoint", threadId=1)
        assert (await peer.reported()).breakpoints == (1,)
        yield peer
        answering.cancel()


@pytest.mark.parametrize("body", [{"threadId": 2}, {"threadId": 1, "allThreadsContinued": False}])
async def test_a_program_that_goes_on_unasked_is_running_and_its_next_stop_is_new(peer, body):
    peer.tell("continued", **body)
    assert await peer.reported() == Resumed()
    await peer.debuggee.frames(1, 0, 1)  # as a call would that was under way
    peer.line = 9
    peer.tell("stopped", reason="exception", threadId=1)
    assert (await peer.reported()).reason == "exception"
    assert (await peer.debuggee.frames(1, 0, 1))[0].place.line == 9


async def test_another_thread_that_goes_on_alone_takes_only_its_own_stop_along(peer):
    peer.tell("stopped", reason="breakpoint", threadId=2)
    peer.tell("continued", threadId=2, allThreadsContinued=False)
    await peer.debuggee.threads()
    assert (peer.events.empty(), list(peer.debuggee.waiting)) == (True, [])


async def test_a_stop_that_is_over_before_it_is_explained_is_not_reported(peer):
    await peer.debuggee.resume(Move("continue"))
    peer.tell("continued", threadId=1)  # which many adapters send after a request too
    peer.tell("stopped", reason="breakpoint", threadId=1)
    peer.tell("continued", threadId=1)
    peer.tell("stopped", reason="exception", threadId=2)
    assert await peer.reported() == Stopped(reason="exception", thread=2, thread_count=2)


@pytest.mark.parametrize("said", [{"id": 7}, {"id": 7, "verified": True}])
async def test_a_removed_breakpoint_is_no_longer_bound(peer, said):
    peer.tell("breakpoint", reason="removed", breakpoint=said)
    event = await peer.reported()
    assert (type(event), event.id, event.binding.bound) == (Rebound, 1, False)
    assert "removed" in event.binding.why
