"""Builds and checks, on the real SDK. None of them gets as far as an adapter that works."""

import json
import shutil
import subprocess
import sys

import psutil
import pytest

from dea.api import DeaError, Function, Line, LineNumbers, Target
from dea.backends.dotnet import projects
from dea.backends.dotnet.assemblies import Assemblies
from dea.backends.dotnet.debuggee import DotnetDebuggee
from dea.backends.dotnet.names import source_name
from dea.dap import SourceMap
from dea.testing import serve, survivors
from harness.subject import DEMOS, TESTS
from subjects.netcoredbg import compile_csharp, dotnet_root


def code_of(assembly, warnings=None):
    return Assemblies(
        assembly,
        SourceMap([]),
        LineNumbers(DotnetDebuggee.line_ends),
        (warnings if warnings is not None else []).append,
    )


def test_a_compile_error_comes_before_the_warnings_and_restart_builds_again(dea, copy):
    dotnet_root()
    source = copy(DEMOS / "csharp_offbyone", "broken") / "buggy.cs"
    source.write_text(
        source.read_text().replace("int total = 0;", "int total = 0, spare;").replace("+= item", "+= itme")
    )
    failed = dea.refuses(
        "build_failed", "session_start", program="broken/buggy.csproj", env=["DefineConstants=;;", "PATH"], timeout=100
    )
    assert [line.split()[:2] for line in failed["errors"]] == [
        ["broken/buggy.cs:10", "CS0103"],
        ["broken/buggy.cs:4", "CS0168"],
    ]
    assert "Build FAILED" in dea.output()
    source.write_text(source.read_text().replace("itme", "item +"))
    assert "CS1525" in dea.refuses("build_failed", "session_restart", timeout=100)["errors"][0]


def test_what_is_not_a_dotnet_program_is_refused_before_any_adapter_starts(dea, load, tmp_path):
    load("loop")
    native = shutil.copy(sys.executable, tmp_path / "native.dll")
    for program in (native, shutil.copy(sys.executable, tmp_path / "native")):
        refused = dea.refuses("unsupported", "session_start", program=str(program), backend="netcoredbg")
        assert "is not a .NET assembly" in refused["message"]
    bare = shutil.copy(dea.project / "loop.dll", tmp_path)
    assert "runtimeconfig" in dea.refuses("launch_failed", "session_start", program=bare)["message"]
    framework = {"name": "Microsoft.NETCore.App", "version": "99.0.0"}
    (tmp_path / "loop.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": {"framework": framework}}))
    assert "needs Microsoft.NETCore.App 99.0.0" in dea.refuses("unavailable", "session_start", program=bare)["message"]
    dea.refuses("bad_argument", "session_start", program="loop.dll", options=["profile=http"])


def test_a_process_without_the_clr_and_a_dead_one(dea):
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        attach = {"attach": str(process.pid), "backend": "netcoredbg", "stop_on_entry": True}
        assert "has not loaded .NET" in dea.refuses("unsupported", "session_start", **attach)["message"]
        process.kill()
    dea.refuses("not_found", "session_start", **attach)


def test_capabilities_describe_an_apphost_by_its_dll(dea, load, framework):
    load("loop")
    (dea.project / "loop").write_bytes(b"\x7fELF")
    reply = dea.whole(dea.session_capabilities(program="loop"))
    assert (reply["backend"], reply["target"]["runtime"]) == ("netcoredbg", framework.name)
    assert reply["target"].items() >= {"symbols": "loop.pdb", "adapter": "recorded", "framework": "net10.0"}.items()


def test_an_adapter_that_is_missing_dies_or_babbles(project, load, tmp_path):
    adapter, noted = tmp_path / "adapter", tmp_path / "pid"
    start = load("loop").start
    with serve(project, env={"NETCOREDBG_PATH": str(adapter)}) as dea:
        assert "NETCOREDBG_PATH" in dea.refuses("unavailable", "session_start", **start)["message"]
        for script, cause in (
            ("echo no libssl >&2; exit 3", "code 3: no libssl"),
            ("echo Hello!; sleep 600", "Hello!"),
        ):
            adapter.write_text(f"#!/bin/sh\nsleep 600 & echo $! > {noted}\n{script}\n")
            adapter.chmod(0o755)
            assert cause in dea.refuses("backend_crashed", "session_start", **start)["message"]
            pid = int(noted.read_text())
            assert not survivors([it for it in psutil.process_iter() if it.pid == pid])


