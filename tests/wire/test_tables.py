"""A page of rows is spent on what tells them apart."""

import json

import pytest

from dea.api import Value, Variable
from dea.plans.expectations import Truth, judge
from dea.plans.replies import unpacked
from dea.wire.budget import ReplyBudget
from dea.wire.previews import preview
from dea.wire.reply import Entries, Reply
from dea.wire.tables import Rows

FOLDER = "/srv/exports/customers/europe/2031/quarter-one/invoices/"


def first_page(texts, kind=Rows):
    rows = [[hit, Variable("it", Value(text))] for hit, text in enumerate(texts, 1)]
    return [cell for _, cell in json.loads(ReplyBudget().answer(Reply.of(rows=kind(rows))).text)["rows"]]


@pytest.mark.parametrize(
    ("first", "later", "shown"),
    [
        ("Part(name='a, b', qty=0, size=(1, 2))", "Part(name='a, b', qty=7, size=(1, 2))", "Part(qty=7, …)"),
        ("{'region': 'eu', 'tags': [1, 2]}", "{'region': 'eu', 'tags': [1, 3]}", "{'tags': [1, 3], …}"),
        ('{x = 1, name = "north east"}', '{x = 2, name = "north east"}', "{x = 2, …}"),
        ("Part(name='washer', qty=0)", "Part(name='washer', qty=0)", "Part(…)"),
        (f"'{FOLDER}a.csv'", f"'{FOLDER}b.csv'", "…nvoices/b.csv'"),
        # These differ in shape, or have no names, so leaving a part out would mislead.
        ("{'region': 'eu', 'vat': 20}", "{'region': 'eu', 'tax': 20}", "{'region': 'eu', 'tax': 20}"),
        ("Part(name='washer', qty=0)", "Tool(name='washer', qty=0)", "Tool(name='washer', qty=0)"),
        ("(1000, 2000, 3000, 4000)", "(1000, 2000, 3001, 4000)", "(1000, 2000, 3001, 4000)"),
        ("1234567890123456789012345", "1234567890123456789012346", "1234567890123456789012346"),
    ],
)
def test_a_later_row_shows_how_it_differs_from_the_first(first, later, shown):
    assert first_page([first, *[later] * 60])[1] == shown


def test_rows_that_all_fit_are_whole():
    texts = [f"Part(name='washer', qty={qty})" for qty in range(3)]
    assert first_page(texts) == texts


def test_a_page_holds_twice_the_rows():
    texts = [f"Order(id={id}, status='open', currency='EUR', rate=1.21)" for id in range(40)]
    assert len(first_page(texts)) >= 2 * len(first_page(texts, Entries))


def test_a_plan_may_expect_a_row_whole_or_in_either_short_form():
    first, later = (preview(Value(f"Order(status='open', currency='EUR', city='Lisbon', id={id})")) for id in (1, 2))
    (cell,) = unpacked(Rows([[first], [later]]))[1]
    assert later.tight != later.roomy
    assert {judge(it, cell) for it in (later.roomy, later.tight, "Order(id=2, …)")} == {Truth.YES}
    assert judge(first.roomy, cell) is Truth.NO
