"""Opens the log of calls and replies."""

import errno
import logging
import os
import stat
import sys
from pathlib import Path

from dea.api import DeaError
from dea.settings import settings


def log_to(path: Path) -> None:
    try:
        descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        _make_private(descriptor)
    except OSError as error:
        raise DeaError("bad_argument", f"cannot log to {path}: {error.strerror}", "Choose another file") from None
    stream = os.fdopen(descriptor, "a", encoding="utf-8", errors="backslashreplace")
    logging.basicConfig(stream=stream, format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    # A debugger's own traffic holds values in forms that cannot be masked.
    logging.getLogger("dea").setLevel(logging.INFO if settings().mask else logging.DEBUG)


def log_if_asked() -> None:
    """Opens the file that `DEA_LOG` names, which is how a shell asks for a log."""
    if path := os.environ.get("DEA_LOG"):
        log_to(Path(path))


def _make_private(descriptor: int) -> None:
    """Keeps other users from reading a log, which holds the program's values. A terminal or a pipe is left as it is."""
    if sys.platform != "win32" and stat.S_ISREG((status := os.fstat(descriptor)).st_mode):
        if status.st_uid != os.geteuid():
            raise PermissionError(errno.EPERM, "it belongs to another user, who could read it")
        os.fchmod(descriptor, 0o600)
