"""Expressions that need a compiler: through netcoredbg or its recording, and run by a program with no debugger."""

import asyncio
import subprocess

import pytest

from dea.api import DeaError
from dea.backends.dotnet.compiler import Compiler
from dea.backends.dotnet.csharp import SOURCES
from dea.backends.dotnet.expressions import free_names, is_simple
from dea.process.launcher import SessionLauncher
from subjects.netcoredbg import dotnet_root

VALUES = {
    "orders.Where(o => o.Total > limit).Select(o => o.Id)": "[2, 3]",
    "from limit in orders let id = limit.Id group id by limit.Status": "[(Open, [1]), (Paid, [2, 3])]",
    "((Circle)shape).Radius": "1.5",
    "shape is Square square ? 0 : rate + Most + made": "16",
    "none is null && boxed is Status.Paid && Status == Status.Paid": "True",
    '$"{range.Low}-{(Money)range.High:F1} {nameof(limit)} {Twice(made + 1)}"': "1-4.0 limit 2",
    "sizes.Where(it => it.Big).Select(it => new { it.Id, limit }).First()": "{ Id = 2, limit = 100 }",
    "digits[^1] + this.orders[^1].Id": "5",
    "orders.Reverse()": "void",
    "orders.First(o => o.Id > 3)": "!InvalidOperationException: Sequence contains no matching element",
    "Enumerable.Repeat(1, int.MaxValue)": "!InvalidOperationException: It has more than 100000 elements",
}
EFFECTS = {
    "orders.Where(o => o.Total > limit).Select(o => new { o.Id, Sum = orders.Sum(p => p.Total) })": False,
    '(from o in orders group o by o.Status).Count(it => $"{it.Key}".Length > orders[^1].Id)': False,
    "sizes.Any(it => it.Big && shape is Circle)": False,
    "orders.Select(o => Next())": True,
    "orders.Select(o => made++)": True,
    "orders.Select(o => Status)": True,
    'orders.Select(o => "" + o)': True,
    "((IEnumerable<int>)boxed).Count()": True,
    "orders.RemoveAll(o => true)": True,
}
HINTS = {
    "shape.Radius > 0 ? 1 : 0": "cast to the type that has it",
    "limit = 4": "with assign",
    "await Task.Delay(1)": ".Result",
    "orders.Where(o =>": "one C# expression",
    "(int)missing": "state_inspect",
}


def test_compiled_expressions_run_in_the_program(load, project, framework):
    program = load("orders")
    assembly, line = project / program.start["program"], int(program.at("review").rpartition(":")[2])
    names = ("this", "limit", "shape", "boxed", "none", "range", "sizes", "digits")
    site = {"file": str(assembly.with_suffix(".cs")), "line": line, "column": 13, "own": [str(assembly)]}
    site |= {"folders": [str(framework)], "variables": dict.fromkeys(names, "object")}

    async def compile_all():
        launcher, lines, hints, effects = SessionLauncher(), [], [], {}
        compiler = Compiler(launcher)
        try:
            for number, expression in enumerate([*VALUES, *EFFECTS, *HINTS]):
                files = {"output": str(project / f"E{number}.dll"), "support": str(SOURCES / "Evaluation.cs")}
                try:
                    found = await compiler.ask("expression", expression=expression, **site, **files)
                    lines.append("\t".join([files["output"], *(it["name"] for it in found["inputs"])]))
                    effects[expression] = not found["onlyReads"]
                except DeaError as error:
                    hints.append(f"{error.code} {error.message}: {error.hint}")
        finally:
            await launcher.close()
        return lines[: len(VALUES)], hints, {it: effects.get(it) for it in EFFECTS}

    lines, hints, effects = asyncio.run(compile_all())
    assert effects == EFFECTS
    for hint, wanted in zip(hints, HINTS.values(), strict=True):
        assert (hint.split()[0], wanted in hint) == ("eval_failed", True), hint
    command = [dotnet_root() / "dotnet", assembly]
    shown = subprocess.run(command, input="\n".join(lines), capture_output=True, text=True, check=True).stdout
    assert [it.partition(". Add")[0] for it in shown.splitlines()] == list(VALUES.values())


def test_compiled_expressions(netcoredbg, load):
    dea, orders = netcoredbg, load("orders")
    last = f"{orders.at('each')} if orders.All(o => o.Total <= order.Total)"
    rows = f"{orders.at('each')} capture new {{ Rank = orders.Count(o => o.Id <= order.Id) }}.Rank"
    dea.session_start(**orders.start, stdin="", breakpoints=[last, rows], timeout=100)
    assert (dea.value("order.Id"), [row[-1] for row in dea.trace_query()["rows"]]) == ("3", ["1", "2", "3"])
    for expression, value in {
        "orders.Where(o => o.Total > limit).Select(o => o.Id / 10.0)": "[0.2, 0.3]",
        "(Circle)shape": "Circle { Radius = 1.5 }",
        '$"{none ?? "-"} {boxed} {digits[^1]} {range.High}"': '"- Paid 2 4"',
        "order.Status == Status.Open": "false",
        "Next() + Math.Max(1, 2L)": "9",  # netcoredbg would make the first call, and fail at the second
    }.items():
        assert dea.state_eval(expr=expression, timeout=60)["value"] == value
    path = next(iter(dea.state_inspect(path="sizes.Where(it => it.Big)")["vars"]))
    assert dea.value(f"{path}.Id") == "2"
    assert dea.state_eval(expr="limit", assign="orders.Max(o => o.Id)")["value"] == "3"
    assert dea.refuses("eval_failed", "state_eval", expr="(Square)shape")["message"].startswith("InvalidCastException")


def test_queries(sharpdbg, load):
    dea, loop = sharpdbg, load("loop")
    stop = f"{loop.at('add')} if Enumerable.Range(0, count).Count(it => it < index) == 1"
    dea.session_start(**loop.start | {"backend": "sharpdbg"}, breakpoints=[stop], timeout=100)
    assert dea.state_eval(expr="Enumerable.Range(index, 2).Select(it => it * item)", timeout=60)["value"] == "[2, 4]"


@pytest.mark.parametrize(
    ("expression", "simple"),
    [
        *(
            (it, True)
            for it in ("a?.b?[0] ?? c", "(a + b) * (c)", 'a.Find("=> (int)x ? $")', "x is not null", "(a) - b")
        ),
        *((it, False) for it in ("(int)x", "a ? b : c", "a[1..]", "a.Sum()", "F() + 1", "F(G())", "x is null or 0")),
    ],
)
def test_the_adapter_gets_only_what_it_cannot_leave_half_done(expression, simple):
    assert is_simple(expression) == simple


def test_a_condition_is_not_about_its_own_lambda_parameters():
    assert free_names("all.Any(n => n > least) && all.Zip(all, (a, b) => a < b)") == {"all", "Any", "least", "Zip"}
