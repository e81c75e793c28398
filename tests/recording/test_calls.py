"""`trace_calls`, and `trace_diff` on recordings."""

import pytest

from harness.answers import lines, write

SHOP = """
    import sys, time
    class Cart:
        def total(self, prices):
            total = 0
            for price in prices:
                if price < 0:
                    raise ValueError(price)
                total += tax(price)
            return total
    class Bill:
        def total(self):
            time.sleep(0.05)
    def tax(price):
        return price * 2 if price < int(sys.argv[1]) else price
    prices = []
    for n in range(20):
        prices[:] = [n, -1] if n == 15 else [n, 500 if n == 7 else 1]
        try:
            Cart().total(prices)
        except ValueError:
            Bill().total()
    """


@pytest.fixture
def shop(record):
    return record(SHOP, command="python app.py 100")


def test_the_tree_folds_and_counts(shared, shop):
    assert shared.trace_calls() == {
        "total": 60,
        "calls": ["Cart.total#1 ×20", "tax#1 ×39 in Cart.total", "Bill.total#1"],
    }
    assert shared.trace_calls(sort="time")["calls"][0].startswith("Bill.total#1 ")
    assert shared.trace_calls(function="Bill.total", where="ms >= 49")["total"] == 1
    assert "Bill.total, Cart.total" in shared.refuses("ambiguous", "trace_calls", function="total")["hint"]
    assert "tax" in shared.refuses("not_found", "trace_calls", function="tux")["hint"]
    assert "#1 to #39" in shared.refuses("not_found", "trace_calls", call="tax#40")["hint"]
    shared.refuses("bad_argument", "trace_calls", function="tax", where="cost > 1")


def test_calls_have_the_values_of_their_moment(shared, shop):
    calls = shared.trace_calls(function="Cart.total", where="returned > 500 or exception != ''")
    assert calls == {
        "total": 2,
        "calls": ["Cart.total#8 (prices=[7, 500]) → 514", "Cart.total#16 (prices=[15, -1]) raised ValueError(-1)"],
    }
    whole = shared.whole(shared.trace_calls(call="app.py:Cart.total#-13"))
    assert whole["call"].startswith("Cart.total#8 ")
    assert lines(whole["lines"]) == [4, 5, 6, 8, 9]
    assert whole["lines"][3] == "app.py:8 total += tax(price) → 514 ×2, first 14 [tax#15 ×2]"
    assert shared.whole(shared.trace_calls(call="Cart.total#16"))["lines"][-1].endswith("raised ValueError(-1)")


def test_two_calls_part_at_a_branch(shared, shop):
    parted = shared.trace_diff(a="Cart.total#7", b="Cart.total#8")
    assert parted["at"] == "app.py:14 tax"
    assert parted["changed"] == {"price < int(sys.argv[1])": ["True", "False"], "price": ["1", "500"]}
    alike = shared.trace_diff(a="Cart.total#2", b="Cart.total#3")
    assert alike["changed"] == {"prices": ["[1, 1]", "[2, 1]"]}
    assert lines(shared.trace_diff(a="Cart.total#16")["only"]) == [7, 6]
    shared.refuses("not_found", "trace_diff", a="Bill.total#1")


def test_two_runs_part_at_a_branch_though_the_file_has_moved(shared, shop, record):
    assert "at" not in shared.trace_diff(a=shop["sid"], b=shared.session_restart()["sid"])
    record("\n    # a new line" + SHOP, command="python app.py 12")
    parted = shared.trace_diff()
    assert (parted["at"], parted["changed"]["int(sys.argv[1])"]) == ("app.py:14 tax", ["100", "12"])


def test_a_session_without_a_recording_says_how_to_get_one(shared):
    write(shared.project / "plain.py", "print(1)\n")
    shared.session_start(program="plain.py")
    assert "record=true" in shared.refuses("wrong_state", "trace_calls")["hint"]
    shared.end_sessions()


def test_caught_exceptions_closed_generators_and_recursion(shared, record):
    record("""
        class Reader:
            def __init__(self, text):
                try:
                    self.number = int(text)
                except ValueError:
                    self.number = 0
        def ones():
            yield 1
        def down(n):
            return down(n - 1) if n else 0
        Reader("x"), next(ones()), down(5)
        """)
    found = shared.trace_calls(call="Reader#1")["lines"]
    assert lines(found) == [4, 5, 6]
    assert "raised ValueError" in found[0]
    assert shared.trace_calls(function="ones")["calls"] == ["ones#1 () was closed"]
    assert "if n → False" in str(shared.trace_diff(a="down#-1")["only"])
