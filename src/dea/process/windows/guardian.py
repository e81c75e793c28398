"""The server's side of `standalone/windows_guardian.py`."""

import asyncio
import marshal
import os
import subprocess
import sys
from functools import partial
from typing import Any

from dea.api import DeaError
from dea.process.orders import Channel, Order, script

assert sys.platform == "win32"

import msvcrt

from dea.process.windows.jobs import Job


class Guardian:
    def __init__(self, line: Channel, order: Order, grace: float) -> None:
        """It starts nothing until it has its order, by when it is in the job. So no child is ever outside that."""
        self._job = Job()
        order = order | {key: list(map(msvcrt.get_osfhandle, order[key])) for key in ("stdio", "inherited")}
        try:
            self._process = _spawn(line, [self._job.handle, *{*order["stdio"], *order["inherited"]}], grace)
            self._job.add(self._process._handle)  # type: ignore[attr-defined]
        except OSError:
            self._job.close()
            raise
        line.writer.write(marshal.dumps(order))

    async def end(self, hung_up: asyncio.Event) -> bool:
        try:
            self._job.terminate()
            await hung_up.wait()
            while self._job.population():  # noqa: ASYNC110 - a job has no event for this
                await asyncio.sleep(0.005)
            self._process.wait()
        finally:
            self._job.close()
        return True


def write_order(order: Order) -> int:
    raise DeaError("unsupported", "This backend starts its program by exec, which Windows lacks", "Attach instead")


def _spawn(line: Channel, handles: list[int], grace: float) -> subprocess.Popen[Any]:
    start = partial(
        subprocess.Popen,
        [*script("windows_guardian.py"), str(grace)],
        stdin=line.far[0],
        stdout=line.far[1],
        stderr=subprocess.DEVNULL,
        startupinfo=subprocess.STARTUPINFO(lpAttributeList={"handle_list": handles}),
    )
    for handle in handles:
        os.set_handle_inheritable(handle, True)
    try:
        # A client may keep the server in a job of its own. Outside that, a debugger has time to detach.
        return start(creationflags=subprocess.DETACHED_PROCESS | subprocess.CREATE_BREAKAWAY_FROM_JOB)
    except PermissionError:
        return start(creationflags=subprocess.DETACHED_PROCESS)
    finally:
        for handle in handles:
            os.set_handle_inheritable(handle, False)
