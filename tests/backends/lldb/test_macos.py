"""What LLDB meets on macOS, with stand-ins for its kernel and for debugserver around a real LLDB and program."""

import asyncio
import contextlib
import re
from functools import partial

from backends.native import builds
from dea.backends.native.lldb.debuggee import WAIT_FOR_ATTACH
from dea.testing import serve
from harness.systems import linux_only
from subjects.lldb import Lldb

pytestmark = linux_only
AS_ON_MACOS = """\
import os, sys
if "serve" in sys.orig_argv:
    from dea.backends.native.lldb import debuggee
    debuggee.STARTS_SUSPENDED = True
    debuggee.WAIT_FOR_ATTACH = os.path.join(os.path.dirname(__file__), "hardened.py")
"""
HARDENED_PYTHON = f"""\
import ctypes, itertools, os, runpy, sys
execve, library = os.execve, ctypes.CDLL(None)

def untraced_execve(*arguments):
    assert "TracerPid:\\t0" in open("/proc/self/status").read(), "a hardened Python takes no debugger"
    execve(*arguments)

def posix_spawn(pid, path, actions, attributes, argv, env):
    assert library.flags.value == 0x40 | 0x80 | 0x100
    env = dict(it.split(b"=", 1) for it in itertools.takewhile(bool, env))
    untraced_execve(path, list(argv)[:-1], env)

library.posix_spawnattr_init = lambda attributes: 0
library.posix_spawnattr_setflags = lambda attributes, flags: setattr(library, "flags", flags) or 0
library.posix_spawn, ctypes.CDLL, os.execve = posix_spawn, lambda *_: library, untraced_execve
runpy.run_path({str(WAIT_FOR_ATTACH)!r}, run_name="__main__")
"""
SUSPEND = "#include <signal.h>\n__attribute__((constructor)) static void suspend(void) { raise(SIGSTOP); }\n"


def test_a_launch_attaches_to_the_program_and_never_to_deas_python(tmp_path):
    Lldb().require()
    for name, text in {"sitecustomize.py": AS_ON_MACOS, "hardened.py": HARDENED_PYTHON, "suspend.h": SUSPEND}.items():
        (tmp_path / name).write_text(text)
    bank = builds.build(tmp_path, "lldb", "bank.c", "-include", tmp_path / "suspend.h")
    with serve(tmp_path, env={"PYTHONPATH": str(tmp_path)}) as dea:
        assert bank.is_at(dea.session_start(**bank.start, args=["två ord"], breakpoints=[bank.at("open")]), "open")
        assert dea.value("argv[1]").endswith('"två ord"')
        end = dea.run_continue()
        assert (end["exit_code"], end["out"].split()[-2:]) == (0, ["has", "7"])
        (tmp_path / "bank").write_bytes(b"\x7fELF and no more")
        dea.refuses("launch_failed", "session_start", **bank.start)


def as_a_mach_exception(packet):
    """Rewrites lldb-server's word of a SIGSEGV as debugserver's of EXC_BAD_ACCESS, with KERN_INVALID_ADDRESS."""
    body = packet[1]
    if body.startswith(b"T0b"):
        body = b"T91" + re.sub(rb"(reason|description):\w*;", b"", body[3:]) + b"metype:1;mecount:2;medata:1;medata:18;"
    elif body.startswith(b"[{") and b'"signal":11' in body:
        body = b""  # LLDB then asks for each thread's stop
    return b"$%s#%02x" % (body, sum(body) % 256)


@contextlib.asynccontextmanager
async def debugserver(address):
    async def relay(reader, writer, rewrite):
        held = b""
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            while data := await reader.read(1 << 16):
                whole, held = re.fullmatch(rb"(?s)(.*?)(\$[^#]*(?:#.?)?)?", held + data).groups(b"")
                writer.write(rewrite(whole))

    async def accept(reader, writer):
        theirs, to_them = await asyncio.open_connection(*address.split(":"))
        rewrite = partial(re.sub, rb"\$([^#]*)#..", as_a_mach_exception)
        await asyncio.gather(relay(reader, to_them, bytes), relay(theirs, writer, rewrite))

    async with await asyncio.start_server(accept, "127.0.0.1", 0) as server:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}"


def test_a_bad_access_gives_its_address(dea):
    Lldb().require()
    (source := dea.project / "stray.c").write_text("int main(void) { return *(int *)0x18; }\n")
    stray = builds.build(dea.project, "lldb", source)
    with (
        builds.lldb_server(dea.project / "stray") as address,
        dea.portal.wrap_async_context_manager(debugserver(address)) as relayed,
    ):
        dea.session_start(**stray.start, connect=relayed, breakpoints=["main"])
        stop = dea.run_continue()
        dea.session_terminate(kill=True)
    assert (stop["signal"], stop.get("message")) == ("EXC_BAD_ACCESS", "at address 0x18")
