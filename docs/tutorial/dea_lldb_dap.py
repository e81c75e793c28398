"""Compiled programs, through LLVM's debug adapter."""

from collections.abc import Iterable

from dea.api import Availability, Backend, Command, DeaError, Host, Launcher, Target, find_debugger, hookimpl
from dea.dap import Body, DapBackend, DapDebuggee

DEA_API = 1


def find_adapter() -> str:
    names = ["lldb-dap", *(f"lldb-dap-{version}" for version in range(30, 17, -1))]
    for path in filter(None, map(find_debugger, names)):
        return path
    raise DeaError("unavailable", "lldb-dap is not on PATH", "apt install lldb-19")


class LldbDapDebuggee(DapDebuggee):
    hides_condition_errors = False  # LLDB stops when a condition fails


class LldbDap(DapBackend):
    name = "lldb-dap"
    debuggee = LldbDapDebuggee

    async def check(self, launcher: Launcher) -> Availability:
        find_adapter()
        return Availability(available=True)

    def suits(self, target: Target) -> int:
        return 1 if target.launches and target.head(4) == b"\x7fELF" else 0

    def command(self, target: Target, host: Host) -> Command:
        return Command([find_adapter()])

    def configuration(self, target: Target) -> Body:
        if target.stdin is not None:
            raise DeaError("unsupported", "lldb-dap gives the program no stdin", "Use the lldb backend")
        return {
            "program": str(target.program),
            "args": list(target.args),
            "cwd": str(target.cwd),
            "env": [f"{name}={value}" for name, value in target.env.items()],
            "stopOnEntry": target.stop_on_entry,
        }


@hookimpl
def dea_backends() -> Iterable[Backend]:
    return [LldbDap()]
