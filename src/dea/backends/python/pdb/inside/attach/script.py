"""Starts the agent in a running program. Its main thread runs a copy of this that ends with a call of `attach`."""

import _socket
import _thread
import os
import sys

assert sys.platform != "win32"


def attach(folder: str, address: str) -> None:
    """Takes dea's own folder, and the path of the session's socket."""
    server = _socket.socket(_socket.AF_UNIX)
    try:
        server.settimeout(None)  # the program may have set a default
        server.connect(address)
        settings = b""
        while not settings.endswith(b"\n") and (more := server.recv(1 << 16)):
            settings += more
        try:
            module, imported = _load(folder)
            agent = vars(module)["attached"](server.fileno(), settings, imported)
        except Exception as error:  # noqa: BLE001 - the program has to run on
            server.sendall(f"{error}".replace("\n", " ").encode(errors="replace") + b"\n")
            return
        server.sendall(b"ready\n")
    except OSError:  # the session has ended meanwhile
        return
    finally:
        server.close()
    agent.start()


def _load(folder: str) -> tuple[object, set[str]]:
    if _thread.start_new_thread.__module__ != "_thread":
        raise RuntimeError("gevent or eventlet has replaced the threads that the agent needs")
    finders = set(sys.path_importer_cache)
    try:
        with open(os.path.join(folder, "backends", "loader.py"), "rb") as loader:
            exec(loader.read(), {"folder": folder})
        loading = __import__("_dea.backends.python.pdb.inside.loading", fromlist=["import_agent"])
        loading.hide_package()
        loaded: tuple[object, set[str]] = loading.import_agent("attach.agent")
        return loaded
    finally:
        for name in [it for it in sys.modules if it.partition(".")[0] == "_dea"]:
            del sys.modules[name]
        for path in sys.path_importer_cache.keys() - finders:
            del sys.path_importer_cache[path]
