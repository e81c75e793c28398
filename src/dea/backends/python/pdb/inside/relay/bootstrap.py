"""Takes dea's code from stdin, puts it in a private folder, and starts the relay.

The server types this at the prompt of a Python, since arguments pass through a shell under `ssh`, and through none
under `docker exec`. It must be readable by a Python 3 that is too old.
"""

import base64
import json
import os
import re
import shutil
import sys
import tempfile
import zlib


def say(words: str) -> None:
    os.write(1, b"\ndea:" + words.encode() + b"\n")


def start() -> None:
    homes = (os.environ.get("TMPDIR", ""), "/tmp", "/dev/shm", "/var/tmp")
    usable = [it for it in homes if re.fullmatch(r"/[\w/.+-]{0,58}", it, re.ASCII) and os.access(it, os.W_OK)]
    if sys.version_info < (3, 9):  # noqa: UP036
        return say("its Python is " + sys.version.split()[0] + ", which is older than 3.9")
    if os.isatty(0):
        return say("it gives the command a terminal: leave -t out, or pass -T")
    if not usable:
        return say("neither /tmp nor /dev/shm can be written there")
    say("ready")
    data = b""
    while not data.endswith(b"\n"):
        data += os.read(0, 1 << 20) or sys.exit()
    folder = tempfile.mkdtemp(prefix="dea-", dir=usable[0])
    try:
        for name, text in json.loads(zlib.decompress(base64.b64decode(data))).items():
            path = os.path.join(folder, "dea", name)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            with open(path, "wb") as file:
                file.write(text.encode())
        with open(os.path.join(folder, "dea", "backends", "loader.py"), "rb") as loader:
            exec(loader.read(), {"folder": os.path.join(folder, "dea")})
        __import__("_dea.backends.python.pdb.inside.relay.main", fromlist=["main"]).main(folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    return None


if __name__ == "__main__":
    try:
        start()
    except BaseException:  # noqa: BLE001
        sys.excepthook(*sys.exc_info())
    os._exit(0)  # else the prompt would take what follows for code
