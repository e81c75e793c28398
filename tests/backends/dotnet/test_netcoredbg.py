"""Each of these runs on the real netcoredbg where there is one, and everywhere on a recording of it."""

from harness.subject import DEMOS
from subjects.netcoredbg import compile_csharp


def test_reference_task(netcoredbg, copy):
    dea = netcoredbg
    copy(DEMOS / "csharp_offbyone", "demo")
    stop = dea.session_start(program="demo/buggy.csproj", breakpoints=["buggy.cs:9 if index == 4096"], timeout=100)
    value, step, end = dea.state_eval(expr="index - 1"), dea.run_step(), dea.session_terminate()
    assert stop["vars"] == {"index": "4096", "item": "4096", "total": "8386560"}
    assert (value["value"], step["changed"]) == ("4095", {"item": ["4096", "4095"]})
    assert sum(reply.tokens for reply in (stop, value, step, end)) <= 170


def test_values(netcoredbg, load):
    dea, shop = netcoredbg, load("shop")
    assert dea.whole(dea.session_start(**shop.start, breakpoints=[shop.at("values")]))["vars"] == {
        "cart": 'Cart<Item> { Items = [Item { Name = "tea", Price = 2.5 }], Owner = "Ada" }',
        "stock": '{"tea": 3, "jam": 1}',
        "counts": "[1, 2, 3]",
        "sizes": "[Large]",
        "none": "null",
        "some": "4",
        "tags": '["new"]',
        "queue": "[1, 2]",
        "stack": "[2, 1]",
        "pair": '(1, "a\\"b")',
        "day": "01:02:03",
        "boxed": "'x'",
        "note": "{ Id = 7 }",
    }
    assert dea.run_step()["changed"] == {'stock["jam"]': ["1", "5"]}
    assert dea.run_step()["changed"] == {"cart.Items[0].Price": ["2.5", "3"]}
    assert dea.state_inspect(path="stock", start=1)["vars"] == {'stock["jam"]': "5"}
    assert dea.value("cart.Costly") == "1"  # so no view has run the getter


def test_hidden_values(netcoredbg, load):
    dea, till = netcoredbg, load("till")
    shown = dea.whole(dea.session_start(**till.start, breakpoints=[till.at("values")]))["vars"]
    assert (
        shown.items()
        >= {
            "this": 'Till { rate = 19, shop = "north" }',
            "note": '{ Name = "tea", Price = 35 }',
            "days": "{2024-11-23: 1}",
            "bag": "[]",
            "wide": "2x3 [1, 2, 3, 4, 5, 6]",
            "sale": "Sale { Id = 22, Row.Id = 11 }",
        }.items()
    )
    for path, pair in {
        "sum": ["0.3", "0.30000000000000004"],
        "this.rate": ["19", "20"],
        "(sale as Row).Id": ["11", "12"],
        "days._entries[0/*2024-11-23*/].value": ["1", "2"],
    }.items():
        step = dea.run_step()
        assert (step["changed"], step["unknown"], dea.value(path)) == ({path: pair}, ["query"], pair[1])
    assert list(dea.run_step()["changed"]) == ["name"]
    assert [dea.value(it) for it in ("rate + wide.Length", "shop[shop.Length - 1]")] == ["26", "'h'"]


def test_lengths_lambdas_and_callbacks(netcoredbg, load):
    dea, till = netcoredbg, load("till")
    stop = dea.session_start(**till.start, breakpoints=[f"{till.at('text')} if text != null && text.Length == 5"])
    assert (stop["reason"], dea.value("numbers[numbers.Length - 1]"), dea.value("text")) == (
        "breakpoint",
        "15",
        '"three"',
    )
    dea.refuses("not_found", "breakpoint_set", at=till.at("gap"))
    dea.refuses("bad_argument", "breakpoint_set", at=f"{till.at('show')} if n++ > 0")
    for rest in ("", " capture n", " capture numbers[0]"):
        dea.breakpoint_set(at=till.at("lambda") + rest)
    assert [dea.run_continue()["vars"].get("n") for _ in range(3)] == [None, "14", "15"]
    assert [it["hits"] for it in dea.breakpoint_list()["breakpoints"]] == [1, 3, 2, 1]
    dea.run_continue(to=till.at("show"))
    dea.breakpoint_set(at="watch:n")
    stop = dea.run_continue()
    assert ("gone" in stop["message"], "changed" in stop) == (True, False)


