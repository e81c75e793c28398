"""Edit and Continue: through netcoredbg or its recording, and applied by a program with no debugger."""

import asyncio
import os
import shutil

import pytest

from dea.api import DeaError, Target
from dea.backends.dotnet import netcoredbg as netcoredbg_backend
from dea.backends.dotnet.compiler import Compiler
from dea.backends.dotnet.edits import Edits
from dea.backends.dotnet.reloading import clear_caches, taking_edits
from dea.dap import SourceMap
from dea.process.launcher import SessionLauncher
from dea.testing import Program
from subjects.netcoredbg import Netcoredbg, compile_csharp, dotnet_root

ADDED = "static int total;\n\n    static int Twice(int n) => new[] { n }.Sum(it => 2 * it); // @twice"


class Meter:
    """A build of meter.cs that one test may edit."""

    def __init__(self, project):
        self.source = project / "meter" / "meter.cs"
        shutil.rmtree(self.source.parent, ignore_errors=True)
        self.source.parent.mkdir()
        shutil.copy(Netcoredbg().programs / "meter.cs", self.source)
        self.source.with_suffix(".csproj").touch()
        loader = max(dotnet_root().glob("packs/Microsoft.NETCore.App.Ref/*/ref/net*/System.Runtime.Loader.dll"))
        self.assembly = compile_csharp(self.source, f"-r:{loader}")

    def edit(self, *pairs):
        text = self.source.read_text()
        for old, new in pairs:
            assert old in text
            text = text.replace(old, new)
        self.source.write_text(text)

    def at(self, mark):
        return Program({}, "meter/meter.cs", self.source.read_text()).at(mark)


@pytest.fixture
def meter(project):
    return Meter(project)


def test_a_program_takes_the_deltas(meter):
    async def run(launcher):
        target = Target(root=meter.source.parent, cwd=meter.source.parent, env=os.environ, options={"reload": "true"})
        env, pipe = (await taking_edits(target, launcher)).env, asyncio.subprocess.PIPE
        edits = Edits(Compiler(launcher), SourceMap([]))
        edits.keep([meter.assembly])
        dotnet = dotnet_root() / "dotnet"
        program = await asyncio.create_subprocess_exec(dotnet, meter.assembly, stdin=pipe, stdout=pipe, env=env)

        async def say(line):
            program.stdin.write(f"{line}\n".encode())
            return (await program.stdout.readline()).decode().strip()

        async def reload(*pairs):
            meter.edit(*pairs)
            prepared = await edits.prepare(None)
            program.stdin.write("\t".join(prepared.changes[0].deltas).encode() + b"\n")
            await edits.commit(prepared)
            return prepared

        async def refusal(old, new):
            with pytest.raises(DeaError) as refused:
                await reload((old, new))
            meter.edit((new, old))
            return refused.value

        try:
            assert (await say(5), (await edits.prepare(None)).files) == ("total 14", ())
            done = await reload(("units - 1", "Twice(units)"), ("+ 10", "+ 100"), ("static int total;", ADDED))
            names = ["Meter.Twice", "Meter.Twice.lambda", "Meter.Charge", "Meter.ctor.lambda"]
            assert ([it.function for it in done.functions], await say(5)) == (names, "total 124")
            lambdas = {f"meter/meter.cs:{it['line']}": it["name"] for it in done.changes[0].lambdas}
            assert lambdas[meter.at("twice")].endswith("#1")  # as the runtime has it, and no whole build would
            assert edits.follow(str(meter.source), 14, version=1) == (16, "var cost = units - 1;")

            broken = await refusal("return cost;", "return price;")
            assert (broken.code, broken.details[0].split()[:2]) == ("build_failed", ["meter.cs:17", "CS0103"])
            rude = await refusal("static int total;", "static long total;")
            assert (rude.code, rude.message.split()[:2]) == ("unsupported", ["meter.cs:10", "ENC0009"])

            meter.source.with_name("Rates.cs").write_text("static class Rates { public static int Flat() => 1000; }")
            await reload(("Twice(units)", "Rates.Flat()"))
            assert await say(5) == "total 1224"
            assert await clear_caches(env, program.pid, wait=True)
            assert await program.stdout.readline() == b"cleared\n"
        finally:
            program.kill()
            await program.wait()
            await launcher.close()

    asyncio.run(run(SessionLauncher()))


def test_reload(netcoredbg, meter):
    dea, start = netcoredbg, {"program": "meter/meter.dll", "options": ["reload"], "stdin": "5\n6\nseven\n"}
    stop = dea.session_start(**start, breakpoints=[meter.at("charge"), meter.at("total")], timeout=100)
    assert stop["vars"] == {"cost": "4", "units": "5"}
    meter.edit(("units - 1", "Twice(units)"), ("return cost;", "return +cost;"), ("static int total;", ADDED))
    reply = dea.whole(dea.session_reload())
    assert reply["reloaded"][-1] == "meter/meter.cs:14 Meter.Charge"
    assert f"A call under way keeps its old code: {meter.at('charge')} Meter.Charge" in reply["warn"]
    assert dea.session_wait()["src"].startswith("return cost;")
    assert dea.state_eval(expr="Twice((int)cost)", timeout=60)["value"] == "8"
    assert dea.state_stack()["frames"]["1"] == f"{meter.at('add')} Meter.Add"

    dea.breakpoint_set(at=f"{meter.at('twice')} if it > 5")
    stops = [dea.run_continue() for _ in range(3)]
    assert [it["at"].split()[0] for it in stops] == [meter.at(mark) for mark in ("total", "twice", "charge")]
    assert (stops[2]["vars"]["cost"], dea.value("total"), "warn" in stops[2]) == ("12", "14", False)
    assert dea.state_eval(expr="cost", assign="1")["changed"] == {"cost": ["12", "1"]}
    dea.breakpoint_remove(id="all")
    assert dea.whole(dea.run_continue())["exception"].startswith("FormatException: The input string 'seven'")


def test_reload_while_running(live, meter):
    start = {"program": "meter/meter.dll", "timeout": 100}
    live.session_start(**start, stop_on_entry=True)
    assert "options" in live.refuses("unsupported", "session_reload")["hint"]
    live.session_terminate()
    live.session_start(**start, options=["reload"], stop_on_entry=True)
    live.run_continue(input="5\n", wait_for="total 14")
    meter.edit(("+ 10", "+ 100"))
    reply = live.session_reload()
    assert (reply["reloaded"], "warn" in reply) == ([f"{meter.at('tax')} Meter.ctor.lambda"], False)
    live.run_continue(input="5\n", wait_for="total 1..")
    assert live.state_output()["text"].split() == ["total", "14", "cleared", "total", "118"]


@pytest.mark.skipif(os.name == "nt", reason="The stand-in is a shell script")
@pytest.mark.parametrize(("refused", "said"), [("--nothing", "can do Edit"), ("--hot-reload", "cannot do Edit")])
def test_doctor_says_whether_the_adapter_takes_edits(tmp_path, monkeypatch, refused, said):
    dotnet_root()
    adapter = tmp_path / "netcoredbg"
    adapter.write_text(f'#!/bin/sh\n[ "$1" != {refused} ] && echo NET Core debugger 3.1.2-1\n')
    adapter.chmod(0o755)
    monkeypatch.setenv("NETCOREDBG_PATH", str(adapter))
    assert said in asyncio.run(netcoredbg_backend.Netcoredbg().check(SessionLauncher())).note
