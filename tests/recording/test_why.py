"""What `trace_why` is asked about, and what its first page then says."""

from dea.testing import serve
from harness.answers import lines, write

PAYROLL = """
    RATES = {"day": 20, "night": 30}
    def rate(shift):
        return RATES.get(shift, 0)
    def pay(hours, shift):
        if hours > 12:
            shift = "long " + shift
        return hours * rate(shift)
    for n in range(300):
        print(f"worker {n} gets {pay(13 if n == 211 else 8, 'day')} today")
    """


def test_output_leads_to_the_odd_branch_and_the_default(shared, record):
    record(PAYROLL)
    for question in ({"output": "worker 211 "}, {"output": "211 gets 0", "expected": "worker 211 gets 260 today"}):
        found = shared.trace_why(**question)["why"]
        assert {3, 5, 6} <= set(lines(found)), found
        assert "(the default); shift='long day'" in found[lines(found).index(3)]
    assert lines(found)[0] == 7, "it made the characters that differ"
    assert "pay#300" in str(shared.trace_why()["why"]), "after the exit, it is about the last output"
    assert "No output matches" in shared.refuses("not_found", "trace_why", output="nobody")["message"]
    shared.refuses("not_found", "trace_why", value="123456")
    shared.refuses("bad_argument", "trace_why", output="(")
    shared.refuses("bad_argument", "trace_why", value="0", expr="hours")


def test_a_line_that_ran_and_one_that_did_not(shared, record):
    record(PAYROLL + "def unused():\n        return 1\n")
    ran = shared.trace_why(line="app.py:6")
    assert ran["ran"]
    assert ran["why"][0] == "app.py:5 pay#212 if hours > 12 → True; hours=13"
    passed = shared.trace_why(line="app.py:6", call="pay#1")
    assert not passed["ran"]
    assert passed["why"][0] == "app.py:5 pay#1 if hours > 12 → False; hours=8"
    assert shared.trace_why(line="app.py:11")["why"] == ["app.py:11 unused was not called"]
    assert lines(shared.trace_why(expr="shift", call="pay#212")["why"])[0] == 6
    shared.refuses("not_found", "trace_why", expr="nothing", call="pay#1")


def test_an_early_odd_pass_among_a_few_hundred_comes_right_after_the_total(shared, record):
    record(
        """
        def price(n):
            if n == 37:
                return n * 10
            return n + 1
        class Till:
            cents = 1
        till, total, rounded = Till(), 0, 2
        for n in range(200):
            total += price(n)
            till.cents = till.cents + price(n)
            rounded = round(rounded + price(n), 2)
        print(total, till.cents, rounded)
        """
    )
    for value in ("20432", "20433", "20434"):
        assert {2, 3} & set(lines(shared.trace_why(value=value)["why"])[:3]), value


def test_one_odd_pass_among_very_many_is_on_the_first_page(shared, record):
    reply = record(
        """
        class Till:
            cents = 0
        def price(n):
            if n == 31_337:
                return n * 10
            return n
        till, total, kept = Till(), 0, []
        for n in range(50_000):
            total += price(n)
            till.cents += price(n)
            kept.append(price(n))
        print(sum(kept), till.cents + 1, total + 2, sum(map(price, range(50_000))) + 3)
        """,
        why="1250257033",
    )
    for found in (reply, *(shared.trace_why(value=str(1250257033 + it)) for it in (1, 2, 3))):
        assert 5 in lines(found["why"]), found
    assert "×50000" in str(shared.whole(shared.trace_why(expr="total")))


def test_a_value_is_found_as_it_was_printed(shared, record):
    record("""
        from decimal import Decimal
        from enum import Enum
        class State(Enum):
            PAID = 1
        price = Decimal("9.95") * 2
        ratio = 2 / 3
        word = "ab" * 2
        state = State(1)
        page = "<b>" + word.upper() + "</b>"
        first, second = 7000 + 351, int("7351")
        again = 7350 + len(state.name[:1])
        print(f"{ratio:.2f}", [price])
        """)
    for value, line in {
        "19.90": 5,
        "Decimal('19.90')": 5,
        "0.67": 6,
        "abab": 7,
        "'abab'": 7,
        "State.PAID": 8,
        "b>ABAB": 9,
    }.items():
        assert line in lines(shared.trace_why(value=value)["why"][:2]), value
    twice = shared.trace_why(value="7351")
    assert (lines(twice["why"])[0], twice["total"]) == (11, 3)


