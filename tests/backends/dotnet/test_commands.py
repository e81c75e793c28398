"""Commands and test projects, on the real SDK. The frameworks are the stand-ins of `programs/csharp/tested`."""

import shutil
import subprocess

import psutil
import pytest

from dea.api import DeaError, Exited
from dea.backends.dotnet import solutions
from dea.backends.dotnet.commands import with_hooks_in_single_files
from dea.backends.dotnet.csharp import SOURCES
from dea.sessions.starting import commands
from dea.testing import survivors
from harness.subject import DEMOS, TESTS
from subjects.netcoredbg import compile_csharp, dotnet_root

TESTED = TESTS / "programs" / "csharp" / "tested"
FAILING = ["Failing.Asserts", "Failing.AssertsLater", "Failing.Crashes", "Failing.CrashesLater"]
OTHERS = ["OfNUnit", "OfMSTest", "DeclaresAnother", "Rethrows", "AssertsInACatch", "PassesALibrary"]
STOPPING = [*FAILING, *(f"Others.{it}" for it in OTHERS), "Unready.ctor"]
WITHOUT_A_DEBUGGER = """
using System;
static class Program
{
    static void Main()
    {
        Dea.Failures.Watch();
        foreach (var test in Runner.Tests(typeof(Program).Assembly))
            Runner.Passes(test);
    }
}
namespace Dea
{
    static class Server
    {
        public static int Ask(params string[] fields)
        {
            if (fields[0] == "failed")
                Console.WriteLine($"failed {fields[2]}");
            return 0;
        }
        public static string Encode(string[] fields) => $"{(fields[0] == "" ? "stop" : "doubt")} {fields[2]}";
    }
    static class Stop { public static void At(string report) => Console.WriteLine(report); }
}
"""
STARTER = """class Starter { [Xunit.Fact] static void Main() =>
    System.Diagnostics.Process.Start("dotnet", "crash.dll").WaitForExit(); }"""
EXE = '<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><OutputType>Exe</OutputType></PropertyGroup>{}</Project>'
LIBRARY = '<Project Sdk="Microsoft.NET.Sdk"><!-- <OutputType>Exe</OutputType> --></Project>'
XUNIT = EXE.format('<ItemGroup><PackageReference Include="xunit.v3" /></ItemGroup>')


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def run_with(program, *arguments):
    """Compiles a program along with parts of dea's hooks, and runs it with no debugger."""
    trace = max(dotnet_root().glob("packs/Microsoft.NETCore.App.Ref/*/ref/net*/System.Diagnostics.StackTrace.dll"))
    references = [f"-r:{it}" for it in (trace, trace.with_name("System.Reflection.Primitives.dll"))]
    assembly = compile_csharp(program, "-warn:0", *references, *arguments)
    return subprocess.check_output([dotnet_root() / "dotnet", assembly], text=True).splitlines()


def test_a_test_project_stops_at_each_failing_test_and_at_no_expected_throw(netcoredbg, copy):
    dea = netcoredbg
    copy(TESTED, "tested")
    hit = dea.session_start(program="tested/checks", breakpoints=["Checks.cs:/@asserts/ hits 2"], timeout=100)
    started = psutil.Process(dea.session_list()["sessions"][0]["pid"]).children(recursive=True)
    assert any("testhost" in " ".join(it.cmdline()) for it in started)
    assert (hit["reason"], hit["vars"]["share"]) == ("breakpoint", "3")
    assert "DivideByZero" in dea.refuses("eval_failed", "state_eval", expr="Till.Share(1, 0)")["message"]
    stops = {}
    while "stop" in (stop := dea.whole(dea.run_continue(timeout=100) if stops else dea.run_step())):
        stops[stop["test"]] = stop
    assert list(stops) == STOPPING
    first, later, crash, awaited = map(stops.get, FAILING)
    assert first["exception"] == "EqualException: Values differ Expected: 4 Actual: 3"
    assert [it["src"].partition("@")[2] for it in map(stops.get, FAILING)] == ["asserts", "later", "divide", "awaits"]
    assert (later["vars"]["share"], crash["vars"]["people"], awaited["vars"]["people"]) == ("4", "0", "0")
    assert (awaited["message"], "message" in crash) == ("thrown at Checks.cs:10", False)
    assert (stop["exit_code"], "Release build" in dea.output()) == (1, False)
    assert not survivors(started)


