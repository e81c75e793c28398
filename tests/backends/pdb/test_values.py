import sys

import pytest


def test_no_code_of_the_programs_runs_for_a_view(dea, debug):
    _, stop = debug("""
        touched = []
        class Meta(type):
            def __getattribute__(cls, name): touched.append(name); return super().__getattribute__(name)
        class Trap(metaclass=Meta):
            def __init__(self): object.__setattr__(self, "n", 1)
            def __getattribute__(self, name): touched.append(name)
            def __repr__(self): touched.append("repr")
            def __eq__(self, other): touched.append("eq")
            def __hash__(self): touched.append("hash"); return 1
        class Sneaky(list):
            def __iter__(self): touched.append("iter")
            def __len__(self): touched.append("len")
        def main():
            trap, sneaky, lazy = Trap(), Sneaky([1]), (n for n in range(3))
            keyed = {trap: 1}
            touched.clear()
            sneaky.append(2)  # @stop
            print(touched, list(lazy))
        main()
    """)
    assert stop["vars"] == {
        "trap": "Trap(n=1)",
        "sneaky": "Sneaky([1])",
        "lazy": "<generator <genexpr>>",
        "keyed": "{Trap(n=1): 1}",
    }
    assert dea.run_step()["new"] == {"sneaky[1]": "2"}
    assert dea.state_inspect(path="keyed")["vars"] == {"list(keyed.values())[0]": "1"}
    assert dea.run_continue()["out"] == "[] [0, 1, 2]\n"


def test_looking_keeps_nothing_alive(dea, debug):
    debug("""
        import weakref
        class Thing: pass
        def main():
            things = [Thing()]
            alive = weakref.ref(things[0])
            del things  # @stop
            pass
            print(alive())
        main()
    """)
    dea.state_inspect(path="things")
    assert dea.run_continue()["out"] == "None\n"


def test_assignment_reaches_locals_cells_callers_and_globals(dea, debug):
    debug("""
        level = 0
        def outer():
            cell, plain = 0, 0
            def inner(n):
                return n + cell  # @stop
            return inner(0), plain, level
        print(outer())
    """)
    dea.state_eval(expr="n", assign="1")
    dea.state_eval(expr="cell = 10")
    dea.state_eval(expr="plain", assign="2", frame=1)
    dea.state_eval(expr="level", assign="3")
    dea.state_eval(expr="import math")
    assert dea.value("math.floor(n + 0.5)") == "1"
    assert dea.run_continue()["out"] == "(11, 2, 3)\n"


@pytest.mark.parametrize("hang", ["time.sleep(600)", "re.match('(a+)+b', 'a' * 99)", "[n for n in iter(int, 1) if n]"])
def test_a_hanging_evaluation_is_interrupted(dea, debug, hang):
    debug("import re, time\ndef f(): pass\nf()  # @stop")
    assert "interrupted" in dea.refuses("timeout", "state_eval", expr=hang, timeout=0.25)["message"]
    assert dea.run_continue()["exit_code"] == 0


def test_an_evaluation_that_stays_blocked_in_a_thread_holds_up_only_that_thread(dea, debug):
    debug("""
        import threading, time
        def work():
            reached.set()  # @stop
        def after(): print("main goes on")
        reached = threading.Event()
        threading.Thread(target=work, daemon=True).start()
        input()
        after()
    """)
    assert "still blocked" in dea.refuses("timeout", "state_eval", expr="time.sleep(600)", timeout=0.25)["message"]
    assert dea.value("1 + 1") == "2"
    assert dea.run_continue(input="\n")["out"] == "main goes on\n"


def test_exit_in_an_evaluation_is_only_its_failure(dea, debug):
    debug("import sys  # @stop")
    assert dea.refuses("eval_failed", "state_eval", expr="exit(4)")["message"] == "SystemExit: 4"
    assert dea.run_continue()["exit_code"] == 0


SETUP = """
    import array, collections, dataclasses, datetime, decimal, enum, io, types
    Color = enum.Enum("Color", "RED BLUE")
    Pair = collections.namedtuple("Pair", "x y")
    class Slots:
        __slots__ = ("a", "b")
    def main():
        v = {value}
        {change}  # @change
        pass
    main()
"""