def test_a_failed_assertion_follows_only_what_differs(shared, record):
    reply = record(
        """
        def name(user):
            return user.title()
        def age(year):
            return 2000 - year
        def profile(user, year):
            return {"name": name(user), "facts": [age(year), len(user) * 2]}
        def test_profile():
            assert profile("ada", 1990) == {"name": "Ada", "facts": [36, 6]}
        """,
        command="python -m pytest -q app.py",
        why="?",
    )
    assert reply["test"] == "app.py::test_profile"
    found = lines(shared.whole(reply)["why"])
    assert found[0] == 4
    assert 2 not in found


def test_a_stop_is_asked_about_as_the_program_goes_on(shared, record):
    text = """
        def forget(table, key):
            del table[key]
        def main():
            table = {"a": 1, "b": 2}
            size = len(table)
            size *= 2
            forget(table, "b")
            return table["b"] + size
        main()
        """
    record(text, breakpoints=["app.py:6"])
    assert lines(shared.trace_why()["why"])[0] == lines(shared.trace_why(expr="size")["why"])[0] == 5
    assert shared.run_continue()["exception"] == "KeyError: 'b'"
    assert lines(shared.trace_why(expr="size")["why"])[0] == 6
    for question in ({}, {"expr": "table['b']"}):
        assert shared.trace_why(**question)["why"][0].startswith("app.py:2 forget#1 del table[key]")
    shared.refuses("bad_argument", "trace_why", expr="size + 1")


def test_a_value_is_followed_into_other_modules_and_processes(shared, record):
    write(shared.project / "settings.py", "FACTOR = 1 + 2\nOTHER = 1 + 2\n")
    reply = record(
        """
        import multiprocessing
        from settings import FACTOR
        def work(n):
            return n * FACTOR
        if __name__ == "__main__":
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                print(sum(pool.map(work, [1000, 2000])))
        """,
        why="9000",
    )
    found = shared.whole(reply)["why"]
    assert "(from other processes)" in found[0]
    assert found[lines(found).index(4)].endswith("?")
    assert lines(found, "settings.py") == [1]
    assert shared.trace_calls(function="work")["calls"] == ["work#1 (n=1000) → 3000", "work#2 (n=2000) → 6000"]


def test_a_write_by_a_library_is_not_blamed_on_an_earlier_one(shared, record):
    record("""
        import operator
        table = {"a": 1 + 1}
        operator.setitem(table, "a", 7351)
        print(table["a"])
        """)
    assert "set by code that is not recorded" in shared.trace_why(value="7351")["why"][0]


def test_credentials_are_masked(shared, record):
    record("""
        def login(user, password):
            word = password + ""
            return len(word) + 7000
        print(login("ada", "".join(["hunter2", "Xq93", "lkjP"])))
        """)
    answers = (
        shared.trace_calls(function="login"),
        shared.trace_calls(call="login#1"),
        shared.whole(shared.trace_why()),
    )
    assert "hunter2Xq93" not in str(answers)
    assert all("<secret" in str(it) for it in answers)


def test_a_part_of_printed_data_is_followed_alone(shared, record):
    write(shared.project / "limits.py", "MOST = 10\ndef load():\n    global MOST\n    MOST = 100\n")
    record("""
        import json, logging, limits
        from limits import MOST
        size = len("abc") + 2
        count = len("ab") * 2
        report = {"size": size, "parts": [{"count": count}]}
        print("plain:", report)
        print(json.dumps(report, indent=1))
        logging.warning("%s of %d done", size, count)
        limits.load()
        """)
    for question in (
        {"output": "plain", "expected": "{'size': 5, 'parts': [{'count': 9}]}"},
        {"output": '"count": 4'},
        {"value": '"count": 4'},
        {"value": "4", "expected": "5"},
        {"output": "done", "expected": "5 of 9 done"},
    ):
        found = lines(shared.trace_why(**question)["why"])
        assert (found[0], 3 in found) == (4, False), question
    stale = shared.trace_why(expr="MOST")["why"]
    assert (lines(stale), 4 in lines(stale, "limits.py")) == ([2], True)
    assert "is not there" in shared.trace_why(expr="report['other']")["message"]


