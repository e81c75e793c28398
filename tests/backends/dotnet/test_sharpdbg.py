"""SharpDbg's quirks, on the real one where there is one, and everywhere on recordings of it."""

import contextlib
import json
import os
import subprocess
import sys

import pytest

from dea.backends.dotnet.inside import detach
from harness.subject import DEMOS
from subjects.netcoredbg import compile_csharp, dotnet_root

PARENT = """using System; using System.Diagnostics;
foreach (var name in new[] { "DOTNET_STARTUP_HOOKS", "DOTNET_DefaultDiagnosticPortSuspend" })
    Console.Write($"[{Environment.GetEnvironmentVariable(name)}]");
if (args.Length == 0)
    Process.Start(Environment.ProcessPath, [typeof(Program).Assembly.Location, "child"]).WaitForExit();
"""
CLOSURES = """using System; using System.Threading.Tasks;
class Closures { static async Task Main() {
    for (int i = 0; i < 1; i++) await Task.CompletedTask;
    for (int i = 7; i < 8; i++) Capture(i);
}
static void Capture(int given) {
    int seen = 3;
    Func<int> sum = () => seen + given;
    int Inner(int extra) {
        return extra + seen;
    }
    Inner(1);
} }
"""
ANSWERS_DISCONNECT = """import sys
from wire import read, write
while request := read(sys.stdin.buffer):
    print(request["command"], file=sys.stderr)
    write(sys.stdout.buffer, {"type": "response", "request_seq": request["seq"]})
"""


@pytest.fixture
def start(sharpdbg):
    return lambda **arguments: sharpdbg.session_start(backend="sharpdbg", timeout=100, **arguments)


def built(project, name, text):
    (source := project / f"{name}.cs").write_text(text)
    return compile_csharp(source).name


def test_reference_task(sharpdbg, start, project):
    source = project / "buggy.cs"
    source.write_text("global using System; " + (DEMOS / "csharp_offbyone" / "buggy.cs").read_text())
    stop = start(program=compile_csharp(source).name, breakpoints=["./buggy.cs:9 if index == 4096"])
    value, step = sharpdbg.state_eval(expr="index - 1"), sharpdbg.run_step()
    assert stop["vars"] == {"index": "4096", "item": "4096", "total": "8386560"}
    assert (value["value"], step["changed"]) == ("4095", {"item": ["4096", "4095"]})


def test_conditions_and_hit_counts(sharpdbg, start, load):
    dea, loop = sharpdbg, load("loop")
    assert start(program="loop.dll", stop_on_entry=True)["reason"] == "entry"
    for condition, index in (("indx == 3", "0"), ("9 / (index - 5) > 99", "5")):  # it would pass both in silence
        dea.breakpoint_set(at=loop.at("add"), condition=condition)
        stop = dea.run_continue()
        assert (stop["reason"], stop["vars"]["index"]) == ("condition_error", index)
        dea.breakpoint_remove(id="all")
    dea.breakpoint_set(at=loop.at("add"), hits="%3")
    assert dea.run_continue()["vars"]["index"] == "8"
    dea.breakpoint_set(at=loop.at("double"), condition="index == 59")
    assert dea.run_continue()["vars"]["index"] == "11"
    dea.breakpoint_remove(id=3)
    assert loop.is_at(dea.run_step(count=5), "add")  # over the false condition
    dea.refuses("unsupported", "state_eval", expr="index", assign="1")


def test_no_thread_misses_a_conditional_breakpoint(sharpdbg, start, load):
    threads = load("threads")
    workers = [start(program="threads.dll", breakpoints=[f"{threads.at('work')} if worker > 1"])["vars"]["worker"]]
    sharpdbg.breakpoint_set(at=threads.at("meet"), condition="worker > 9")  # while the other's hit may be queued
    workers.append(sharpdbg.run_continue()["vars"]["worker"])
    assert sorted(workers) == ["2", "3"]


def test_await_and_inner_exceptions(sharpdbg, start, load):
    dea, shop = sharpdbg, load("shop")
    start(program="shop.dll", breakpoints=[shop.at("await"), "throw:SoldOut"])
    step = dea.run_step()
    assert (shop.is_at(step, "resumed"), step["base"]) == (True, 1)
    thrown = dea.whole(dea.run_continue(timeout=100))
    assert (thrown["exception"], thrown["message"].split(":")[0]) == ("SoldOut: no tea", "caused by FormatException")
    assert thrown["message"].endswith(shop.at("parse"))


