"""`state_eval` with `enter` steps into a call from a stop, and comes back to that stop as it was."""

import pytest

from harness.pythons import VERSIONS, find_python
from harness.soak import size
from harness.subject import need


@pytest.fixture(params=size(("3.9", "3.11", "3.14"), VERSIONS))
def python(request):
    return need(find_python(request.param), f"Python {request.param}")


def test_a_call_is_stepped_through_and_the_old_stop_comes_back(dea, debug):
    source = """
        import asyncio, json, threading
        here, ticks = threading.local(), [0]
        def rate(kind):
            return {"food": 7}[kind]  # @rate
        def price(order):
            net = order["net"]  # @price
            order["seen"] = here.name
            return net + rate(order["kind"])  # @sum
        async def quote(net, wait):
            await asyncio.sleep(wait)  # @quote
            return net * 2
        def tick():
            while True:
                ticks[0] += 1
        def main():
            here.name, order = "main", {"net": 100, "kind": "food"}
            threading.Thread(target=tick, daemon=True).start()
            total = 1  # @stop
            print("total", total)  # @print
            json.loads("{")  # @crash
        main()
    """
    program, first = debug(source)
    ticks = int(dea.value("ticks[0]"))
    inside = dea.state_eval(expr="price(order)", enter=True)
    assert (program.is_at(inside, "price"), inside["reason"]) == (True, "step")
    assert inside["vars"] == {"order": "{'net': 100, 'kind': 'food'}"}
    assert dea.run_step()["new"] == {"net": "100"}
    assert f"{program.at('stop')} main" in dea.state_stack()["frames"].values()

    assert program.is_at(dea.state_eval(expr="rate('toys')", enter=True), "rate")
    failed = dea.run_continue()
    assert (failed["exception"], failed["message"]) == ("KeyError: 'toys'", f"raised at app.py:{program.line('rate')}")
    assert failed["src"] == 'order["seen"] = here.name'

    dea.breakpoint_set(at=program.at("rate"), once=True)
    assert dea.run_continue()["reason"] == "breakpoint"
    assert dea.run_step(kind="out")["returned"] == "7"
    back = dea.run_step(kind="out")
    assert (back["at"], back["returned"], back["base"]) == (first["at"], "107", first["stop"])
    assert back["new"] == {"order['seen']": "'main'"}
    assert int(dea.value("ticks[0]")) - ticks <= 1  # a thread stops at the end of the line that it is in
    assert dea.value("here.name") == "'main'"

    assert "none of your code" in dea.state_eval(expr="len(order)", enter=True)["message"]
    assert "SyntaxError" in dea.refuses("eval_failed", "state_eval", expr="price(", enter=True)["message"]
    dea.refuses("bad_argument", "state_eval", expr="total", assign="2", enter=True)
    assert program.is_at(dea.state_eval(expr="await quote(4, 0)", enter=True), "quote")
    assert dea.run_continue()["returned"] == "8"
    assert program.is_at(dea.run_step(), "print")

    crash = dea.run_continue()
    assert (program.is_at(crash, "crash"), crash["out"]) == (True, "total 1\n")
    assert program.is_at(dea.state_eval(expr="rate(order['kind'])", enter=True), "rate")
    back = dea.run_continue()
    assert (back["at"], back["frame"], back["returned"]) == (crash["at"], crash["frame"], "7")
    assert dea.value("type(__exception__).__name__") == "'JSONDecodeError'"
    assert dea.run_continue()["exit_code"] == 1


def test_a_call_is_entered_from_a_blocked_thread_and_can_be_paused(dea, debug):
    source = """
        import threading
        gate = threading.Event()
        def fetch(key):
            found = key.upper()  # @fetch
            while not gate.is_set():
                pass
            return found
        print(input("waiting"))  # @input
    """
    program, _ = debug(source, wait_for="waiting")
    dea.refuses("wrong_state", "state_eval", expr="fetch('a')", enter=True)
    dea.run_pause()
    assert program.is_at(dea.state_eval(expr="fetch('a')", enter=True), "fetch")
    assert dea.run_continue(input="late\n", timeout=0.2).keys() == {"sid", "state", "pid"}
    assert dea.run_pause()["at"].endswith(" fetch")
    dea.state_eval(expr="gate.set()")
    back = dea.run_continue()
    assert (back["returned"], "out" in back, "thread" in back) == ("'A'", False, False)
    assert dea.run_continue()["out"] == "late\n"
