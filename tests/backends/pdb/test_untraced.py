"""Before Python 3.12, breakpoints are compiled into the code. The program is not traced, and loses no stop by that."""

import subprocess
import sys

import pytest

from harness.pythons import find_python
from harness.soak import size
from harness.subject import need

PROBE = """
def is_traced():
    events = []
    __import__("sys")._getframe().f_trace = lambda *event: events.append(event[1])
    return (
        bool(events))
"""


@pytest.fixture(params=size(["3.11"], ["3.9", "3.10", "3.11"]))
def python(request, write):
    write(PROBE, "probe.py")
    return need(find_python(request.param), f"Python {request.param}")


def test_tracing_lasts_only_for_a_step(dea, debug, python):
    program, stop = debug(
        """
        from probe import is_traced
        def captured(n):
            return is_traced()
        def work():
            print(is_traced())  # @stop
            print(is_traced())
        print(is_traced())
        work()
        print(captured(1), is_traced())  # @stop
        """,
        "captured capture n",
    )
    is_old = "3.9" in python  # there a captured call needs tracing, and so does all that follows a stop
    assert (stop["at"], stop["out"]) == (f"{program.source}:5 work", f"{is_old}\n")
    assert dea.run_step()["out"] == "True\n"
    assert dea.run_continue()["out"] == f"{is_old}\n"
    assert dea.run_continue()["out"] == f"{is_old} {is_old}\n"
    assert dea.trace_query()["rows"] == [[1, 0, "1", str(is_old)]]


def test_a_captured_call_ends_in_each_way_and_its_traceback_is_the_plain_one(dea, write, python):
    program = write("""
        import traceback
        def pick(n):
            try:
                for item in [n]:
                    if n == 1:
                        return item
                {}[n]
            finally:
                if n == 2:
                    return "kept"
        def rows(n):
            yield n
            return 1 / n
        print(pick(1), pick(2), list(rows(1)), next(rows(2)))
        for work in (lambda: pick(3), lambda: list(rows(0))):
            try:
                work()
            except Exception:
                print(traceback.format_exc())
    """)
    dea.session_start(**program.start, runtime=python, breakpoints=["pick capture n", "rows capture n"])
    assert dea.output() == subprocess.check_output([python, dea.project / program.source], text=True)
    table = dea.whole(dea.trace_query())
    assert table["columns"][-2:] == ["returned", "exception"]
    ends = [returned or exception.partition(":")[0] for *_, returned, exception in table["rows"]]
    assert ends == ["1", "'kept'", "1.0", "GeneratorExit", "KeyError", "ZeroDivisionError"]


def test_a_test_module_that_pytest_rewrites_is_not_traced(dea, write):
    write(PROBE, "probe.py")
    test = write("import probe\ndef test_it():\n    traced = probe.is_traced()\n    assert traced  # @it", "test_it.py")
    start = {"module": "pytest", "args": [test.source], "runtime": sys.executable, "timeout": 60}
    for _ in ("compiled", "from pytest's cache"):
        stop = dea.session_start(**start, breakpoints=[test.at("it")])
        assert (stop["reason"], stop["vars"]) == ("breakpoint", {"traced": "False"})
        assert dea.run_continue()["exception"] == "AssertionError: assert False"
        dea.end_sessions()


def test_a_condition_reads_each_kind_of_variable_once_and_its_failure_stops(dea, debug, write):
    source = """
        from probe import is_traced
        LIMIT = 2
        class Order:
            reads = 0
            @property
            def size(self):
                Order.reads += 1
                return 6  # @size
        def outer(order, step):
            def inner(own):
                shared = own
                for n in (1, 2, 3, 0):
                    try:
                        keep = lambda: shared + step + order.reads
                        traced = is_traced()  # @loop
                    finally:
                        pass
            inner(10)
        outer(Order(), 1)
    """
    program = write(source)
    condition = "order.size / n + step == own + LIMIT - shared + len('ab')"
    _, stop = debug(source, f"{program.at('loop')} if {condition}", program.at("size"))
    assert (stop["bp"], dea.value("n, traced, Order.reads")) == (1, "(2, False, 2)")
    stop = dea.run_continue()
    assert (stop["reason"], dea.value("n, Order.reads")) == ("condition_error", "(0, 4)")
    assert "ZeroDivisionError" in stop["message"]
    assert dea.run_continue()["exit_code"] == 0


@pytest.mark.parametrize(
    "copy",
    [
        "types.FunctionType(marshal.loads(marshal.dumps(double.__code__)), {})",
        "setattr(double, '__code__', double.__code__.replace(co_name='twice')) or double",
        "next(types.FunctionType(it, {}) for it in compiled.co_consts if type(it) is types.CodeType)",
    ],
)
def test_a_copy_of_the_code_is_the_plain_one_and_is_hit_too(dea, debug, copy):
    _, stop = debug(f"""
        import marshal, types
        def double(n):
            return n * 2  # @stop
        compiled = compile(open(__file__).read(), __file__, "exec")
        assert double.__code__ in compiled.co_consts
        ({copy})(4)
    """)
    assert (stop["reason"], stop["vars"]) == ("breakpoint", {"n": "4"})


def test_a_breakpoint_is_hit_after_a_recursion_error_that_the_program_survives(dea, debug):
    _, stop = debug("""
        def down():
            down()
        def after(n):
            return n  # @stop
        try:
            down()
        except RecursionError:
            after(1)
    """)
    assert (stop["vars"], "warn" in stop) == ({"n": "1"}, False)


def test_a_breakpoint_in_code_that_is_running_already_is_hit(dea, debug):
    program, _ = debug(
        "def wait():\n    print('up')\n    word = input()\n    return word  # @end\nwait()", wait_for="up"
    )
    dea.breakpoint_set(at=program.at("end"))
    assert dea.run_continue(input="go\n")["vars"] == {"word": "'go'"}


def test_the_programs_own_audit_hook_misses_nothing_and_takes_no_breakpoint(dea, debug):
    debug(
        """
        import sys
        seen = []
        def hook(event, _):
            if event == "mine":  # @stop
                seen.append(event)
        def work():
            sys.addaudithook(hook)  # @stop
            sys.audit("mine")  # @stop
            sys.audit("mine")
        work()
        print(len(seen))
        """,
        "hook capture event",
    )
    dea.run_continue()
    dea.state_eval(expr="sys.audit('mine')")
    assert dea.run_continue()["out"] == "3\n"


def test_threads_lose_and_repeat_no_hit_while_tracing_starts_and_ends(dea, debug):
    debug(
        """
        import threading
        def count(n):
            return n
        def work():
            for n in range(3000):
                count(n)
        threads = [threading.Thread(target=work) for _ in range(3)]
        [it.start() for it in threads]
        [it.join() for it in threads]
        """,
        "count hits %450 if n >= 0",
    )
    while "stop" in dea.run_step() and "stop" in dea.run_continue():
        pass
    assert dea.breakpoint_list()["breakpoints"][0]["hits"] == 9000
