"""Async callers and results, on each real adapter where there is one, and everywhere on recordings of both."""


def test_results(either):
    dea, load = either
    results = load("results")
    dea.session_start(**results.start, breakpoints=["Find", "Widen", results.at("make"), "Sum", "Results.Ticket"])
    returned = []
    for _ in range(6):
        returned.append(dea.run_step(kind="out").get("returned"))
        if len(returned) < 6:
            dea.run_continue(timeout=100)
    # The last two would change `issued`: one through an iterator, and one through a call.
    assert returned == ["2", "7", 'Line { Name = "TEA", Price = 3 }', "3", None, None]
    assert (dea.value("issued"), len(dea.breakpoint_list()["breakpoints"])) == ("2", 5)
    dea.run_continue(to="Factorial if n == 1")
    assert [dea.run_step(kind="out").get("returned") for _ in range(3)] == ["1", "2", "6"]


def test_async_callers(either):
    dea, load = either
    results = load("results")
    stop = dea.session_start(**results.start, breakpoints=[results.at("price")])
    awaiting = [f"{results.at('checkout')} Results.Checkout", f"{results.at('shop')} Results.Shop"]
    assert stop["callers"] == awaiting
    frames = list(dea.whole(dea.state_stack())["frames"].values())
    assert (frames[1:3], frames[-1]) == (awaiting, f"{results.at('quote')} Results.Main")
    assert dea.state_inspect(frame=1)["vars"] == {"buyer": '"Ada"', "cart": "[4]"}
    assert dea.value("cart[0]", frame=1) == "4"
    assert "not running" in dea.refuses("eval_failed", "state_eval", expr="cart[0] + 1", frame=1)["message"]
    out = dea.run_step(kind="out")
    assert (results.is_at(out, "checkout"), out["returned"], out["callers"]) == (True, "41", awaiting[1:])
    callers = dea.run_continue(to=results.at("twice"))["callers"]  # a task that is no async method
    assert [it.split()[0] for it in callers] == [results.at(mark) for mark in ("pack", "packing", "shop")]
    dea.run_continue(to=results.at("stock"))
    out = dea.run_step(kind="out")  # of a ValueTask, which neither adapter can follow
    assert (out["at"].split()[1], out["returned"]) == ("Results.Restock", "6")
