import asyncio
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dea.api import DeaError, Value
from dea.testing.client import join
from dea.wire import tokens
from dea.wire.budget import ReplyBudget
from dea.wire.previews import contrast, preview
from dea.wire.reply import Entries, Pairs, Position, Reply, Tail, Text, Words

ANY_CHARACTER = st.characters(exclude_categories=(), exclude_characters="\x1b") | st.sampled_from(
    '"\\\n\u2028\udc80😀 a'
)
short_text = st.text(ANY_CHARACTER, max_size=12)
any_text = st.builds(lambda text, times: text * times, short_text, st.sampled_from([1, 1, 7, 90]))
values = st.builds(Value, any_text, short_text, st.none() | st.integers(0, 10**12), st.booleans())
budgets = st.sampled_from([tokens.MIN_BUDGET, 100, 191, 500])


def pages(reply, budget=191):
    keeper = ReplyBudget(budget)
    answer, found = keeper.answer(reply), []
    while True:
        assert answer.error == (reply.error and not found)
        assert tokens.count(answer.text) <= budget
        assert len(answer.text.encode().decode().splitlines()) == 1
        found.append(json.loads(answer.text))
        if "cursor" not in found[-1]:
            return found
        answer = asyncio.run(keeper.page(found[-1]["cursor"]))


def joined(found, name, empty):
    for page in found:
        empty = join(empty, page.get(name, type(empty)()))
    return empty


@settings(max_examples=60)
@given(
    budgets,
    st.tuples(*[any_text] * 4),
    st.lists(st.tuples(any_text, values, values), max_size=8),
    st.lists(any_text, max_size=3),
)
def test_any_stop_fits_and_loses_no_entry(budget, texts, changes, warnings):
    at, exception, source, out = texts
    changed = [(f"{n}{path}", contrast(before, after)) for n, (path, before, after) in enumerate(changes)]
    reply = Reply.of(sid="ab123", stop=12, base=11, reason="exception", at=Position(at), exception=Words(exception))
    reply.add(src=Words(source), changed=Pairs(changed), out=Tail(out, len(out)), warn=Entries(warnings))
    found = pages(reply, budget)
    assert found[0].keys() >= {"sid", "stop", "reason", "at"}
    assert sum(len(page.get("changed", ())) for page in found) == len(changes)
    assert len(joined(found, "warn", [])) == len(warnings)


@settings(max_examples=60)
@given(budgets, any_text, any_text)
def test_any_error_fits(budget, message, hint):
    (page,) = pages(Reply.failure(DeaError("bad_argument", message, hint)), budget)
    assert page["error"] == "bad_argument"
    assert message.startswith(page["message"].removesuffix("…")) or "\\ud" in ascii(message)


@settings(max_examples=60)
@given(budgets, st.text(st.characters() | st.sampled_from('"\\\n\u2028 '), max_size=30), st.integers(0, 40))
def test_the_pages_of_a_text_join_to_the_whole(budget, piece, times):
    found = pages(Reply.of(text=Text(piece * times), mark=7), budget)
    assert joined(found, "text", "") == piece * times
    assert found[0].get("omitted", {}).get("text", 0) == len(piece * times) - len(found[0]["text"])


@settings(max_examples=40)
@given(
    st.dictionaries(st.from_regex(r"[a-z_]{1,12}", fullmatch=True), st.integers().map(str), max_size=120),
    st.integers(0, 60),
)
def test_the_pages_of_entries_join_to_the_whole_and_count_the_rest(variables, gone):
    names = [f"old{n}" for n in range(gone)]
    found = pages(
        Reply.of(new=Pairs([(name, preview(Value(it))) for name, it in variables.items()]), gone=Entries(names))
    )
    assert list(joined(found, "new", {}).items()) == list(variables.items())
    assert joined(found, "gone", []) == names
    assert len(found[0].get("new", {})) + found[0].get("omitted", {}).get("new", 0) == len(variables)


def test_no_value_crowds_out_the_rest():
    variables = [(f"v{n}", preview(Value("word " * 24, length=10**6, cut=True))) for n in range(50)]
    reply = Reply.of(at=Position("a.py:1 f"), exception=Words("E: " + "why " * 900), src=Words("x = 1"))
    first = pages(reply.add(vars=Pairs(variables), out=Tail("old " * 900 + "newest", 3606)))[0]
    assert (first["at"], first["src"]) == ("a.py:1 f", "x = 1")
    assert first["exception"].startswith("E: why")
    assert len(first["vars"]) >= 3
    assert first["out"].endswith("newest")
    assert first["skipped"] == 3606 - len(first["out"]) + 1


def test_a_busy_stop_fits_the_smallest_budget():
    reply = Reply.of(sid="zq999", stop=123, base=122, reason="breakpoint", bp=12, thread=12)
    lists = {name: Entries(["x"] * 1001) for name in ("callers", "changed", "new", "gone", "unknown", "warn")}
    reply.add(at=Position("a.py:1 f"), **lists, out=Tail("x", 999), pending=True)
    first = json.loads(ReplyBudget(tokens.MIN_BUDGET).answer(reply).text)
    assert (first["stop"], first["at"]) == (123, "a.py:1 f")


def test_an_empty_answer_is_kept():
    assert pages(Reply.of(exit_code=0, value=Text(""), sessions=Entries([]), absent=None)) == [
        {"exit_code": 0, "value": "", "sessions": []}
    ]


@given(values, values)
def test_a_change_always_shows_in_its_previews(before, after):
    old, new = contrast(before, after)
    assert old.roomy != new.roomy
    assert old.tight != new.tight


def test_the_oldest_cursor_expires():
    keeper = ReplyBudget(cursors=2)
    first, _, last = (json.loads(keeper.answer(Reply.of(text=Text("word " * 300))).text)["cursor"] for _ in range(3))
    with pytest.raises(DeaError, match="expired"):
        asyncio.run(keeper.page(first))
    assert asyncio.run(keeper.page(last)) == asyncio.run(keeper.page(last))


def test_a_reply_that_cannot_be_packed_becomes_an_error():
    answer = ReplyBudget().answer(Reply.of(rigid="word " * 500))
    assert (answer.error, json.loads(answer.text)["error"]) == (True, "limit")