def test_loops(netcoredbg, load):
    dea, till = netcoredbg, load("till")
    stop = dea.session_start(**till.start, breakpoints=[till.at("header")])
    assert stop["vars"] == {"sizes": "[1, 2]", "token": "{not cancelled}", "log": '""'}
    assert dea.run_step()["new"] == {"size": "1"}
    assert dea.run_continue(to=f"{till.at('parse')} if size == 2")["vars"].keys() == {"size", *stop["vars"]}
    step = dea.run_step()
    assert (step["new"], "unknown" in step) == ({"extra": "3"}, False)


def test_exception_in_the_framework(netcoredbg, load):
    till = load("till")
    stop = netcoredbg.whole(netcoredbg.session_start(**till.start))
    assert (till.is_at(stop, "price"), stop["vars"]) == (True, {"sku": '"cake"'})
    assert netcoredbg.value("tripled", frame=stop["frame"] + 1) == "[42, 45]"


def test_evaluation(netcoredbg, load):
    dea, shop = netcoredbg, load("shop")
    dea.session_start(**shop.start, breakpoints=[shop.at("names")])
    assert dea.state_eval(expr="names[0]", assign='"Cy"')["changed"] == {"names[0]": ['"Bo"', '"Cy"']}
    assert "ArgumentOutOfRange" in dea.refuses("eval_failed", "state_eval", expr="names[5]")["message"]
    assert list(dea.state_inspect(scope="args")["vars"]) == ["this", "names", "limit"]
    assert next(iter(dea.state_machine(what="modules")["modules"].items())) == ("shop.dll", "symbols")


def test_function_breakpoints(netcoredbg, load):
    dea, shop = netcoredbg, load("shop")
    names = {"times": "Add(T, System.Int32)", "names": "Cart<T>.Add( List<String> , int? )", "map2": "Map<A,B>"}
    names |= {"local": "Twice", "async": "Shop.Program.Fetch"}
    reply = dea.session_start(**shop.start, breakpoints=list(names.values()))
    for number, mark in enumerate(names, 1):
        assert (reply["bp"], shop.is_at(reply, mark)) == (number, True)
        reply = dea.run_continue()
    assert reply["exit_code"] == 0


def test_await(netcoredbg, load):
    shop = load("shop")
    netcoredbg.session_start(**shop.start, breakpoints=[shop.at("await")])
    step = netcoredbg.run_step()
    assert (shop.is_at(step, "resumed"), step["base"], "thread" in step) == (True, 1, True)


def test_exceptions(netcoredbg, load):
    dea, shop = netcoredbg, load("shop")
    thrown = dea.session_start(**shop.start, args=["fatal"], breakpoints=["throw:InvalidOperationException"])
    assert (thrown["bp"], thrown["exception"], shop.is_at(thrown, "throw")) == (1, "SoldOut: no tea", True)
    assert thrown["message"].startswith("caused by FormatException")
    assert thrown["message"].endswith(shop.at("parse"))
    fatal = dea.whole(dea.run_continue())  # not where `await` throws it again
    assert ("bp" in fatal, "vars" in fatal, fatal["message"].split(";")[0]) == (False, False, "unhandled")
    assert dea.run_continue()["signal"] == "SIGABRT"


def test_failed_start(netcoredbg, load):
    refused = netcoredbg.refuses(
        "launch_failed", "session_start", **load("spin").start, env=["DOTNET_EnableDiagnostics=0"]
    )
    assert "the runtime did not answer" in refused["message"]


def test_conditions_and_hit_counts(netcoredbg, load):
    dea, loop = netcoredbg, load("loop")
    stop = dea.session_start(
        **loop.start, breakpoints=[f"{loop.at('add')} if indx == 3", f"{loop.at('double')} hits 3"]
    )
    assert (stop["reason"], stop["bp"], "indx" in stop["message"], "err" in stop) == ("condition_error", 1, True, False)
    dea.breakpoint_remove(id=1)
    assert dea.run_continue()["vars"]["index"] == "2"


def test_line_ends(netcoredbg):
    """C# also ends a line at U+0085, U+2028 and U+2029. It agrees with editors on a CR, a form feed and a mark."""
    source = netcoredbg.project / "ends.cs"
    source.write_bytes(
        '\ufeffclass Ends { static void Main() {\r\n\fvar note = @"a\x85b\u2028c\u2029d";\rint total = 41;\n'
        "total = Twice(total);\n}\nstatic int Twice(int n) {\nreturn 2 * n; } }".encode()
    )
    stop = netcoredbg.session_start(program=compile_csharp(source).name, breakpoints=["ends.cs:/= Twice/", "Twice"])
    assert (stop["at"], stop["vars"]["total"]) == ("ends.cs:4 Ends.Main", "41")
    assert [netcoredbg.run_continue()["at"], netcoredbg.run_step()["src"]] == [
        "ends.cs:6 Ends.Twice",
        "return 2 * n; } }",
    ]
