import asyncio
import tracemalloc
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dea.api import DeaError
from dea.sessions.output import ExpectedOutput, Output, last_lines
from dea.source import patterns
from dea.source.patterns import Pattern
from dea.tools import state


def test_the_oldest_output_is_dropped_and_counted():
    kept = Output(10_000)
    whole = "".join(f"{n}\n" for n in range(10_000))
    for line in whole.splitlines(keepends=True):
        kept.append("stdout", line)
    assert 10_000 <= len(kept.since(0)) < 20_000
    assert kept.since(0) == whole[kept.dropped_since(0) :]
    assert kept.since(len(whole) - 5) == "9999\n"


@pytest.mark.parametrize(
    ("text", "count", "tail"), [("a\nb\nc\n", 2, "b\nc\n"), ("a\nb", 1, "b"), ("a\n", 5, "a\n"), ("a\n", 0, "")]
)
def test_last_lines(text, count, tail):
    assert last_lines(text, count) == tail


def test_a_pattern_that_never_finishes_is_given_up(monkeypatch):
    monkeypatch.setattr(patterns, "SEARCH_DEADLINE", 0.01)
    with pytest.raises(DeaError, match="search took"):
        Pattern(r"(a|aa)+$", "search").matching_lines("a" * 200 + "!")


def test_what_is_printed_during_a_search_is_neither_passed_over_nor_cleared():
    kept = Output()
    kept.append("stdout", "seen\n")
    workspace = SimpleNamespace(
        sessions=SimpleNamespace(find=lambda sid: SimpleNamespace(session=SimpleNamespace(output=kept)))
    )

    async def search():
        asyncio.get_running_loop().call_soon(kept.append, "stdout", "later\n")
        return await state.state_output.handler(workspace, state.Output(search=".", clear=True))

    reply = asyncio.run(search()).fields
    assert (reply["text"].text, reply["mark"]) == ("seen\n", 5)
    assert (kept.since(0), kept.dropped_since(0)) == ("later\n", 0)


def test_a_prompt_is_found_in_pieces_and_across_the_other_stream():
    kept = Output()
    kept.append("stdout", "name? ")
    kept.take_unreported()
    prompt = ExpectedOutput(kept, Pattern(r"^name\? $", "wait_for"))
    for stream, text in [("stdout", "x" * 9000 + "name? \nna"), ("stderr", "log\n"), ("stdout", "me?")]:
        kept.append(stream, text)
        assert not prompt.met()
    kept.append("stdout", " ")
    kept.append("stderr", "log\n")
    assert prompt.met()


def test_a_line_that_matches_while_it_is_written_is_unfinished_until_it_ends():
    kept = Output()
    expected = ExpectedOutput(kept, Pattern("port", "wait_for"))
    kept.append("stdout", "on port")
    assert expected.met()
    for stream, text in [("stdout", " 80"), ("stderr", "log\n")]:
        kept.append(stream, text)
        assert expected.is_line_unfinished()
    kept.append("stdout", "\n")
    assert not expected.is_line_unfinished()


@given(st.lists(st.tuples(st.sampled_from(["stdout", "stderr"]), st.sampled_from(["a", "bc", "d" * 3000]))), st.data())
def test_each_stream_reads_back_from_any_mark(writes, data):
    kept = Output()
    for stream, text in writes:
        kept.append(stream, text)
    mark = data.draw(st.integers(0, kept.mark))
    later = [(stream, character) for stream, text in writes for character in text][mark:]
    for wanted in (None, "stdout", "stderr"):
        assert kept.since(mark, wanted) == "".join(it for stream, it in later if wanted in (None, stream))


def test_changing_stream_at_every_character_costs_a_few_bytes_each():
    kept = Output()
    tracemalloc.start()
    for _ in range(10_000):
        kept.append("stdout", "a")
        kept.append("stderr", "b")
    used, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert used < 5 * kept.mark