@pytest.mark.parametrize(
    ("value", "change", "delta"),
    [
        (
            "[{'price': 19.5} for _ in range(100_000)]",
            "v[73211]['price'] *= -1",
            {"changed": {"v[73211]['price']": ["19.5", "-19.5"]}},
        ),
        ("[1, 0.0]", "v[:] = True, -0.0", {"changed": {"v[0]": ["1", "True"], "v[1]": ["0.0", "-0.0"]}}),
        ("[float('nan'), 10**30, 'a' * 99]", "v = [float('nan'), 10**30, 'a' * 99]", {}),
        ("[[0] * 2] * 2", "v[0][1] = 5", {"changed": {"v[0][1]": ["0", "5"], "v[1][1]": ["0", "5"]}}),
        ("{'a': 1}; v['self'] = v", "v['a'] = 2", {"changed": {"v['a']": ["1", "2"]}}),
        (
            "{(1, 'k'): 1, Color.RED: 2}",
            "v[Color.BLUE] = v.pop((1, 'k'))",
            {"new": {"v[Color.BLUE]": "1"}, "gone": ["v[(1, 'k')]"]},
        ),
        ("{1, 2}", "v.add(3)", {"changed": {"v": ["{1, 2}", "{1, 2, 3}"]}}),
        ("Pair(1, 2)", "v = v._replace(y=3)", {"changed": {"v": ["Pair(x=1, y=2)", "Pair(x=1, y=3)"]}}),
        ("Slots()", "v.b = Color.RED", {"new": {"v.b": "Color.RED"}}),
        ("collections.deque([1])", "v[0] = decimal.Decimal('1.5')", {"changed": {"v[0]": ["1", "Decimal('1.5')"]}}),
        (
            "collections.OrderedDict(a=1, b=2)",
            "v.move_to_end('a')",
            {"changed": {"v": ["OrderedDict({'a': 1, 'b': 2})", "OrderedDict({'b': 2, 'a': 1})"]}},
        ),
        ("array.array('d', [1, 2])", "v[1] = 9", {"changed": {"v[1]": ["2.0", "9.0"]}}),
        ("bytearray(b'ab')", "v[0] = 99", {"changed": {"v": ["bytearray(b'ab')", "bytearray(b'cb')"]}}),
        ("io.StringIO()", "v.write('x')", {"changed": {"v": ["StringIO('')", "StringIO('x')"]}}),
        (
            "types.SimpleNamespace(on=None)",
            "v.on = datetime.date(2020, 1, 2)",
            {"changed": {"v.on": ["None", "datetime.date(2020, 1, 2)"]}},
        ),
        ("[0] * 4_000_010", "v[-1] = 1", {"unknown": ["v"]}),
    ],
)
def test_deltas(dea, write, value, change, delta):
    program = write(SETUP.replace("{value}", value).replace("{change}", change))
    dea.session_start(**program.start, runtime=sys.executable, breakpoints=[program.at("change")])
    stop = dea.run_step()
    assert {name: stop[name] for name in ("changed", "new", "gone", "unknown") if name in stop} == delta
    for path, (_, after) in stop.get("changed", {}).items():
        assert path == "v" or dea.value(path) == after


def test_an_object_shows_its_fields_in_their_order_and_counts_them_as_fields(dea, debug):
    _, stop = debug("class Row:\n    __slots__ = ('z', 'a')\nrow = Row()\nrow.z, row.a = 1, 'x' * 200\npass  # @stop")
    assert stop["vars"]["row"].startswith("Row(z=1, a='xxx")
    assert stop["vars"]["row"].endswith("… (2 fields)")
    dea.refuses("eval_failed", "state_inspect", path="row.z = 2")


def test_a_change_deep_in_a_long_string_shows(dea, write):
    program = write(
        SETUP.replace("{value}", "'x' * 1_000_000").replace("{change}", "v = v[:500_000] + 'Y' + v[500_001:]")
    )
    dea.session_start(**program.start, runtime=sys.executable, breakpoints=[program.at("change")])
    before, after = dea.run_step()["changed"]["v"]
    assert ("Y" in before, "xYx" in after) == (False, True)
    assert after.endswith("(len 1000000, from 499992)")


def test_two_thousand_names_and_their_changes_come_in_pages(dea, write):
    names = [f"name{n}" for n in range(2000)]
    program = write(f"def f():\n    {' = '.join(names)} = 0\n    {' = '.join(names)} = 1  # @change\n    pass\nf()")
    first = dea.session_start(**program.start, runtime=sys.executable, breakpoints=[program.at("change")])
    second = dea.run_step()
    assert dea.run_continue()["state"] == "exited"
    assert dea.whole(first)["vars"] == dict.fromkeys(names, "0")
    assert dea.whole(second)["changed"] == {name: ["0", "1"] for name in names}


def test_any_text_survives(dea, write):
    program = write(r"""
        import sys
        text = "\udcff\u2028\x00 <|endoftext|> 😀" * 300
        sys.stdout.buffer.write(b"\xff\xfe ok\n")
        pass  # @stop
    """)
    stop = dea.session_start(**program.start, runtime=sys.executable, breakpoints=[program.at("stop")])
    assert stop["out"] == "\\xff\\xfe ok\n"
    assert dea.value("text") == repr("\udcff\u2028\x00 <|endoftext|> 😀" * 300)