def test_dotnet_run_stops_in_the_program_and_keeps_its_exit_code(netcoredbg, copy):
    dea = netcoredbg
    copy(DEMOS / "csharp_offbyone", "demo")
    command = "cd demo && dotnet run --project buggy.csproj; exit 3"
    assert dea.session_start(command=command, stop_on_entry=True, timeout=100)["reason"] == "entry"
    stop = dea.run_continue(to="demo/buggy.cs:9 if index == 4096", timeout=100)
    assert (stop["vars"]["total"], dea.run_step()["changed"]) == ("8386560", {"item": ["4096", "4095"]})
    end = dea.run_continue(timeout=100)
    assert (end["exit_code"], end["out"], "warn" in end) == (3, "49994999\n", False)


def test_the_hook_tells_what_fails_a_test_from_what_is_caught(tmp_path):
    (program := tmp_path / "verdicts.cs").write_text(WITHOUT_A_DEBUGGER)
    hook = [SOURCES / f"{name}.cs" for name in ("Hook/Failures", "Hook/Tests", "Handlers")]
    lines = run_with(program, *hook, TESTED / "checks/Checks.cs", TESTED / "runner/Frameworks.cs")
    said = {kind: {it.split()[1] for it in lines if it.startswith(kind)} for kind in ("stop", "doubt", "failed")}
    assert said["stop"] | said["doubt"] >= set(STOPPING) >= said["stop"] >= set(FAILING)
    assert said["doubt"] - set(STOPPING) == {"Expected.CatchesInAFinally", "Expected.CatchesEach"}
    assert said["failed"] == {*STOPPING, "Others.PassesAFilter"}


def test_the_hook_knows_at_which_throw_an_exception_is_sure_to_leave_for_a_library(tmp_path):
    library = compile_csharp(
        shutil.copy(TESTED / "runner/Frameworks.cs", tmp_path / "library.cs"), "-optimize", "-t:library"
    )
    hook = [SOURCES / f"{name}.cs" for name in ("Start/Escapes", "Start/Awaiters", "Handlers")]
    program = shutil.copy(TESTED.with_name("escapes.cs"), tmp_path / "escapes.cs")
    assert run_with(program, f"-r:{library}", *hook) == [
        *("Early Early", "Late Late", "AwaitsLate Late", "AwaitsEarly Early", "Returns Early"),
        *("Catches Catches", "Keeps Keeps", "Gathers Gathers"),
    ]


def test_a_program_without_symbols_runs_free_and_says_so(dea, load):
    load("loop")
    (bare := dea.project / "bare").mkdir()
    for name in ("loop.dll", "loop.runtimeconfig.json"):
        shutil.copy(dea.project / name, bare)
    end = dea.session_start(command="dotnet bare/loop.dll", timeout=100)
    assert (end["out"], end["warn"]) == (
        "3540\n",
        ["Nothing was debugged: loop.dll has no symbols: loop.pdb is missing"],
    )
    dea.refuses("bad_argument", "session_start", command="dotnet run", options=["configuration=Release"])


def test_msbuilds_errors_are_listed_once_each(tmp_path):
    log = (
        f"{tmp_path}/app/Cart.cs(3,17): error CS0103: The name 'x' does not exist [{tmp_path}/app/app.csproj]\n"
        f"{tmp_path}/app/Cart.cs(4,1): warning CS0168: Unused [{tmp_path}/app/app.csproj]\n"
        "MSBUILD : error MSB1003: Specify a project\n"
    )
    assert list(commands.failure(Exited(1), log * 2, tmp_path).details) == [
        "app/Cart.cs:3 CS0103 The name 'x' does not exist",
        "MSBUILD MSB1003 Specify a project",
    ]
    assert not commands.failure(Exited(1), f"{tmp_path}/Checks.cs(3): error TESTERROR: Asserts", tmp_path)