def test_hidden_fields_and_lambdas(sharpdbg, start, load):
    dea, till = sharpdbg, load("till")
    shown = dea.whole(start(program="till.dll", breakpoints=[till.at("values"), till.at("lambda")]))["vars"]
    assert [shown[name] for name in ("this", "sale", "days")] == [
        'Till { rate = 19, shop = "north" }',
        "Sale { Id = 22, Row.Id = 11 }",
        "{2024-11-23: 1}",
    ]
    assert [dea.run_continue()["vars"].get("n") for _ in range(3)] == [None, "14", "15"]


def test_closures_and_hoisted_locals(sharpdbg, start, project):
    program = built(project, "closures", CLOSURES)
    assert start(program=program, breakpoints=["closures.cs:10"])["vars"] == {"extra": "1", "seen": "3", "given": "7"}
    frames = list(sharpdbg.whole(sharpdbg.state_stack())["frames"].values())
    assert [it.split()[1] for it in frames[:3]] == ["Closures.Inner", "Closures.Capture", "Closures.Main"]
    assert sharpdbg.state_inspect(frame=1)["vars"] == {"given": "7", "seen": "3", "sum": "{Func<int>}"}
    assert sharpdbg.state_inspect(frame=2)["vars"] == {"i": "7"}


def test_a_file_with_an_earlier_namesake_is_refused(sharpdbg, project):
    for folder in ("orders", "users"):
        (project / "twins" / folder).mkdir(parents=True, exist_ok=True)
        (project / "twins" / folder / "Handler.cs").write_text(f"class {folder}_ {{ int Run() => 1; }}")
    (main := project / "twins" / "twins.cs").write_text("return 0;")
    compile_csharp(main, *sorted(main.parent.glob("*/Handler.cs")))
    arguments = {"program": "twins/twins.dll", "backend": "sharpdbg", "breakpoints": ["twins/users/Handler.cs:1"]}
    assert "orders/Handler.cs" in sharpdbg.refuses("unsupported", "session_start", **arguments)["message"]


@contextlib.contextmanager
def running(program, **env):
    """Starts a program outside dea, and waits for its first line."""
    argv, pipes = [dotnet_root() / "dotnet", program], dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen(argv, env=os.environ | env, bufsize=0, **pipes) as process:
        try:
            process.stdout.readline()
            yield process
        finally:
            process.kill()


def test_an_attach_that_fails_in_silence_is_an_error(sharpdbg, load):
    load("spin")
    with running(sharpdbg.project / "spin.dll", DOTNET_EnableDiagnostics="0") as process:
        arguments = {"attach": str(process.pid), "backend": "sharpdbg", "stop_on_entry": True}
        assert "could not attach" in sharpdbg.refuses("launch_failed", "session_start", **arguments)["message"]
        assert process.poll() is None


def test_no_breakpoint_is_set_before_the_attach_has_worked(sharpdbg, start, load):
    spin = load("spin")
    with running(sharpdbg.project / "spin.dll", DOTNET_EnableDiagnostics="0") as process:
        start(attach=str(process.pid))
        assert "could not attach" in sharpdbg.refuses("launch_failed", "breakpoint_set", at=spin.at("tick"))["message"]


def test_a_breakpoint_that_is_set_right_after_an_attach_is_not_passed(sharpdbg_live, load):
    dea, console = sharpdbg_live, load("console")
    with running(dea.project / "console.dll") as process:
        dea.session_start(backend="sharpdbg", attach=str(process.pid), timeout=100)
        assert dea.breakpoint_set(at=console.at("count"))["status"] == "bound"
        process.stdin.write(b"Ada\n")
        assert console.is_at(dea.session_wait(timeout=100), "count")


def test_children_do_not_wait_for_a_debugger(sharpdbg_live, project):
    end = sharpdbg_live.session_start(program=built(project, "parent", PARENT), backend="sharpdbg", timeout=100)
    assert (end["exit_code"], end["out"]) == (0, "[][][][]")


def test_the_adapter_is_told_to_detach_when_the_server_has_gone():
    argv = [sys.executable, detach.__file__, sys.executable, "-c", ANSWERS_DISCONNECT]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(argv, cwd=os.path.dirname(__file__), **pipes) as relay:
        detach.write(relay.stdin, b'{"seq": 1, "command": "threads"}')
        assert json.loads(detach.read(relay.stdout))["request_seq"] == 1
        assert relay.communicate(b"Content-Length: 9\r\n\r\n{", timeout=60) == (b"", b"threads\ndisconnect\n")
    assert relay.returncode == 0
