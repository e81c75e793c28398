import pytest

from dea.api import DeaError
from dea.sessions import output, patterns
from dea.sessions.output import Expectation, Output, last_lines
from dea.sessions.patterns import Pattern


def test_the_oldest_output_is_dropped_and_counted(monkeypatch):
    monkeypatch.setattr(output, "RETAINED", 10_000)
    kept = Output()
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


def test_a_prompt_is_found_in_pieces_and_across_the_other_stream():
    kept = Output()
    kept.append("stdout", "name? ")
    kept.take_unreported()
    prompt = Expectation(kept, Pattern(r"^name\? $", "wait_for"))
    for stream, text in [("stdout", "x" * 9000 + "name? \nna"), ("stderr", "log\n"), ("stdout", "me?")]:
        kept.append(stream, text)
        assert not prompt.met()
    kept.append("stdout", " ")
    kept.append("stderr", "log\n")
    assert prompt.met()
