"""A backend that is only a description, with no quirks, on a real adapter."""

import asyncio
import os
import sys

from dea.api import Availability, Breakpoint, Command, Exited, Host, Line, Move, Stopped, Target
from dea.dap import DapBackend
from dea.process.console import Console
from dea.process.launcher import SessionLauncher


class Plain(DapBackend):
    name = "plain"

    async def check(self, launcher):
        return Availability(available=True)

    def suits(self, target):
        return 1

    def command(self, target, host):
        return Command([sys.executable, "-m", "debugpy.adapter"])

    def configuration(self, target):
        presentation = {"all": "hide"}
        return {"program": str(target.program), "console": "integratedTerminal", "variablePresentation": presentation}


def test_a_description_is_enough_to_debug_with(tmp_path):
    program = tmp_path / "p.py"
    program.write_text("for n in range(5):\n    pair = [n, 7]\n    print(n)\nraise SystemExit(3)\n")

    async def debug():
        events, printed = asyncio.Queue(), []
        console = Console(lambda stream, text: printed.append(text), terminal=False)
        launcher = SessionLauncher(console)
        target = Target(root=tmp_path, cwd=tmp_path, program=program, env=os.environ)

        async def go(kind):
            await debuggee.resume(Move("continue"))
            while not isinstance(event := await events.get(), kind):
                pass
            return event

        debuggee = await Plain().start(target, Host(launcher, events.put_nowait))
        try:
            assert (await debuggee.add_breakpoint(Breakpoint(1, Line(str(program), 3), "n == 3"))).bound
            assert (await go(Stopped)).reason == "pause"  # the first hit, where dea tests the condition itself
            stop = await go(Stopped)
            (frame,) = await debuggee.frames(stop.thread, 0, 1)
            found = {it.path: it for it in await debuggee.variables(frame, "locals")}
            (part,) = await debuggee.children(found["pair"].handle, 1, 1)
            assert (stop.breakpoints, frame.place.line, found["n"].value.text) == ((1,), 3, "3")
            assert (part.path, part.value.text) == ("pair[1]", "7")
            assert (await debuggee.assign(frame, "n", "40 + 2", timeout=10)).value.text == "42"
            assert await go(Exited) == Exited(3)
            console.drain()
            assert "".join(printed).endswith("2\n42\n4\n")
        finally:
            await debuggee.close()
            await launcher.close()
            console.close()

    asyncio.run(debug())
