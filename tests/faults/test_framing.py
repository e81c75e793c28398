"""Fuzzing what an adapter sends: as bytes, and as messages."""

import asyncio
import json

from hypothesis import example, given, settings
from hypothesis import strategies as st

from dea.dap import Client, framing
from harness.soak import size

scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5)
values = st.recursive(scalars, lambda it: st.lists(it) | st.dictionaries(st.text(max_size=3), it), max_leaves=4)
fields = dict.fromkeys(("seq", "request_seq", "command", "event", "body", "arguments", "success"), values)
messages = st.fixed_dictionaries({"type": st.sampled_from(["response", "event", "request"]) | values}, optional=fields)
PIECES = [
    b"Content-Length",
    b"content-type",
    b":",
    b" ",
    b"\r",
    b"\n",
    b"\r\n\r\n",
    b"2",
    b"-",
    b"9" * 11,
    b"{}",
    b"[" * 9000,
]


async def trickled(data, cuts):
    reader = asyncio.StreamReader(limit=1024)

    async def feed():
        for start, end in zip([0, *cuts], [*cuts, len(data)], strict=True):
            reader.feed_data(data[start:end])
            await asyncio.sleep(0)
        reader.feed_eof()

    feeding = asyncio.create_task(feed())
    try:
        found = []
        while (message := await framing.read(reader)) is not None:
            found.append(message)
        return found
    finally:
        await feeding


@settings(max_examples=size(30, 3000))
@given(st.lists(messages, max_size=3), st.lists(st.integers(0, 300)).map(sorted), st.integers(0, 300))
def test_whole_messages_arrive_however_the_stream_is_split_or_cut_short(sent, cuts, length):
    frames = list(map(framing.encode, sent))
    whole = [it for count, it in enumerate(sent, 1) if sum(map(len, frames[:count])) <= length]
    assert json.dumps(asyncio.run(trickled(b"".join(frames)[:length], cuts))) == json.dumps(whole)


@settings(max_examples=size(100, 10_000))
@given(st.lists(st.sampled_from(PIECES) | st.binary(max_size=3)).map(b"".join))
@example(b"Content-Length: 9000\r\n\r\n" + b"[" * 9000)
@example(b'Content-Length: 5006\r\n\r\n{"a":' + b"9" * 5000 + b"}")
def test_any_bytes_are_messages_or_garbage(data):
    try:
        found = asyncio.run(trickled(data, []))
    except framing.GarbageError as garbage:
        found = garbage
    assert len(str(found)) < 400 if isinstance(found, Exception) else all(isinstance(it, dict) for it in found)


class Deaf:
    def is_closing(self):
        return True


@settings(max_examples=size(50, 3000))
@given(messages)
@example({"type": "response", "request_seq": float("inf")})
@example({"type": "request", "seq": 1, "command": []})
def test_any_message_is_followed_or_called_garbage(message):
    async def run():
        reader, events = asyncio.StreamReader(), []
        reader.feed_data(framing.encode(message) + framing.encode({"type": "event", "event": "last"}))
        reader.feed_eof()
        garbage = await Client("peer", reader, Deaf()).listen(lambda event, body: events.append(event))
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})
        assert garbage or events[-1] == "last"

    asyncio.run(run())