def test_what_did_not_happen_is_led_back_to_the_test_that_kept_it_from_that(shared, record):
    reply = record(
        """
        import unittest
        class Gate:
            def check(self, n):
                self.__last = n + 1
                match n:
                    case int():
                        pass
                    case 0:
                        print("zero")
                if n < 0:
                    raise ValueError(n)
                if n > 5:
                    word = "many"
                return word if n else None
        with unittest.TestCase().assertRaises(UnboundLocalError):
            Gate().check(1)
        with unittest.TestCase().assertRaises(ValueError):
            Gate().check(0)
        """,
        why="?",
    )
    assert reply["why"][0] == "app.py:10 check#2 if n < 0 → False; n=0"
    assert lines(shared.trace_why(line="app.py:9")["why"])[0] == 6
    assert {12, 14} <= set(lines(shared.trace_why(call="check#1")["why"]))
    assert lines(shared.trace_why(expr="self.__last", call="check#1")["why"])[0] == 4


def test_a_stop_in_a_call_whose_beginning_is_dropped(tmp_path):
    write(
        tmp_path / "app.py",
        """
        def main(first):
            total = 0
            for n in range(60_000):
                total += n % 7
            assert total == first
        main(4)
        """,
    )
    with serve(tmp_path, env={"DEA_MAX_RECORDING": "1000000"}) as dea:
        found = dea.whole(dea.session_start(program="app.py", why="?"))["why"]
        assert 4 in lines(found)
        assert "+ rounds" in str(found)
        assert "dropped" in dea.trace_why(expr="first")["message"]
        assert "is kept" in dea.refuses("not_found", "trace_calls", function="main")["message"]


def test_a_missing_line_of_output_a_mock_and_a_failure_in_a_comprehension(shared, record):
    record("""
        from unittest import mock
        for name, n in [("a", 1), ("b", 0), ("c", 2)]:
            if n:
                print("row", name)
        def check(api):
            text = "3" + " new"
            api.send(text)
            api.send.assert_called_once_with("2 new")
        check(mock.Mock())
        """)
    assert 6 in lines(shared.trace_why()["why"])
    missing = shared.trace_why(output="row", expected="row a\nrow b\nrow c")["why"]
    assert missing[0].startswith("app.py:3 if n → False")
    failed = record('text = "3" + "x"\nother = "4" + ""\nprint(sum(int(it) for it in [other, text]))', why="?")
    assert (1 in lines(failed["why"]), 2 in lines(failed["why"])) == (True, False)
    assert 1 in lines(record("code = len('a') - 1\nraise SystemExit(code)", why="?")["why"])


def test_a_library_call_shows_and_not_the_lambda_on_its_line(shared, record):
    record(
        """
        ranked = sorted([5, 30, 200], key=lambda it: str(it))
        print("top", ranked[-1])
        """
    )
    assert "ranked = sorted(" in " ".join(found := shared.trace_why(output="top")["why"])
    assert "not recorded" not in str(found)
    assert "×" not in str(found), "it was sorted once"


def test_how_the_program_came_to_its_stop_is_not_why_a_variable_has_its_value(shared, record):
    record(
        """
        LIMIT = 3 + 4
        def down(n):
            if n == 0:
                raise ValueError
            down(n - 1)
        down(2)
        """
    )
    assert lines(shared.trace_why(expr="LIMIT")["why"]) == [1]


def test_neither_an_import_nor_a_default_factory_takes_an_entry(shared, record):
    record(
        """
        from dataclasses import dataclass, field
        from math import floor
        @dataclass
        class Order:
            prices: list = field(default_factory=list)
        order = Order()
        order.prices.append(2.5)
        print(floor(sum(order.prices)))
        """
    )
    found = shared.whole(shared.trace_why())["why"]
    assert 7 in lines(found)
    assert 2 not in lines(found)
    assert "not recorded" not in str(found)
