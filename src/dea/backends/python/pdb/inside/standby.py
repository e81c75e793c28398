"""Keeps a process of a command ready to be debugged, and has it join the session when there is a reason to.

Importing the agent takes several times as long as starting Python, and a command may start thousands of Pythons. So
this module imports next to nothing, watches what the program loads through an audit hook, and holds no descriptor.
`pdb.children` answers its questions.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import _thread
import os
import sys

assert sys.platform != "win32"

from time import time

from ...inside.ownership import is_standard, is_users
from . import loading
from .spawning import ChildEnvironment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any, Callable

    from .startup import Agent

_INLINE = ("-c", "-", "")
"""What `sys.argv` starts with, when the code comes from the command line or the input."""
_TEST_RUNNERS = ("/_pytest/__init__.py", "/unittest/__init__.py")
_PATCHERS = ("/gevent/__init__.py", "/eventlet/__init__.py")
"""They replace the threads that the agent needs, so it has to be there before them."""


class Standby:
    def __init__(self, site: str) -> None:
        self._address = os.path.join(site, "socket")
        self._children = ChildEnvironment(site, lambda flag: self._ask("kept_out", flag))
        self._agent: Agent | None = None
        self._joined = False
        """Whether it has joined, or has given that up."""
        self._loaded = time()
        """When the user's code began to load, here or before a fork."""
        self._joining = _thread.RLock()
        self._wanted: set[str] | None = None
        """The names of the files and functions that have breakpoints; None until the user's code has run."""
        self._texts: dict[str, bytes] = {}
        """The user's files as they were loaded. They may have been edited by the time that the agent needs them."""
        self._handlers: dict[str, Callable[..., None]] | None = None
        """By audit event, while there is a hook."""

    def start(self, agent: Agent | None = None) -> None:
        """`agent` is that of a program which dea has launched itself, to follow its children."""
        self._children.start()
        os.register_at_fork(after_in_child=self._on_fork)
        home, name = (
            (sys.modules["threading"], "excepthook") if "threading" in sys.modules else (_thread, "_excepthook")
        )
        self._thread_hook = getattr(home, name)
        setattr(home, name, self._on_thread_death)
        if agent:
            self._joined = self._children.is_users = True
            self._begin(agent)
            return
        _signal.signal(_signal.SIGURG, self._on_sigurg)
        (answer,) = ["user"] if _script() else self._ask("started", sys.argv[0] if sys.argv[0] in _INLINE else "file")
        if answer == "user":
            self._on_users_code()
        elif answer == "join":
            self._join()
        self._stand_by()

    def _stand_by(self) -> None:
        if self._joined:
            return
        if self._handlers is None:
            handlers = self._handlers = {}

            def hook(event: str, arguments: tuple[Any, ...]) -> None:
                if event in handlers:
                    handlers[event](*arguments)

            hook.is_deas = True  # type: ignore[attr-defined]
            sys.addaudithook(hook)
        self._handlers.update({"exec": self._on_exec, "sys.excepthook": self._on_uncaught})
        if "PYTHONBREAKPOINT" not in os.environ:
            sys.breakpointhook = self._on_breakpoint_call
        if "multiprocessing.reduction" in sys.modules:
            _report_crashes_of_processes(self._on_crash)

    def _on_exec(self, code: CodeType) -> None:
        path = getattr(code, "co_filename", "<")
        if path.endswith(_PATCHERS) or (path.endswith(_TEST_RUNNERS) and not self._children.in_test):
            self._join()
        elif path.endswith("/multiprocessing/reduction.py"):  # the first that runs after the module which is needed
            _report_crashes_of_processes(self._on_crash)
        elif not path.startswith("<") and is_users(path) and is_users(path := os.path.realpath(path)):
            self._keep(path)
            if self._wanted is None:
                self._on_users_code()
            if self._wanted and (os.path.basename(path) in self._wanted or _defines(code, self._wanted)):
                self._join()

    def _keep(self, path: str) -> None:
        try:
            with open(path, "rb") as file:
                self._texts[path] = file.read()
        except OSError:
            pass

    def _on_users_code(self, question: str = "user") -> None:
        self._loaded = self._loaded if self._children.is_users else time()
        self._children.is_users = True
        answer, *wanted = self._ask(question)
        self._wanted = set(wanted)
        if answer == "join":
            self._join()

    def _on_fork(self) -> None:
        """The child is a process of its own. If there is an agent, that calls this once it has left its parent."""
        if not self._agent:
            self._restart()

    def _restart(self) -> None:
        self._joined, self._joining = False, _thread.RLock()
        _signal.signal(_signal.SIGURG, self._on_sigurg)
        if self._children.is_users:
            self._on_users_code("forked")
        self._stand_by()

    def _on_sigurg(self, number: int, frame: FrameType | None) -> None:
        """The server repeats this signal until the process asks to join. The agent cannot import a half-run module."""
        if self._joined and self._agent:
            self._agent.on_sigurg(number, frame)
            return
        while frame and not (frame.f_code.co_name == "<module>" and is_standard(frame.f_code.co_filename)):
            frame = frame.f_back
        if not frame and self._children.is_users:
            self._join()

    def _on_breakpoint_call(self, *_: object, **__: object) -> None:
        self._join()
        if self._agent:
            self._agent.tracer.on_breakpoint_call(sys._getframe(1))

    def _on_uncaught(self, hook: object, kind: object, error: BaseException, traceback: object) -> None:
        self._on_crash(error)

    def _on_thread_death(self, death: Any) -> None:
        if not self._joined and death.exc_value:
            self._on_crash(death.exc_value)
        self._thread_hook(death)

    def _on_crash(self, error: BaseException) -> None:
        if self._children.is_users and not (self._children.in_test or isinstance(error, SystemExit)):
            self._join()
            if self._agent:
                self._agent.tracer.on_fatal(error, error.__traceback__)

    def _join(self) -> None:
        """Returns when the server has set the breakpoints, or if the process cannot be debugged."""
        with self._joining:
            if self._joined:
                return
            self._joined = True
            handlers, self._handlers = self._handlers, None
            (handlers or {}).clear()
            server = _socket.socket(_socket.AF_UNIX)
            try:
                if not (
                    settings := _exchange(server, self._address, "\t".join(["join", str(self._loaded), *_folders()]))
                ):
                    return
                if self._agent:
                    self._agent.reconnect(server.fileno(), settings, self._children.in_test)
                else:
                    startup, imported = loading.import_agent(settings=settings)
                    self._agent = startup.joined(server.fileno(), settings, self._children.in_test, _script(), imported)
                self._agent.note_sources(self._texts)
                if handlers is not None:
                    self._agent.end_auditing()
                server.sendall(b"ready\n")
            except Exception as error:  # noqa: BLE001 - the program has to run on
                self._agent = None
                self._ask("failed", repr(error))
                return
            finally:
                server.close()
            self._begin(self._agent)

    def _begin(self, agent: Agent) -> None:
        self._agent = agent
        if agent.tracer.follows:
            agent.on_test, agent.after_fork = self._children.note_test, self._restart
            _report_crashes_of_processes(self._on_crash)
        else:
            self._children.withdraw()
        agent.start()

    def _ask(self, *words: str) -> list[str]:
        server = _socket.socket(_socket.AF_UNIX)
        try:
            return _exchange(server, self._address, "\t".join(words)).split("\t")
        finally:
            server.close()