@pytest.mark.parametrize(
    "marked",
    [
        "dotnet run app.cs@ -- b.cs",
        "cd x && A=1 dotnet app.cs@ | cat; ./tool.cs@",
        "dotnet run -c Debug --file 'app.cs'@",
        "dotnet run -- input.cs",
        "dotnet format --include app.cs; cat app.cs; dotnet run --project app.csproj",
    ],
)
def test_only_a_single_file_is_given_the_property_for_hooks(marked):
    assert with_hooks_in_single_files(marked.replace("@", "")) == marked.replace("@", " -p:StartupHookSupport=true")


def test_a_solution_or_a_folder_stands_for_its_one_program(tmp_path):
    names = ("src/app/app.csproj", "src/core/core.fsproj", "checks/checks.csproj")
    write(tmp_path, dict(zip(names, (EXE.format(""), LIBRARY, XUNIT), strict=True)))

    def project_of(name):
        return solutions.project_of(tmp_path / name, tmp_path).relative_to(tmp_path).as_posix()

    write(tmp_path, {"src/app/Main.cs": "", "src/app/tool.cs": "#:package Humanizer@2\n", "alone.cs": ""})
    assert set(map(project_of, (".", "src", "src/app", "src/app/Main.cs"))) == {names[0]}
    assert [project_of(it) for it in ("src/app/tool.cs", "alone.cs")] == ["src/app/tool.cs", "alone.cs"]
    listed = "".join(f'Project("{{FAE04EC0}}") = "x", "{it}", "{{1}}"\nEndProject\n' for it in names).replace("/", "\\")
    only_tests = "".join(f'<Project Path="{it}" />' for it in names[1:])
    write(tmp_path, {"all.sln": listed, "some.slnx": f"<Solution>{only_tests}</Solution>"})
    assert (project_of("all.sln"), project_of("some.slnx")) == (names[0], names[2])
    write(tmp_path, {"src/site/site.csproj": '<Project Sdk="Microsoft.NET.Sdk.Web" />'})
    assert project_of(".") == names[0]  # the solutions do not list it
    with pytest.raises(DeaError, match=r"2 projects that can be run: src/app/app.csproj, src/site/site.csproj"):
        project_of("src")


def test_a_single_file_is_built_and_run(live):
    write(live.project, {"single/app.cs": "int count = args.Length;\nreturn count;\n"})
    stop = live.session_start(program="single/app.cs", args=["a", "b"], breakpoints=["single/app.cs:2"], timeout=100)
    assert (stop["vars"]["count"], live.run_continue()["exit_code"]) == ("2", 2)
    write(live.project, {"single/off.cs": "#:property PublishAot=false\nthrow new FormatException(args[0]);\n"})
    assert live.session_start(command="dotnet single/off.cs why", timeout=100)["exception"] == "FormatException: why"


def test_a_process_that_a_test_starts_takes_breakpoints_but_may_crash(live, load):
    crash = load("crash")
    library = compile_csharp(shutil.copy(TESTED / "runner/Frameworks.cs", live.project / "frameworks.cs"), "-t:library")
    (source := live.project / "starter.cs").write_text(STARTER)
    compile_csharp(source, f"-r:{library}")
    start = {"command": "dotnet starter.dll", "breakpoints": [crash.at("fault")], "timeout": 100}
    assert live.session_start(**start)["reason"] == "breakpoint"
    assert live.run_continue(timeout=100)["exit_code"] == 0
    assert "never" in live.session_start(**start, options=["follow=false"])["warn"][0]