def test_a_profile_loses_only_to_what_the_user_gave(tmp_path):
    project = TESTS / "programs" / "csharp" / "web" / "web.csproj"
    plain = Target(root=tmp_path, cwd=tmp_path, env={"GREETING": "inherited"})
    first = projects.as_run(plain, project, tmp_path / "web.dll")
    assert (first.cwd, first.env["GREETING"], first.env["ASPNETCORE_URLS"]) == (
        project.parent,
        "hello",
        "http://127.0.0.1:0",
    )
    given = {"cwd_given": True, "env": {"GREETING": "salut"}, "env_given": ["GREETING", "MOOD"]}
    french = projects.as_run(
        Target(root=tmp_path, cwd=tmp_path, options={"profile": "french"}, **given), project, tmp_path
    )
    assert (french.cwd, french.args) == (tmp_path, ["--title", "two words", "C:\\dir"])
    assert french.env == {"GREETING": "salut", "TOWN": "Lyon", "DOTNET_LAUNCH_PROFILE": "french"}
    with pytest.raises(DeaError, match="No launch profile IIS"):
        projects.as_run(Target(root=tmp_path, cwd=tmp_path, options={"profile": "IIS Express"}), project, tmp_path)


@pytest.mark.parametrize(
    ("name", "marks"),
    [
        ("Add", "one times names"),
        ("Cart.Add(T)", "one"),
        ("Shop.Cart<T>.Add(T item,Int32 times)", "times"),
        ("Add(System.Collections.Generic.List<string?>, Nullable<int>)", "names"),
        ("Map<U>", "map1"),
        ("Map`2", "map2"),
        ("Calls.Twice(int)", "local"),
        ("Program.Fetch", "async"),
        ("art.Add", ""),
        ("Cart<K,V>.Add", ""),
    ],
)
def test_a_methods_name_gives_its_lines(project, load, name, marks):
    shop = load("shop")
    sites = code_of(project / "shop.dll").plan_function(Function(name)).sites
    assert [site.line for site in sites if isinstance(site, Line)] == [shop.line(mark) for mark in marks.split()]


def test_a_breakpoint_that_cannot_bind_says_why(project, load, tmp_path):
    source = shutil.copy(project / load("loop").source, tmp_path / "loop.cs")
    line = Line(str(source), 10)
    assert f"built from {project / 'loop.cs'}" in code_of(project / "loop.dll").plan_line(line).why
    assembly, warnings = compile_csharp(source), []
    assert "did you mean checksum" in code_of(assembly).plan_function(Function("chekcsum")).why
    with pytest.raises(DeaError, match="No overload") as raised:
        code_of(assembly).plan_function(Function("checksum(long)"))
    assert "Loop.checksum(int)" in raised.value.hint
    with pytest.raises(DeaError, match="no code at or after line 20"):
        code_of(assembly).plan_line(Line(str(source), 20))
    source.write_text("\n" + source.read_text())
    code_of(assembly, warnings).plan_line(line)
    assert warnings == ["loop.cs has changed since loop.dll was built: its lines may not match"]
    shutil.copy(project / "loop.pdb", tmp_path)
    assert "from another build" in code_of(assembly).plan_line(line).why
    (tmp_path / "loop.pdb").unlink()
    assert code_of(assembly).plan_line(line).why == "loop.dll has no symbols: loop.pdb is missing"


@pytest.mark.parametrize(
    ("made", "written"),
    [
        ("Shop.Cart<Shop.Item>.Map<int, string>()", "Cart.Map"),
        ("Shop.Program.<Fetch>d__3.MoveNext()", "Program.Fetch"),
        ("Program.<Main>$()", "Program.Main"),
        ("Program.<<Main>$>g__Checksum|0_0()", "Program.Checksum"),
        ("Program.<>c.<<<Main>$>b__0_2>d.MoveNext()", "Program.Main.lambda"),
        ("System.AsyncMethodBuilderCore.Start<Shop.Cart.<Total>d__3>()", "AsyncMethodBuilderCore.Start"),
        ("System.Net.Http.dll!<SendAsync>d__4.MoveNext()", "SendAsync"),
        ("System.Linq.dll!<>c.<Order>b__1_0()", "Order.lambda"),
        ("Shop.Item..ctor()", "Item.ctor"),
        ("shop.dll!Shop.Program.Fetch(int id)", "Program.Fetch"),
    ],
)
def test_frames_are_named_as_in_the_source(made, written):
    assert source_name(made) == written
