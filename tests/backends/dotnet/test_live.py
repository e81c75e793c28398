"""What needs a program that really runs, and so the real netcoredbg."""

import contextlib
import re
import shutil
import subprocess
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest

from dea.testing import family_of, survivors
from harness.subject import TESTS
from subjects.netcoredbg import compile_csharp, dotnet_root

WEB = TESTS / "programs" / "csharp" / "web"
HOT = """class Hot { static bool running = true; static void Main() {
    System.Console.WriteLine("hot");
    for (int ticks = 0; running; )
        STATEMENT
} }
"""


@contextlib.contextmanager
def running(assembly):
    with subprocess.Popen([dotnet_root() / "dotnet", assembly], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            yield process
        finally:
            process.kill()


def status_of(url):
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=60) as response:
            return response.status
    except urllib.error.HTTPError as error:
        return error.code


@pytest.mark.parametrize(
    ("statement", "breakpoints"),
    [("ticks = 1 - ticks;", ["hot.cs:4 if ticks < 0"]), ("try { throw new System.Exception(); } catch { }", [])],
    ids=["condition", "throw"],
)
def test_pauses_that_meet_a_hot_statement_leave_the_program_able_to_run(live, statement, breakpoints):
    (live.project / "hot.cs").write_text(HOT.replace("STATEMENT", statement))
    assembly = compile_csharp(live.project / "hot.cs")
    live.session_start(program=str(assembly), breakpoints=breakpoints, wait_for="hot")
    for _ in range(30):
        assert live.value("Hot.running") == "true"
    live.state_eval(expr="Hot.running", assign="false")
    assert live.session_wait()["exit_code"] == 0


def test_a_cancelled_evaluation_is_interrupted(live, load):
    spin = load("spin")
    live.session_start(**spin.start, breakpoints=[spin.at("spin")])
    call = live.begin("state_eval", expr="spin()", timeout=600)
    while "spinning" not in live.output():
        assert not call.done()
    call.cancel()
    assert live.value("tick(1)", timeout=2) == "2"  # netcoredbg's own limit is 5 s


@pytest.fixture
def web(live, copy):
    if not (dotnet_root() / "shared" / "Microsoft.AspNetCore.App").is_dir():
        pytest.skip("the ASP.NET Core runtime is not installed")
    copy(WEB, "web")
    return {"program": "web/web.csproj", "timeout": 100}


def test_a_web_app_stops_in_a_handler_and_at_each_500(live, web):
    live.session_start(**web, breakpoints=["web/Program.cs:/@handler/", "throw:escaping"], wait_for="Content root")
    address = re.search(r"http://127\.0\.0\.1:\d+", live.output())[0]
    with ThreadPoolExecutor() as pool:
        for path, bp, mark, status in (
            ("hello/Ada", 1, "handler", 200),
            ("share/0", 2, "divide", 500),
            ("later/0", 2, "later", 500),
        ):
            response = pool.submit(status_of, f"{address}/{path}")
            stop = live.whole(live.session_wait())
            assert (stop["bp"], stop["src"].endswith(mark)) == (bp, True)
            assert bp == 1 or stop["vars"]["people"] == "0"
            live.run_continue(timeout=0)
            assert response.result() == status


def test_a_500_under_dotnet_run_is_explained_and_fixed_in_the_same_process(live, web, copy):
    source = copy(WEB, "edited") / "Program.cs"
    start = {"command": "dotnet run --project edited", "options": ["reload"], "timeout": 100}
    live.session_start(**start, breakpoints=["throw:escaping"], wait_for="Content root")
    address = re.search(r"http://127\.0\.0\.1:\d+", live.output())[0]
    with ThreadPoolExecutor() as pool:
        response = pool.submit(status_of, f"{address}/later/0")
        stop = live.session_wait(timeout=60)
        assert (stop["exception"].split(":")[0], stop["vars"]["people"]) == ("DivideByZeroException", "0")
        live.run_continue(timeout=0)
        assert response.result() == 500
    source.write_text(source.read_text().replace("100 / people; // @later", "100 / Math.Max(people, 1);"))
    assert live.session_reload()["reloaded"]
    assert (status_of(f"{address}/later/0"), live.output().count("Now listening")) == (200, 1)


def test_a_profile_gives_way_only_to_what_the_user_said(live, web):
    live.session_start(**web, options=["profile=French"], env=["GREETING=salut", "MOOD"], stop_on_entry=True)
    found = [live.value(f'System.Environment.GetEnvironmentVariable("{it}")') for it in ("GREETING", "MOOD", "TOWN")]
    assert found == ['"salut"', "null", '"Lyon"']
    assert live.value("args") == r'["--title", "two words", "C:\\dir"]'
    assert live.value("System.IO.Directory.GetCurrentDirectory()") == f'"{live.project / "web"}"'


def test_attach_by_name_and_by_pid_then_detach(live, load):
    spin = load("spin")
    with running(live.project / "spin.dll") as process:
        stop = live.session_start(attach=str(process.pid), breakpoints=["tick"])
        assert live.session_start(attach=str(process.pid))["sid"] == stop["sid"]
        assert live.session_terminate() == {"state": "detached"}
        again = live.session_start(attach="spin.dll", breakpoints=[spin.at("tick")])
        assert int(again["vars"]["ticks"]) > int(stop["vars"]["ticks"])
        live.breakpoint_remove(id="all")
        live.state_eval(expr="running", assign="0", frame=1)
        end = live.run_continue()
        assert (end["state"], "exit_code" in end, process.wait(20)) == ("exited", False, 0)


def test_attach_can_stop_on_entry_and_kill(live, load):
    load("spin")
    with running(live.project / "spin.dll") as process:
        assert live.session_start(attach=str(process.pid), stop_on_entry=True)["reason"] == "entry"
        live.session_terminate(kill=True)
        assert process.wait(20) is not None


def test_killing_the_adapter_does_not_orphan_the_program(live, load):
    _, started = family_of(live.session_start(**load("spin").start, wait_for="spinning")["pid"])
    next(it for it in started if it.name() == "netcoredbg").kill()
    assert "SIGKILL" in live.refuses("backend_crashed", "session_wait")["message"]
    assert not survivors(started)


def test_an_optimized_build_from_another_folder(live, load):
    source = shutil.copy(live.project / load("loop").source, live.project / "shipped.cs")
    compile_csharp(source, "-optimize", "-debug:embedded", f"-pathmap:{live.project}=/build")
    stop = live.session_start(program="shipped.dll", breakpoints=["shipped.cs:/@add/"], options=["source_map=/build=."])
    assert stop["at"] == "shipped.cs:10 Loop.checksum"
