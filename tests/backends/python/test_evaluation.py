"""An expression means what it would on the stopped line, and one that is only looked at assigns nothing."""

import sys
from collections import defaultdict
from pathlib import Path

from dea.backends.python.inside.plain_reads import only_reads


def test_names_mean_what_they_do_in_the_class_and_the_function(dea, debug):
    source = """
        floor, calls, late = 100, 0, "global"
        def count():
            global calls
            calls += 1
        class Base:
            def kind(self): return "base"
        class Tank(Base):
            litres = 5
            sizes = [1, 2]
            ready = True  # @body
            def __init__(self): self.__level = 30
            def kind(self, readings=(3, 9), floor=4):
                def check():
                    return self.__level  # @inner
                check()
                late = 1  # @method
                return floor
        print(Tank().kind(), calls)
    """
    conditions = {"body": "litres == 5", "inner": "self.__level == 30", "method": "any(it > floor for it in readings)"}
    program, stop = debug(source, *(f"app.py:/@{mark}/ if {test}" for mark, test in conditions.items()))
    assert (stop["reason"], stop["vars"]) == ("breakpoint", {"litres": "5", "sizes": "[1, 2]"})
    assert dea.value("[litres * it for it in sizes]") == "[5, 10]"

    assert dea.run_continue()["at"].endswith(f":{program.line('inner')} check")
    assert dea.value("self.__level") == "30"
    assert dea.state_eval(expr="self.__level", assign="31")["changed"] == {"self._Tank__level": ["30", "31"]}

    stop = dea.run_continue()
    assert (stop["reason"], stop["src"]) == ("breakpoint", "late = 1  # @method")
    assert dea.value("super().kind()") == "'base'"
    assert dea.value("[it for it in readings if it > floor]") == "[9]"
    assert dea.value("calls, count(), calls") == "(0, None, 1)"
    assert "UnboundLocalError" in dea.refuses("eval_failed", "state_eval", expr="late")["message"]

    dea.refuses("eval_failed", "state_inspect", path="floor = 0")
    dea.refuses("bad_argument", "state_inspect", path="(floor := 0)")
    dea.refuses("bad_argument", "breakpoint_set", at=f"{program.source}:/return floor/", condition="(floor := 0)")
    for capture in ("floor = 0", "(floor := 0)"):
        dea.refuses("bad_argument", "breakpoint_set", at=f"{program.source}:/return floor/", capture=[capture])
    assert dea.run_continue()["out"] == "4 1\n"


def test_looking_sets_off_no_finalizer_and_a_path_that_runs_code_has_its_delta(dea, debug):
    source = """
        import collections, dataclasses, gc, threading
        @dataclasses.dataclass
        class Row:
            name: str
        class Lazy:
            loads = 0
            @property
            def total(self):
                self.loads += 1
            def __repr__(self):
                self.loads += 1
                return "Lazy"
        class Connection:
            def __del__(self):
                print("closed in", threading.current_thread().name)
        def main():
            rows, lazy = [Row(str(n)) for n in range(5000)], {"a": Lazy()}
            seen, threshold = collections.defaultdict(int), gc.get_threshold()
            gc.collect()
            link = Connection(); link.own = link; del link
            print("stopped")  # @stop
            gc.collect()
            print(gc.get_threshold() == threshold)
        main()
    """
    debug(source)
    for path, value in {"len(rows)": "5000", "rows[-1].name": "'4999'", "rows[:1]": "[Row(name='0')]"}.items():
        assert dea.value(path) == value
    assert dea.value("len(list(map(list, [()] * 50_000))), gc.isenabled()") == "(50000, True)"
    assert dea.state_eval(expr="seen['x']")["new"] == {"seen['x']": "0"}
    for path in ("lazy['a'].total", "lazy"):
        reply = dea.state_eval(expr=path)
        assert list(reply.get("changed") or reply["new"]) == ["lazy['a'].loads"]
    assert dea.run_continue()["out"] == "stopped\nclosed in MainThread\nTrue\n"


def test_only_what_runs_no_code_of_the_programs_is_spared_its_snapshots():
    class Node:
        __slots__ = ("next",)
        size = property(id)

    node, rows, counts, day = Node(), [{"a": (1, 2)}], defaultdict(list, a=[]), Path("monday")
    node.next, steps = rows, iter([1])
    plain = ("rows", "node.next[0]['a'][-1]", "len(rows[:5])", "list(counts)[0]", "counts['a']", "type(node)", "day")
    plain += ("next(iter(counts.items()))", "counts.get('b')")
    others = (
        "next(steps)",
        "next(iter(steps))",
        "node.size",
        "counts['b']",
        "rows.pop()",
        "counts[node]",
        "len(node)",
        "(n := 1)",
        "rows += [1]",
        "nope",
    )
    frame = sys._getframe()
    assert [it for it in (*plain, *others) if only_reads(it, frame, {})] == list(plain)
    assert not only_reads("len(rows)", frame, {"len": print})
    assert (list(counts), len(rows), next(steps), day.name) == (["a"], 1, 1, "monday")