def _exchange(server: _socket.socket, address: str, line: str) -> str:
    """Sends a line, and returns the one that answers it; or nothing, if the server is out of reach."""
    answer = b""
    try:
        server.settimeout(None)  # the program may have set a default
        server.connect(address)
        server.sendall(os.fsencode(line) + b"\n")
        while not answer.endswith(b"\n") and (more := server.recv(1 << 16)):
            answer += more
    except OSError:
        return ""
    return os.fsdecode(answer[:-1])


def _script() -> str | None:
    """Gives the file that Python was told to run, if that is the user's."""
    path = getattr(sys.modules["__main__"], "__file__", None) or sys.argv[0]
    return path if not path.startswith("-") and is_users(os.path.realpath(path)) else None


def _folders() -> list[str]:
    """Lists those that the user's code may come from. The last is the current one."""
    return [it for it in (os.path.dirname(_script() or ""), *sys.path, ".") if type(it) is str and it.isprintable()]


def _defines(code: CodeType, names: set[str]) -> bool:
    inner = (it for it in code.co_consts if type(it) is type(code))
    return code.co_name in names or any(_defines(it, names) for it in inner)


def _report_crashes_of_processes(report: Callable[[BaseException], None]) -> None:
    """`multiprocessing` prints what a `Process` raises by itself. Its handler asks for the name first."""
    kind = getattr(sys.modules.get("multiprocessing.process"), "BaseProcess", None)

    def name(process: Any) -> Any:
        if sys._getframe(1).f_code.co_name == "_bootstrap" and (error := sys.exc_info()[1]):
            report(error)
        return process._name

    if kind:
        kind.name = kind.name.getter(name)
